package checks

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	storage "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
)

// checkClaimsInUse refuses to restart a node that would lose its disk, or wait for one.
func (c *check) checkClaimsInUse(ctx context.Context) (found finding.List, err error) {
	claims := c.Live.Claims
	mayCome := func(n *plan.Node) bool {
		fault := n.ClaimFault(claims)
		return fault != nil && !fault.InUse && !fault.Going
	}
	if !c.Preview && slices.ContainsFunc(c.plan.Nodes, mayCome) {
		err := c.patiently(ctx, func() (bool, error) {
			live, err := c.Cluster.ReadNetwork(ctx, c.Live.Namespace, c.Live.Name)
			claims = live.Claims
			return err != nil || !slices.ContainsFunc(c.plan.Nodes, mayCome), err
		})
		if err != nil {
			return found, err
		}
	}
	said := map[string]bool{}
	for _, n := range c.plan.Nodes {
		fault := n.ClaimFault(claims)
		if fault == nil || said[fault.Claim] || n.Leaving() && !fault.InUse {
			continue
		}
		said[fault.Claim] = true
		if f := (facts{Path: "storage", Node: n.Name, Claim: fault.Claim, Cause: fault}); changes(n) || slices.Contains(c.plan.Departures, n) {
			found = append(found, c.refusalUnless(mayCome(n), finding.ClaimMissing, f)...)
		} else {
			found = append(found, warning(finding.ClaimMissing, f)...)
		}
	}
	return found, nil
}

// newClaim is one that the update makes.
type newClaim struct {
	*corev1.PersistentVolumeClaim
	node              *plan.Node
	set, volume, path string
	// forRunningNode is false for the claim of a node that the update adds.
	forRunningNode bool
}

func (c *check) claimsToMake() (made []newClaim) {
	for _, n := range c.plan.Nodes {
		live := c.Live.Sets[n.Set.Name]
		added := live == nil || n.Ordinal >= int(*live.Spec.Replicas)
		if len(n.Set.Spec.VolumeClaimTemplates) == 0 || n.Leaving() || !added && len(n.ClaimsToReplace) == 0 && !n.LacksVolume() || c.claimsUnknown(n.Set.Name) {
			continue
		}
		claims := n.SubmittedClaims()
		for i, claim := range claims {
			if old := c.Live.Claims[claim.Name]; old == nil || slices.Contains(n.ClaimsToReplace, old) {
				made = append(made, newClaim{PersistentVolumeClaim: claim, node: n, set: n.Set.Name, volume: n.Set.Spec.VolumeClaimTemplates[i].Name, forRunningNode: !added})
			}
		}
	}
	return made
}

// newClaims has one for all those that are alike.
func (c *check) newClaims() (samples []newClaim) {
	for _, claim := range c.claimsToMake() {
		if !slices.ContainsFunc(samples, func(sample newClaim) bool { return equality.Semantic.DeepEqual(sample.Spec, claim.Spec) }) {
			claim.path = c.pathOf(claim.set, claim.volume)
			samples = append(samples, claim)
		}
	}
	return samples
}

func (c *check) claimsUnknown(set string) bool {
	return slices.ContainsFunc(c.Instances[set].Unknown, func(path string) bool { return strings.HasPrefix(path, "spec.volumeClaimTemplates") })
}

func (c *check) pathOf(set, volume string) string {
	return cmp.Or(c.Instances[set].VolumePaths[volume], "storage."+volume)
}

// tryClaims refuses a claim that the API server would.
func (c *check) tryClaims(ctx context.Context) (found finding.List, err error) {
	for _, claim := range c.newClaims() {
		var rejection *cluster.Rejection
		trial, replaces := *claim.PersistentVolumeClaim, c.Live.Claims[claim.Name] != nil
		if replaces {
			trial.Name += "-dry-run"
		}
		if err := c.Cluster.TryClaim(ctx, &trial); !errors.As(err, &rejection) && err != nil {
			return found, err
		}
		// The dry run counts the old claim too, so the quotas are left to their own check.
		if rejection != nil && !rejection.Missing && (!replaces || quota.ParseExcess(rejection.Message) == nil) {
			found = append(found, c.refusalUnless(c.dependsOn("ResourceQuota", "LimitRange"), finding.ClaimRejected, facts{Path: claim.path, Claim: claim.Name, Cause: rejection})...)
		}
	}
	return found, nil
}

// checkNewClasses refuses a class that can give no volume.
func (c *check) checkNewClasses(ctx context.Context) (found finding.List, err error) {
	claims := slices.DeleteFunc(c.newClaims(), func(claim newClaim) bool { return ptr.Deref(claim.Spec.StorageClassName, "") == "" })
	if len(claims) == 0 {
		return found, nil
	}
	var known []string
	err = c.patiently(ctx, func() (done bool, err error) {
		claims, known, err = c.withoutClass(ctx, claims)
		return err != nil || len(claims) == 0, err
	})
	if err != nil {
		return found, err
	}
	for _, claim := range claims {
		f := facts{Path: claim.path + ".storageClassName", Claim: claim.Name, Want: *claim.Spec.StorageClassName, Names: known}
		found = append(found, c.refusalUnless(c.dependsOn("PersistentVolume", "StorageClass"), finding.ClassMissing, f)...)
	}
	return found, nil
}

// withoutClass keeps the claims that neither a class nor a volume made by hand answers to. It also names the classes.
func (c *check) withoutClass(ctx context.Context, claims []newClaim) ([]newClaim, []string, error) {
	classes, err := c.Cluster.Classes(ctx)
	claims = slices.DeleteFunc(claims, func(claim newClaim) bool { return classes[*claim.Spec.StorageClassName] != nil })
	if err != nil || len(claims) == 0 {
		return nil, nil, err
	}
	volumes, err := c.Cluster.Volumes(ctx)
	for _, volume := range volumes {
		claims = slices.DeleteFunc(claims, func(claim newClaim) bool {
			return storage.GetPersistentVolumeClass(volume) == *claim.Spec.StorageClassName
		})
	}
	return claims, slices.Sorted(maps.Keys(classes)), err
}
