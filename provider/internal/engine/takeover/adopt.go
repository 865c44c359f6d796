package takeover

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Begin comes before any of the provider's steps. It labels the pods, since a Service is about to select them by those labels.
func (t Takeover) Begin(ctx context.Context) error {
	for _, instance := range t.instances {
		if err := t.label(ctx, instance, t.pods[instance.StatefulSet]); err != nil {
			return unfinished("StatefulSet "+instance.StatefulSet, err)
		}
	}
	return nil
}

// HandOver gives Pulumi the old tool's fields of a Service or the budget, between its import and its update.
func (t Takeover) HandOver(ctx context.Context, ref drift.Ref) error {
	return unfinished(ref.String(), t.api.Adopt(ctx, t.namespace, ref, naming.Selector(t.network)))
}

func (t Takeover) label(ctx context.Context, instance Instance, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if !has(pod, t.labelsOf(instance)) {
			if err := t.api.Label(ctx, pod, t.labelsOf(instance)); err != nil {
				return fmt.Errorf("labelling pod %s: %w", pod.Name, err)
			}
		}
	}
	return nil
}

// MakeWay deletes one of Sets without its pods, just before the provider creates the successor.
func (t Takeover) MakeWay(ctx context.Context, successor *unstructured.Unstructured) error {
	for _, instance := range t.instances {
		// A transform may have renamed or moved it.
		if drift.RefOf(successor) == (drift.Ref{Kind: statefulSet, Name: instance.StatefulSet}) && t.Sets[instance.StatefulSet] != nil && successor.GetNamespace() == t.namespace {
			return unfinished(drift.RefOf(successor).String(), t.makeWay(ctx, instance, successor))
		}
	}
	return nil
}

func (t Takeover) makeWay(ctx context.Context, instance Instance, successor *unstructured.Unstructured) error {
	old := t.Sets[instance.StatefulSet]
	switch now, err := t.api.StatefulSet(ctx, t.namespace, old.Name); {
	case err != nil:
		return err
	case now != nil && (now.UID != old.UID || now.Generation != old.Generation && now.DeletionTimestamp == nil):
		return errors.New("someone has changed it since this update checked it")
	}
	if err := t.api.TrySuccessor(ctx, successor); err != nil {
		return err
	}
	if err := t.api.Disown(ctx, t.namespace, drift.RefOf(successor), old.UID); err != nil {
		return err
	}
	// The old StatefulSet may have made a pod since Begin.
	pods, err := t.podsOf(ctx, old.Name)
	if err != nil {
		return err
	}
	return t.label(ctx, instance, pods[old.Name])
}

func unfinished(object string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%s could not be taken over: %w. No node was stopped. Correct what that error names, and run `pulumi up` again to finish", object, cause)
}
