package network

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
)

// Growth is a claim that asks for less than its volume's size.
type Growth struct {
	Claim       *corev1.PersistentVolumeClaim
	Volume, Set string
	Size        resource.Quantity
}

// Growths lists the claims that can grow now, those that scaling down has left behind included.
// Kubernetes resizes only a bound claim.
func (s Spec) Growths(live Snapshot) (growths []Growth) {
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
		prefix, _, numbered := guard.SplitOrdinal(name)
		growth, ours := wanted[prefix]
		if numbered && ours && claim.DeletionTimestamp == nil && claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Cmp(growth.Size) < 0 {
			growth.Claim = claim
			growths = append(growths, growth)
		}
	}
	slices.SortFunc(growths, func(a, b Growth) int { return strings.Compare(a.Claim.Name, b.Claim.Name) })
	return growths
}

// Ungrown lists the nodes' claims that are too small, or will be once they are created.
func (s Spec) Ungrown(live Snapshot) (names []string) {
	for _, wanted := range s.Sets {
		set := live.Sets[wanted.Name]
		for _, template := range set.Spec.VolumeClaimTemplates {
			for ordinal := range int(*set.Spec.Replicas) {
				name, spec := render.ClaimName(template.Name, set.Name, ordinal), template.Spec
				if claim := live.Claims[name]; claim != nil && claim.DeletionTimestamp != nil {
					continue // Every update warns of it.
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
