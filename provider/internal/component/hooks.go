package component

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// This file holds what has to happen just before one of the Kubernetes provider's steps. Only the engine knows which
// steps it takes, and it runs no such hook in a refresh or a destroy.

// hook takes a function of the object that the step is about.
func (v *inventory) hook(name string, inPreview bool, run func(ref drift.Ref, args *pulumi.ResourceHookArgs) error) ([]*pulumi.ResourceHook, error) {
	hook, err := v.ctx.RegisterResourceHook(string(v.reporter.urn)+name, func(args *pulumi.ResourceHookArgs) error {
		inputs := property.New(resource.FromResourcePropertyMap(args.NewInputs))
		if err := run(drift.Ref{Kind: textOf(tree.Get(inputs, "kind")), Name: textOf(tree.Get(inputs, "metadata", "name"))}, args); err != nil {
			v.hookFailed.Store(true)
			v.reporter.ledger.end(err)
			return errors.New(displayed(err.Error(), v.reporter.secrets))
		}
		return nil
	}, &pulumi.ResourceHookOptions{OnDryRun: inPreview})
	return []*pulumi.ResourceHook{hook}, err
}

// refusingCreation stops the engine from creating an object over itself. It would then delete that as the old one.
func (v *inventory) refusingCreation(ctx context.Context, cause error) ([]*pulumi.ResourceHook, error) {
	return v.hook("", true, func(ref drift.Ref, _ *pulumi.ResourceHookArgs) error {
		switch live, err := v.client.Object(ctx, v.namespace, ref); {
		case err != nil:
			return report.Unreachable(err)
		case live != nil && live.GetDeletionTimestamp() == nil:
			return refusal(cause)
		}
		return nil
	})
}

// standing is what Pulumi knows of an object that exists, and that it is about to create.
type standing int

const (
	// unclear leaves the object to the provider.
	unclear standing = iota
	inState
	notInState
)

// clearingTheWay is for an object that a killed update has made and not saved. The provider would fail on it from 4.29,
// and before that would leave its fields to a manager that nobody uses again. Pods run on, and are adopted.
func (v *inventory) clearingTheWay(ctx context.Context, standingOf func(drift.Ref) standing) ([]*pulumi.ResourceHook, error) {
	return v.hook(" clear", true, func(ref drift.Ref, args *pulumi.ResourceHookArgs) error {
		live, err := v.client.Object(ctx, v.namespace, ref)
		if live == nil || live.GetDeletionTimestamp() != nil || v.live[ref] == nil || live.GetUID() != v.live[ref].GetUID() {
			return err
		}
		// In a preview the object is still there also where the update would delete it first.
		switch standing := standingOf(ref); {
		case standing == notInState:
			v.reporter.Warn(fmt.Sprintf("%s was made by an update that Pulumi did not save. It is created again, and no pod stops for that.", ref))
			if !v.ctx.DryRun() {
				return v.makeWay(ctx, ref, args)
			}
		case standing == inState && !v.ctx.DryRun():
			return errOverItself(ref)
		}
		return nil
	})
}

// makeWay deletes the object that has the name of one which the provider is about to create.
func (v *inventory) makeWay(ctx context.Context, ref drift.Ref, args *pulumi.ResourceHookArgs) (err error) {
	old := cluster.Predecessor{Kind: ref.Kind, Object: v.live[ref]}
	if old.Object == nil {
		return nil // A transform has renamed it.
	}
	// Only a StatefulSet has pods to leave behind. The dry run of a Service would meet the node ports of the old one.
	if ref.Kind == statefulSet {
		if old.Successor, err = successorOf(args); err != nil {
			return err
		}
	}
	return v.client.Retrying(cluster.DeletionTimeout).MakeWay(ctx, old)
}

// successorOf returns the object that the provider is about to create, as the program's transforms have left it.
func successorOf(args *pulumi.ResourceHookArgs) (*unstructured.Unstructured, error) {
	successor := &unstructured.Unstructured{}
	_, err := settings.Decode(property.New(resource.FromResourcePropertyMap(args.NewInputs)), successor)
	return successor, err
}

func errOverItself(ref drift.Ref) error {
	return fmt.Errorf("%s exists, and Pulumi would create it over itself and then delete it, as it does for --replace. "+
		"To have it created again, delete it with kubectl and run `pulumi up`. If Pulumi has lost it from the state, do the same, with --cascade=orphan", ref)
}

// preparing does what an object needs for its update to come out as the program says.
func (v *inventory) preparing(ctx context.Context) ([]*pulumi.ResourceHook, error) {
	return v.hook(" prepare", false, func(ref drift.Ref, args *pulumi.ResourceHookArgs) error {
		saved, err := savedFrom(resource.FromResourcePropertyMap(args.OldOutputs))
		if err != nil {
			return err
		}
		if v.live[ref] == nil {
			return v.recreate(ctx, saved)
		}
		switch {
		case !v.target.clientSide:
			return v.reclaim(ctx, ref, saved.Manager, args)
		case namesAccount(resource.FromResourcePropertyMap(args.NewInputs)) || !hasAccount(v.live[ref]):
		case namesAccount(resource.FromResourcePropertyMap(args.OldInputs)):
			return v.client.DropAccount(ctx, v.namespace, ref)
		}
		return nil
	})
}

// recreate passes over an object that only a transform has hidden from the inventory.
func (v *inventory) recreate(ctx context.Context, saved drift.Saved) error {
	restoration, err := saved.Recreate()
	if err != nil || saved.GetNamespace() != v.namespace {
		return err
	}
	if live, err := v.client.Metadata(ctx, v.namespace, restoration.Ref); err != nil || !restoration.Pending(live) {
		return err
	}
	v.reporter.Warn(report.Restoring(restoration))
	if err := v.client.Restore(ctx, v.namespace, restoration); err != nil {
		return errors.New(report.NotRestored(restoration.Ref, err))
	}
	return nil
}

// needsPreparing keeps the hook off the objects that have no use for it.
func (v *inventory) needsPreparing(object render.Object) bool {
	live := v.live[refOf(object)]
	return drift.HasOthers(live) || hasAccount(live) && !namesAccount(object.Body)
}

func namesAccount(object property.Map) bool {
	spec := tree.Get(property.New(object), "spec", "template", "spec")
	return textOf(tree.Get(spec, "serviceAccountName"))+textOf(tree.Get(spec, "serviceAccount")) != ""
}

func hasAccount(live metav1.Object) bool {
	switch live := live.(type) {
	case *appsv1.StatefulSet:
		return live.Spec.Template.Spec.ServiceAccountName != ""
	case *unstructured.Unstructured:
		name, _, _ := unstructured.NestedString(live.Object, "spec", "template", "spec", "serviceAccountName")
		return name != ""
	}
	return false
}
