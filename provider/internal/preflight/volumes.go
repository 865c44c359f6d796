package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

const defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"

// checkGrowth refuses a size that the claims cannot grow to, and lists those that will.
func (c *check) checkGrowth(ctx context.Context) error {
	add(&c.Plan, report.Growths(c.plan))
	var denied error
	asked := map[[2]string]bool{}
	for _, growth := range c.plan.Growths {
		if asked[[2]string{growth.Set, growth.Volume}] {
			continue
		}
		var rejection *cluster.Rejection
		switch err := c.Cluster.TryGrow(ctx, growth.Claim, growth.Size); {
		case errors.As(err, &rejection):
			c.refuseGrowth(growth.Set, growth.Volume, rejection.Message)
		case errors.Is(err, cluster.ErrNoRight):
			denied = err
			continue
		case err != nil:
			return err
		}
		asked[[2]string{growth.Set, growth.Volume}] = true
	}
	return cmp.Or(c.checkClasses(ctx, asked), denied)
}

// checkClasses covers the volumes that had no bound claim to try, and whose next claim will have to grow.
func (c *check) checkClasses(ctx context.Context, asked map[[2]string]bool) (err error) {
	var classes map[string]*storagev1.StorageClass
	for i, set := range c.sets {
		for _, template := range set.Spec.VolumeClaimTemplates {
			size := c.spec.Sets[i].Sizes[template.Name]
			if asked[[2]string{set.Name, template.Name}] || template.Spec.Resources.Requests.Storage().Cmp(size) >= 0 || c.allClaimsFit(i, template.Name) {
				continue
			}
			if classes == nil {
				if classes, err = c.Cluster.Classes(ctx); err != nil {
					return err
				}
			}
			if class := classOf(template.Spec.StorageClassName, classes); class != nil && (class.AllowVolumeExpansion == nil || !*class.AllowVolumeExpansion) {
				c.refuseGrowth(set.Name, template.Name, fmt.Sprintf("storage class %s does not allow volume expansion", class.Name))
			}
		}
	}
	return nil
}

func (c *check) allClaimsFit(index int, volume string) bool {
	set := c.spec.Sets[index]
	for ordinal := range max(set.Replicas, 1) {
		claim := c.Live.Claims[render.ClaimName(volume, set.Name, ordinal)]
		if claim == nil || claim.Spec.Resources.Requests.Storage().Cmp(set.Sizes[volume]) < 0 {
			return false
		}
	}
	return true
}

func classOf(name *string, classes map[string]*storagev1.StorageClass) *storagev1.StorageClass {
	if name != nil {
		return classes[*name]
	}
	var newest *storagev1.StorageClass
	for _, class := range classes {
		if class.Annotations[defaultClassAnnotation] == "true" && (newest == nil || newest.CreationTimestamp.Before(&class.CreationTimestamp)) {
			newest = class
		}
	}
	return newest
}

func (c *check) refuseGrowth(set, volume, cause string) {
	c.Refusals = append(c.Refusals, fmt.Sprintf("storage.%s.size: the claims of %s cannot grow: %s. Use a class with allowVolumeExpansion, "+
		"or undo the edit and add an instance with the new size, let it sync, and remove the old one", volume, set, cause))
}

// noteClaimsLeft names the claims whose nodes this update removes.
func (c *check) noteClaimsLeft() {
	wanted := map[string]int{}
	for _, set := range c.sets {
		wanted[set.Name] = int(*set.Spec.Replicas)
	}
	var left []string
	for _, name := range slices.Sorted(maps.Keys(c.Live.Sets)) {
		set := c.Live.Sets[name]
		for ordinal := wanted[name]; guard.Manages(set) && ordinal < int(*set.Spec.Replicas); ordinal++ {
			for _, template := range set.Spec.VolumeClaimTemplates {
				if claim := render.ClaimName(template.Name, name, ordinal); c.Live.Claims[claim] != nil {
					left = append(left, claim)
				}
			}
		}
	}
	if len(left) > 0 {
		c.Notes = append(c.Notes, report.ClaimsLeft(left))
	}
}
