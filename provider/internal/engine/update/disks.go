package update

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// retain names the volume at once, since the run may not get to its summary.
func (d *driver) retain(ctx context.Context, retain plan.Retain) {
	err := d.Cluster.Retain(ctx, retain.Claim.Spec.VolumeName)
	if d.learn(retain, err); err == nil {
		d.tell(report.Retained(retain.Claim))
	}
}

func (d *driver) discard(ctx context.Context, discard plan.Discard) {
	err := d.Cluster.Discard(ctx, discard.Claim)
	if d.learn(discard, err); err == nil && discard.Claim.Spec.VolumeName == "" {
		d.tell(report.Unbound(discard.Claim))
	}
	if err == nil {
		d.Account.ReplacedClaims = append(d.Account.ReplacedClaims, discard.Claim.Name)
	}
	if err == nil && d.plan.HasDiscardedAll(discard.Node) {
		d.progress(report.Doing(discard))
	}
}

func (d *driver) makePod(ctx context.Context, step plan.MakePod) {
	err := d.Cluster.CreatePod(ctx, step.Pod, step.Claims...)
	if d.learn(step, err); err != nil && !apierrors.IsAlreadyExists(err) {
		d.warnOnce(report.NoPod(step.Node, err))
	}
}
