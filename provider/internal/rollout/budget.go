package rollout

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// OwnBudget names the network's disruption budget with its namespace, or is empty if it has none.
func (s Spec) OwnBudget() string {
	if !s.DisruptionBudget {
		return ""
	}
	return s.budgetName()
}

func (s Spec) budgetName() string { return s.Namespace + "/" + s.Network }

// SwitchBudget follows an edit of disruptionBudget, given the last run's OwnBudget. Pulumi deletes an object only after
// the rollout, and until then the unwanted budget would refuse every eviction that another budget covers too.
func SwitchBudget(ctx context.Context, job Job, last string) error {
	switch spec, had := job.Spec, last == job.Spec.budgetName(); {
	case spec.DisruptionBudget && !had:
		if _, err := job.Client.Budget(ctx, spec.Namespace, spec.Network); apierrors.IsNotFound(err) {
			job.Reporter.Warn(fmt.Sprintf("PodDisruptionBudget %s was deleted by an update that then failed. `pulumi up --refresh` makes it again.", spec.Network))
		}
	case had && !spec.DisruptionBudget:
		if err := job.Client.DeleteBudget(ctx, spec.Namespace, spec.Network); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting PodDisruptionBudget %s: %w", spec.Network, err)
		}
	}
	return nil
}
