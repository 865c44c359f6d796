package checks

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

const defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"

// checkGrowth refuses a size that the claims cannot grow to, and lists those that will.
func (c *check) checkGrowth(ctx context.Context) (found finding.List, err error) {
	found = growths(c.plan)
	var denied error
	// Claims of one volume may differ in their class.
	asked, answers, refused := map[[2]string]bool{}, map[[3]string]error{}, map[[2]string][]network.Growth{}
	var refusals [][2]string
	for _, growth := range c.plan.Growths {
		volume, kind := [2]string{growth.Set, growth.Volume}, [3]string{growth.Set, growth.Volume, ptr.Deref(growth.Claim.Spec.StorageClassName, "")}
		err, tried := answers[kind]
		if !tried {
			err = c.Cluster.TryGrow(ctx, growth.Claim, growth.Size)
			answers[kind] = err
		}
		switch {
		case errors.As(err, new(*cluster.Rejection)):
			if refused[volume] = append(refused[volume], growth); len(refused[volume]) == 1 {
				refusals = append(refusals, volume)
			}
		case errors.Is(err, cluster.ErrNoRight):
			denied = err
			continue
		case err != nil:
			return found, err
		}
		asked[volume] = true
	}
	var fixed []*corev1.PersistentVolumeClaim
	for _, volume := range refusals {
		first := refused[volume][0]
		cause := answers[[3]string{first.Set, first.Volume, ptr.Deref(first.Claim.Spec.StorageClassName, "")}]
		kind := finding.CannotGrow
		if first.Lowers() {
			kind = finding.CannotLower
		}
		found = append(found, refusal(kind, facts{Path: "storage." + first.Volume + ".size", Set: first.Set, Cause: cause})...)
		for _, growth := range refused[volume] {
			if c.Spec.Guarded() && (growth.Lowers() || cannotExpand.MatchString(cause.Error())) {
				fixed = append(fixed, growth.Claim)
			}
		}
	}
	unexpandable, err := c.checkClasses(ctx, asked)
	return slices.Concat(found, ifAny(finding.Refusal, finding.ReplaceToResize, facts{Entries: network.Entries(fixed)}), unexpandable), cmp.Or(err, denied)
}

var cannotExpand = regexp.MustCompile(`must support resize`)

// checkClasses covers the volumes that had no bound claim to try, and whose next claim will have to grow.
func (c *check) checkClasses(ctx context.Context, asked map[[2]string]bool) (found finding.List, err error) {
	var classes map[string]*storagev1.StorageClass
	for i, set := range c.Sets {
		for _, template := range set.Spec.VolumeClaimTemplates {
			size := c.Spec.Sets[i].Sizes[template.Name]
			if asked[[2]string{set.Name, template.Name}] || template.Spec.Resources.Requests.Storage().Cmp(size) >= 0 || c.allClaimsFit(i, template.Name) {
				continue
			}
			if classes == nil {
				if classes, err = c.Cluster.Classes(ctx); err != nil {
					return found, err
				}
			}
			if class := classOf(template.Spec.StorageClassName, classes); class != nil && (class.AllowVolumeExpansion == nil || !*class.AllowVolumeExpansion) {
				found = append(found, refusal(finding.ClassCannotExpand, facts{Path: "storage." + template.Name + ".size", Set: set.Name, Have: class.Name})...)
			}
		}
	}
	return found, nil
}

func (c *check) allClaimsFit(index int, volume string) bool {
	set := c.Spec.Sets[index]
	for ordinal := range max(set.Replicas, 1) {
		claim := c.Live.Claims[naming.ClaimName(volume, set.Name, ordinal)]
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

// findClaimsLeft finds the claims whose nodes or volumes this update removes.
func (c *check) findClaimsLeft() finding.List {
	wanted := map[string]*appsv1.StatefulSet{}
	for _, set := range c.Sets {
		wanted[set.Name] = set
	}
	var left []string
	for _, name := range slices.Sorted(maps.Keys(c.Live.Sets)) {
		set := c.Live.Sets[name]
		for ordinal := 0; network.Manages(set) && ordinal < int(*set.Spec.Replicas); ordinal++ {
			for _, template := range set.Spec.VolumeClaimTemplates {
				if next := wanted[name]; next != nil && ordinal < int(*next.Spec.Replicas) && hasTemplate(next, template.Name) {
					continue
				}
				if claim := naming.ClaimName(template.Name, name, ordinal); c.Live.Claims[claim] != nil {
					left = append(left, claim)
				}
			}
		}
	}
	return ifAny(finding.Note, finding.ClaimsLeft, facts{Claims: left})
}
