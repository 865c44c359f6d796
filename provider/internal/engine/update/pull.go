package update

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func (d *driver) pull(ctx context.Context, pull plan.Pull) {
	d.pulls[pull.Pod.Name] = pull.Pod
	err := d.Cluster.CreatePod(ctx, pull.Pod)
	if apierrors.IsForbidden(err) {
		// A LimitRange that forbids such small resources fills in its own.
		plain := pull.Pod.DeepCopy()
		for i := range plain.Spec.Containers {
			plain.Spec.Containers[i].Resources = corev1.ResourceRequirements{}
		}
		if plainErr := d.Cluster.CreatePod(ctx, plain); !apierrors.IsForbidden(plainErr) || quota.ParseExcess(plainErr.Error()) != nil {
			err = plainErr
		}
	}
	d.learn(pull, err)
}

func (d *driver) dropPull(ctx context.Context, drop plan.DropPull) {
	err := d.Cluster.DropPull(ctx, drop.Pod)
	if d.learn(drop, err); err == nil {
		delete(d.pulls, drop.Pod.Name)
	}
}

// dropPulls is for however the run has ended.
func (d *driver) dropPulls(ended context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ended), cleanUpTimeout)
	defer cancel()
	for _, name := range slices.Sorted(maps.Keys(d.pulls)) {
		if err := d.Cluster.DropPull(ctx, d.pulls[name]); err != nil && !apierrors.IsNotFound(err) {
			d.Reporter.Warn(report.PullLeft(name, err))
		}
	}
}
