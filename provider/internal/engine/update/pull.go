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

// createHelper notes a pod that has to go with the run, also if only the answer may have been lost.
func (d *driver) createHelper(ctx context.Context, pod *corev1.Pod) error {
	err := d.Cluster.CreatePod(ctx, pod)
	if !apierrors.IsForbidden(err) {
		d.pulls[pod.Name] = pod
	}
	return err
}

func (d *driver) pull(ctx context.Context, pull plan.Pull) {
	err := d.createHelper(ctx, pull.Pod)
	if apierrors.IsForbidden(err) {
		// A LimitRange that forbids such small resources fills in its own.
		plain := pull.Pod.DeepCopy()
		for i := range plain.Spec.Containers {
			plain.Spec.Containers[i].Resources = corev1.ResourceRequirements{}
		}
		if plainErr := d.createHelper(ctx, plain); !apierrors.IsForbidden(plainErr) || quota.ParseExcess(plainErr.Error()) != nil {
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
