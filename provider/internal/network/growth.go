package network

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Growth is a claim that asks for less than its volume's size, or for more that it has not got and need no longer get.
type Growth struct {
	Claim       *corev1.PersistentVolumeClaim
	Volume, Set string
	Size        resource.Quantity
}

// Lowers says whether the claim asks for more than Size, so that its request goes down.
func (g Growth) Lowers() bool { return g.Claim.Spec.Resources.Requests.Storage().Cmp(g.Size) > 0 }

// Growths lists the claims that can grow now, those that scaling down has left behind included.
// Kubernetes resizes only a bound claim.
func (s Spec) Growths(live Snapshot, toReplace map[string]*corev1.PersistentVolumeClaim) (growths []Growth) {
	if len(live.Claims) == 0 {
		return nil
	}
	wanted := map[string]Growth{}
	for _, set := range s.Sets {
		for volume, size := range set.Sizes {
			wanted[volume+"-"+set.Name] = Growth{Volume: volume, Set: set.Name, Size: size}
		}
	}
	for name, claim := range live.Claims {
		prefix, ordinal, numbered := naming.SplitOrdinal(name)
		growth, ours := wanted[prefix]
		// The nodes may have been given new disks because the old ones cannot grow.
		if set := live.Sets[growth.Set]; set != nil && set.Annotations[naming.VolumesAnnotation] != "" && ordinal >= int(*set.Spec.Replicas) {
			continue
		}
		if numbered && ours && claim.DeletionTimestamp == nil && claim.Status.Phase == corev1.ClaimBound && toReplace[name] == nil &&
			(claim.Spec.Resources.Requests.Storage().Cmp(growth.Size) < 0 || CanLower(claim, growth.Size)) {
			growth.Claim = claim
			growths = append(growths, growth)
		}
	}
	slices.SortFunc(growths, func(a, b Growth) int { return strings.Compare(a.Claim.Name, b.Claim.Name) })
	return growths
}

// Ungrown lists the nodes' claims that are too small, or will be once they are created.
func (s Spec) Ungrown(live Snapshot) (names []string) {
	toReplace := s.ClaimsToReplace(live)
	for _, wanted := range s.Sets {
		set := live.Sets[wanted.Name]
		for _, template := range set.Spec.VolumeClaimTemplates {
			for ordinal := range int(*set.Spec.Replicas) {
				name, spec := naming.ClaimName(template.Name, set.Name, ordinal), template.Spec
				if claim := live.Claims[name]; claim != nil && claim.DeletionTimestamp != nil || toReplace[name] != nil {
					continue // Every update tells of it.
				} else if claim != nil {
					spec = claim.Spec
				}
				if spec.Resources.Requests.Storage().Cmp(wanted.Sizes[template.Name]) < 0 {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// Expansion is how far a claim has got with the size that it asks for.
type Expansion int

// The states of an expansion.
const (
	Expanded Expansion = iota
	ExpansionUnderWay
	// ExpansionAwaitsMount has a larger volume, whose file system some drivers grow only as a pod starts.
	ExpansionAwaitsMount
	ExpansionFailed
)

// ExpansionOf also returns the driver's words for a failure, if it has given any.
func ExpansionOf(claim *corev1.PersistentVolumeClaim) (expansion Expansion, message string) {
	if claim.Status.Phase != corev1.ClaimBound || claim.Status.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 {
		return Expanded, ""
	}
	switch status := claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage]; status {
	case corev1.PersistentVolumeClaimControllerResizeInfeasible, corev1.PersistentVolumeClaimNodeResizeInfeasible:
		expansion, message = ExpansionFailed, string(status)
	default:
		expansion = ExpansionUnderWay
	}
	for _, condition := range claim.Status.Conditions {
		switch condition.Type {
		case corev1.PersistentVolumeClaimControllerResizeError, corev1.PersistentVolumeClaimNodeResizeError:
			return ExpansionFailed, cmp.Or(condition.Message, message, string(condition.Type))
		case corev1.PersistentVolumeClaimFileSystemResizePending:
			expansion = max(expansion, ExpansionAwaitsMount)
		}
	}
	return expansion, message
}
