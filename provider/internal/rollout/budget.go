package rollout

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// OwnBudget names the network's disruption budget with its namespace, or is empty if it has none.
func OwnBudget(spec network.Spec) string {
	if !spec.DisruptionBudget {
		return ""
	}
	return budgetName(spec)
}

func budgetName(spec network.Spec) string { return spec.Namespace + "/" + spec.Network }

// SwitchBudget follows an edit of disruptionBudget, given the last run's OwnBudget. Pulumi deletes an object only after
// the rollout, and until then the unwanted budget would refuse every eviction that another budget covers too.
func SwitchBudget(ctx context.Context, job Job, last string) error {
	switch spec, had := job.Spec, last == budgetName(job.Spec); {
	case spec.DisruptionBudget && !had:
		if _, err := job.Cluster.Budget(ctx, spec.Namespace, spec.Network); apierrors.IsNotFound(err) {
			job.Reporter.Warn(fmt.Sprintf("PodDisruptionBudget %s was deleted by an update that then failed. `pulumi up --refresh` makes it again.", spec.Network))
		}
	case had && !spec.DisruptionBudget:
		if err := job.Cluster.DeleteBudget(ctx, spec.Namespace, spec.Network); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting PodDisruptionBudget %s: %w", spec.Network, err)
		}
	}
	return nil
}
