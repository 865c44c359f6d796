package rollout

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
)

// growClaims patches every bound claim that is too small. Claim templates cannot change, so the claims that
// scaling up makes start at the first size, and pass through here as well.
func (r *run) growClaims(ctx context.Context) error {
	for _, growth := range r.Spec.Growths(r.network) {
		claim := growth.Claim
		if !growth.Possible() || r.grown[claim.Name] == claim.ResourceVersion {
			continue
		}
		r.report(fmt.Sprintf("growing claim %s to %s", claim.Name, &growth.Size))
		// After a conflict the watch brings the newer version, which gets its own try.
		if err := r.Client.Grow(ctx, claim, growth.Size); err != nil && !apierrors.IsConflict(err) {
			return failure{
				cause:  fmt.Sprintf("Claim %s could not grow to %s: %v.", claim.Name, &growth.Size, err),
				advice: "Remove the cause and run `pulumi up` again.",
			}
		}
		r.grown[claim.Name] = claim.ResourceVersion
	}
	return nil
}

// ungrownClaim names a claim of the node that is too small, or will be once it is created.
func (r *run) ungrownClaim(n *node) string {
	if len(n.Set.Spec.VolumeClaimTemplates) == 0 {
		return ""
	}
	sizes := r.Spec.Sets[slices.IndexFunc(r.Spec.Sets, func(set Set) bool { return set.Name == n.Set.Name })].Sizes
	for _, template := range n.Set.Spec.VolumeClaimTemplates {
		name, spec := render.ClaimName(template.Name, n.Set.Name, n.Ordinal), template.Spec
		if claim := r.network.Claims[name]; claim != nil {
			spec = claim.Spec
		}
		if spec.Resources.Requests.Storage().Cmp(sizes[template.Name]) < 0 {
			return name
		}
	}
	return ""
}
