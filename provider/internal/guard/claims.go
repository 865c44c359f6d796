package guard

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
)

// Entry is how replaceClaims names a claim.
func Entry(claim *corev1.PersistentVolumeClaim) string { return claim.Name + "@" + string(claim.UID) }

// Offer ends a message that replaceClaims would answer. Its last line is both YAML and TypeScript, and is never cut short.
func Offer(claims []*corev1.PersistentVolumeClaim) string {
	var entries []string
	for _, claim := range claims {
		entries = append(entries, strconv.Quote(Entry(claim)))
	}
	slices.Sort(entries)
	return "Each node that these entries name restarts in its turn with a new, empty claim, and its old volume is kept:\n" +
		"  replaceClaims: [" + strings.Join(slices.Compact(entries), ", ") + "]"
}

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

// SplitOrdinal splits the name of a node or a claim into what comes before its ordinal, and the ordinal.
func SplitOrdinal(name string) (prefix string, ordinal int, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	ordinal, err := strconv.Atoi(name[dash+1:])
	return name[:max(dash, 0)], ordinal, err == nil && dash > 0
}
