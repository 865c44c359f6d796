package rollout

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// SwitchBudget follows an edit of disruptionBudget since the last run. Pulumi deletes an object only after the
// rollout, and until then the unwanted budget would refuse every eviction that another budget covers too.
func SwitchBudget(ctx context.Context, job Job, last Spec) error {
	switch spec := job.Spec; {
	case last.Network != spec.Network || last.Namespace != spec.Namespace || last.DisruptionBudget == spec.DisruptionBudget:
	case spec.DisruptionBudget:
		if _, err := job.Client.Budget(ctx, spec.Namespace, spec.Network); apierrors.IsNotFound(err) {
			job.Reporter.Warn(fmt.Sprintf("PodDisruptionBudget %s was deleted by an update that then failed. `pulumi up --refresh` makes it again.", spec.Network))
		}
	default:
		if err := job.Client.DeleteBudget(ctx, spec.Namespace, spec.Network); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting PodDisruptionBudget %s: %w", spec.Network, err)
		}
	}
	return nil
}
