package quota

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	storage "k8s.io/component-helpers/storage/volume"
)

// classSuffix follows a storage class's name in a quota that is for that class alone.
const classSuffix = ".storageclass.storage.k8s.io/"

// ClaimChange is one claim taking another's place, or growing. Old is nil for a new one.
type ClaimChange struct{ Old, Next *corev1.PersistentVolumeClaim }

// ClaimShortage is a claim that a quota has no room for. Total is what the resource would come to.
type ClaimShortage struct {
	Claim        *corev1.PersistentVolumeClaim
	Quota        string
	Resource     corev1.ResourceName
	Total, Limit resource.Quantity
}

func (s *ClaimShortage) Error() string { return s.Quota + " lacks " + string(s.Resource) }

// GoesByClass says whether a quota tells storage classes apart.
func GoesByClass(quota *corev1.ResourceQuota) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(quota.Status.Hard)), func(name corev1.ResourceName) bool { return strings.Contains(string(name), classSuffix) })
}

// FirstClaimShortage makes the changes in turn, and returns a *ClaimShortage for the first that fails, or nil.
func FirstClaimShortage(quotas []*corev1.ResourceQuota, changes []ClaimChange) error {
	for _, quota := range quotas {
		if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
			continue
		}
		used := corev1.ResourceList{}
		add(used, quota.Status.Used, (*resource.Quantity).Add)
		for _, change := range changes {
			more := claimUsage(change.Next)
			add(more, claimUsage(change.Old), (*resource.Quantity).Sub)
			add(used, more, (*resource.Quantity).Add)
			for _, name := range slices.Sorted(maps.Keys(quota.Status.Hard)) {
				if extra, total, limit := more[name], used[name], quota.Status.Hard[name]; extra.Sign() > 0 && total.Cmp(limit) > 0 {
					return &ClaimShortage{Claim: change.Next, Quota: quota.Name, Resource: name, Total: total, Limit: limit}
				}
			}
		}
	}
	return nil
}

func claimUsage(claim *corev1.PersistentVolumeClaim) corev1.ResourceList {
	if claim == nil {
		return nil
	}
	// A request that was lowered still counts with what the driver has been asked for.
	size, one := *claim.Spec.Resources.Requests.Storage(), *resource.NewQuantity(1, resource.DecimalSI)
	if allocated := claim.Status.AllocatedResources.Storage(); allocated.Cmp(size) > 0 {
		size = *allocated
	}
	ofClass := corev1.ResourceName(storage.GetPersistentVolumeClaimClass(claim) + classSuffix)
	return corev1.ResourceList{
		corev1.ResourceRequestsStorage: size, ofClass + corev1.ResourceRequestsStorage: size,
		corev1.ResourcePersistentVolumeClaims: one, ofClass + corev1.ResourcePersistentVolumeClaims: one, "count/" + corev1.ResourcePersistentVolumeClaims: one,
	}
}
