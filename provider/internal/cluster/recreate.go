package cluster

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
)

// DeletionTimeout is for a caller of MakeWay that has none of its own. It leaves time for a cloud to take a load balancer down.
const DeletionTimeout = 5 * time.Minute

// ErrChanged means that an object is no longer the one that was checked.
var ErrChanged = errors.New("someone has changed it since this update checked it")

// ErrStillThere means that a deleted object has yet to go.
var ErrStillThere = errors.New("the old one is still being deleted")

// Predecessor is an object whose name another is to have.
type Predecessor struct {
	Kind string
	// Object is as the update has checked it.
	Object metav1.Object
	// Successor, if set, is created in a dry run first.
	Successor *unstructured.Unstructured
	// Prepare, if set, is given the object before each attempt to delete it. It returns the version that may be deleted.
	Prepare func(ctx context.Context, current metav1.Object) (metav1.Object, error)
}

// MakeWay deletes an object, and returns once it has gone. A StatefulSet leaves its pods running, for the successor to adopt.
// Creating that successor is left to the caller. A deletion that is under way or over is not an error.
func (r Retrier) MakeWay(ctx context.Context, old Predecessor) error {
	read := func(ctx context.Context) (metav1.Object, error) {
		current, err := r.Metadata(ctx, old.Object.GetNamespace(), drift.Ref{Kind: old.Kind, Name: old.Object.GetName()})
		if current != nil && current.GetUID() != old.Object.GetUID() {
			return nil, ErrChanged
		}
		return current, err
	}
	check := func(ctx context.Context) error {
		if old.Successor == nil {
			return nil
		}
		return r.TrySuccessor(ctx, old.Successor)
	}
	orphan := func(ctx context.Context) error {
		current, err := read(ctx)
		if err != nil || current == nil || current.GetDeletionTimestamp() != nil {
			return err
		}
		if old.Prepare != nil {
			if current, err = old.Prepare(ctx, current); err != nil {
				return err
			}
		}
		return r.Orphan(ctx, old.Kind, current)
	}
	await := func(ctx context.Context) error {
		if current, err := read(ctx); err != nil || current == nil {
			return err
		}
		return ErrStillThere
	}
	return r.Retry(ctx, check, orphan, await)
}

// Orphan deletes an object that has not changed since it was read. A StatefulSet leaves its pods running.
func (c *Client) Orphan(ctx context.Context, kind string, object metav1.Object) error {
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}}
	if kind == "StatefulSet" {
		options.PropagationPolicy = new(metav1.DeletePropagationOrphan)
	}
	return c.of(kind, object.GetNamespace()).Delete(ctx, object.GetName(), options)
}

// AsSuccessor returns the object that would be created for a StatefulSet, without what the server has noted on it.
func AsSuccessor(set *appsv1.StatefulSet) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&appsv1.StatefulSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"},
		ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: set.Name, Labels: set.Labels, Annotations: set.Annotations},
		Spec:       set.Spec,
	})
	return &unstructured.Unstructured{Object: fields}, err
}

// TrySuccessor finds out whether an object could be deleted, and another created under its name. A refusal is a *Rejection or ErrNoRight.
func (c *Client) TrySuccessor(ctx context.Context, successor *unstructured.Unstructured) error {
	resource := resourceOf[successor.GetKind()]
	request := authorizationv1.ResourceAttributes{Namespace: successor.GetNamespace(), Verb: "create", Group: resource.Group, Resource: resource.Resource}
	if _, err := c.of(successor.GetKind(), request.Namespace).Create(ctx, successor, metav1.CreateOptions{DryRun: dryRun}); !passesButForItsLike(err) {
		return c.classify(ctx, err, request)
	}
	request.Verb, request.Name = "delete", successor.GetName()
	return c.mayDo(ctx, request)
}

// passesButForItsLike takes the answer to a create. These two faults come after every other check, and the old object may be the cause of both.
func passesButForItsLike(err error) bool {
	return err == nil || apierrors.IsAlreadyExists(err) || quota.ParseExcess(err.Error()).FitsInPlaceOfItsLike()
}
