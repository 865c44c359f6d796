package checks

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storage "k8s.io/component-helpers/storage/volume"
)

// checkStock refuses to stop a node for a claim that only a volume made by hand could answer, unless one is free for each.
// The volume that a node gives up is retained, and so never is.
func (c *check) checkStock(ctx context.Context) error {
	claims := slices.DeleteFunc(c.claimsToMake(), func(claim newClaim) bool { return !claim.forRunningNode })
	if len(claims) == 0 || len(c.Refusals) > 0 {
		return nil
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
		return err
	}
	volumes, err := c.Cluster.Volumes(ctx)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		fitting := slices.DeleteFunc(slices.Collect(maps.Values(volumes)), func(volume *corev1.PersistentVolume) bool {
			return !storage.CheckAccessModes(claim.PersistentVolumeClaim, volume)
		})
		match, err := storage.FindMatchingVolume(claim.PersistentVolumeClaim, fitting, nil, nil, false, true)
		if err != nil {
			return err
		}
		if match == nil {
			c.refuseUnless(c.dependsOn("PersistentVolume"), fmt.Sprintf("%s: the new claim %s would get no volume: its class %q makes none for it, and no free one fits.",
				c.pathOf(claim.set, claim.volume), claim.Name, storage.GetPersistentVolumeClaimClass(claim.PersistentVolumeClaim)),
				"Create a volume for each new claim first. One that a node gives up is kept, and is not used again.")
			return nil
		}
		delete(volumes, match.Name)
	}
	return nil
}
