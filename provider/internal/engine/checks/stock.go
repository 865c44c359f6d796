package checks

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storage "k8s.io/component-helpers/storage/volume"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

// checkStock refuses to stop a node for a claim that only a volume made by hand could answer, unless one is free for each.
// The volume that a node gives up is retained, and so never is.
func (c *check) checkStock(ctx context.Context) (found finding.List, err error) {
	claims := slices.DeleteFunc(c.claimsToMake(), func(claim newClaim) bool { return !claim.forRunningNode })
	if len(claims) == 0 || c.Findings.Refuses() {
		return found, nil
	}
	classes, err := c.Cluster.Classes(ctx)
	claims = slices.DeleteFunc(claims, func(claim newClaim) bool {
		class := classOf(claim.Spec.StorageClassName, classes)
		if class != nil {
			claim.Spec.StorageClassName = &class.Name
		}
		return class != nil && class.Provisioner != storage.NotSupportedProvisioner && claim.Spec.Selector == nil
	})
	if err != nil || len(claims) == 0 {
		return found, err
	}
	volumes, err := c.Cluster.Volumes(ctx)
	if err != nil {
		return found, err
	}
	for _, claim := range claims {
		fitting := slices.DeleteFunc(slices.Collect(maps.Values(volumes)), func(volume *corev1.PersistentVolume) bool {
			return !storage.CheckAccessModes(claim.PersistentVolumeClaim, volume)
		})
		match, err := storage.FindMatchingVolume(claim.PersistentVolumeClaim, fitting, nil, nil, false, true)
		if err != nil {
			return found, err
		}
		if match == nil {
			f := facts{Path: c.pathOf(claim.set, claim.volume), Claim: claim.Name, Want: storage.GetPersistentVolumeClaimClass(claim.PersistentVolumeClaim)}
			return c.refusalUnless(c.dependsOn("PersistentVolume"), finding.NoFreeVolume, f), nil
		}
		delete(volumes, match.Name)
	}
	return found, nil
}
