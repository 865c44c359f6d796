package network

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
)

// Volume is one entry of storage. Size is nil while a preview does not know all of it.
type Volume struct {
	Size        *resource.Quantity                `json:"size,omitempty"`
	Class       *string                           `json:"storageClassName,omitempty"`
	AccessModes []string                          `json:"accessModes,omitempty"`
	DataSource  *corev1.TypedLocalObjectReference `json:"dataSource,omitempty"`
	Details
}

// Details are the fields of a Volume whose edits are told by a digest on the StatefulSet, since a transform may set them too.
type Details struct {
	Labels      map[string]string            `json:"labels,omitempty"`
	Annotations map[string]string            `json:"annotations,omitempty"`
	Mode        *corev1.PersistentVolumeMode `json:"volumeMode,omitempty"`
	Selector    *metav1.LabelSelector        `json:"selector,omitempty"`
}

// HasMode says whether a volume mode is the volume's. Either may be unset.
func (d Details) HasMode(mode *corev1.PersistentVolumeMode) bool {
	return ptr.Deref(mode, corev1.PersistentVolumeFilesystem) == ptr.Deref(d.Mode, corev1.PersistentVolumeFilesystem)
}

// HasModes says whether some access modes are the volume's, in any order.
func (v Volume) HasModes(modes []corev1.PersistentVolumeAccessMode) bool {
	return len(modes) == len(v.AccessModes) &&
		!slices.ContainsFunc(modes, func(mode corev1.PersistentVolumeAccessMode) bool {
			return !slices.Contains(v.AccessModes, string(mode))
		})
}

// Entry is how replaceClaims names a claim.
func Entry(claim *corev1.PersistentVolumeClaim) string { return claim.Name + "@" + string(claim.UID) }

// CanLower says whether an update has asked for more than a size, and the claim has not got even that much. Kubernetes then
// lets the request go down to it. A request that someone else has made is theirs.
func CanLower(claim *corev1.PersistentVolumeClaim, size resource.Quantity) bool {
	return claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Cmp(size) > 0 && claim.Status.Capacity.Storage().Cmp(size) < 0 &&
		slices.ContainsFunc(claim.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == drift.OwnManager })
}

// IsLarger says whether only a new claim would bring one down to a size.
func IsLarger(claim *corev1.PersistentVolumeClaim, size resource.Quantity) bool {
	return claim.Spec.Resources.Requests.Storage().Cmp(size) > 0 && !CanLower(claim, size)
}

// IsSizedByHand says whether a claim's request is neither its template's nor an update's.
func IsSizedByHand(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(claim.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != drift.OwnManager && entry.Manager != "kube-controller-manager"
	})
}

// Entries are the entries of replaceClaims that name some claims, sorted and each once.
func Entries(claims []*corev1.PersistentVolumeClaim) (entries []string) {
	for _, claim := range claims {
		entries = append(entries, Entry(claim))
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}
