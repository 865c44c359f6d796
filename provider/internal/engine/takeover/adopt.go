package takeover

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// Begin comes before any of the provider's steps. It labels the pods, since a Service is about to select them by those labels.
func (t Takeover) Begin(ctx context.Context) error {
	for _, instance := range t.instances {
		if err := t.label(ctx, instance, t.pods[instance.StatefulSet]); err != nil {
			return report.NotTakenOver("StatefulSet "+instance.StatefulSet, err)
		}
	}
	return nil
}

// HandOver gives the Kubernetes provider the earlier owner's fields of a Service or the budget, between its import and its update.
func HandOver(ctx context.Context, api cluster.API, live network.Snapshot, ref drift.Ref) error {
	return report.NotTakenOver(ref.String(), api.Adopt(ctx, live.Namespace, ref, live.Selector()))
}

func (t Takeover) label(ctx context.Context, instance Instance, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if !has(pod, t.labelsOf(instance)) {
			if err := t.api.Label(ctx, pod, t.labelsOf(instance)); err != nil {
				return report.NotLabelled(pod.Name, err)
			}
		}
	}
	return nil
}

// MakeWay deletes one of Sets without its pods, just before the provider creates the successor.
func (t Takeover) MakeWay(ctx context.Context, clock cluster.Clock, successor *unstructured.Unstructured) error {
	for _, instance := range t.instances {
		// A transform may have renamed or moved it.
		if drift.RefOf(successor) == (drift.Ref{Kind: statefulSet, Name: instance.StatefulSet}) && t.Sets[instance.StatefulSet] != nil && successor.GetNamespace() == t.namespace {
			return report.NotTakenOver(drift.RefOf(successor).String(), t.makeWay(ctx, clock, instance, successor))
		}
	}
	return nil
}

func (t Takeover) makeWay(ctx context.Context, clock cluster.Clock, instance Instance, successor *unstructured.Unstructured) error {
	old := t.Sets[instance.StatefulSet]
	asChecked := func(_ context.Context, current metav1.Object) (metav1.Object, error) {
		if current.GetGeneration() != old.Generation {
			return nil, cluster.ErrChanged
		}
		return current, nil
	}
	api := cluster.Retrier{API: t.api, Clock: clock, Timeout: cluster.DeletionTimeout}
	if err := api.MakeWay(ctx, cluster.Predecessor{Kind: statefulSet, Object: old, Successor: successor, Prepare: asChecked}); err != nil {
		return err
	}
	// The old StatefulSet may have made a pod since Begin.
	pods, err := t.podsOf(ctx, old.Name)
	if err != nil {
		return err
	}
	return t.label(ctx, instance, pods[old.Name])
}
