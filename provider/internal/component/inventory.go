package component

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	sdkmeta "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
)

const statefulSet, service, disruptionBudget, configMap, secret = "StatefulSet", "Service", "PodDisruptionBudget", "ConfigMap", "Secret"

// inventory is what the cluster has of a component's objects. Pulumi's state may say otherwise.
type inventory struct {
	*component
	client    *cluster.Client
	namespace string
	selector  map[string]string
	// live has the objects with the component's labels, of the kinds that are listed.
	live   map[drift.Ref]metav1.Object
	listed map[string]bool
	// conflicting has those in which a write would meet another owner, and frozen the paths that Pulumi leaves in each workload.
	conflicting map[drift.Ref]bool
	frozen      func(workload drift.Ref) []string
	// equal has those in which someone else has given a field the program's value.
	equal map[drift.Ref]bool
	// audited counts the children that an audit has looked at, and saved names those of them that are in the state.
	audited int
	saved   []string
	// hasSavedObject means that one of them is the very object that Pulumi knows. Without that, nothing may be restored:
	// the kubeconfig may lead somewhere else by now.
	hasSavedObject bool
}

type registered struct {
	drift.Ref
	*child
}

func refOf(object render.Object) drift.Ref { return drift.Ref{Kind: object.Kind, Name: object.Name} }

func (c *component) newInventory(client *cluster.Client, namespace string, selector map[string]string) *inventory {
	return &inventory{
		component: c, client: client, namespace: namespace, selector: selector,
		live: map[drift.Ref]metav1.Object{}, listed: map[string]bool{}, conflicting: map[drift.Ref]bool{}, equal: map[drift.Ref]bool{},
	}
}

// leftOf has the paths of an object that are not the program's to set.
func (v *inventory) leftOf(ref drift.Ref) []string {
	if ref.Kind != statefulSet && ref.Kind != "Deployment" {
		return nil
	}
	return v.frozen(ref)
}

// list reads some kinds, side by side. It returns the denial of each that the account may not list.
func (v *inventory) list(ctx context.Context, kinds ...string) (denied map[string]error, err error) {
	lists, errs := make([][]metav1.Object, len(kinds)), make([]error, len(kinds))
	var readers sync.WaitGroup
	for i, kind := range kinds {
		readers.Go(func() { lists[i], errs[i] = v.client.Objects(ctx, v.namespace, kind, v.selector) })
	}
	readers.Wait()
	denied = map[string]error{}
	for i, kind := range kinds {
		if cluster.LacksRight(errs[i]) {
			denied[kind] = errs[i]
			continue
		} else if errs[i] != nil {
			return nil, errs[i]
		}
		v.listed[kind] = true
		for _, object := range lists[i] {
			v.live[drift.Ref{Kind: kind, Name: object.GetName()}] = object
		}
	}
	return denied, nil
}

// kindsOf leaves out those that are listed already.
func (v *inventory) kindsOf(objects []render.Object) (kinds []string) {
	for _, object := range objects {
		if !v.listed[object.Kind] && !slices.Contains(kinds, object.Kind) {
			kinds = append(kinds, object.Kind)
		}
	}
	return kinds
}

func (v *inventory) lacks(ref drift.Ref) bool { return v.listed[ref.Kind] && v.live[ref] == nil }

// isPulumis is true of an object that some run of Pulumi has made, and that is not on its way out.
func isPulumis(live metav1.Object) bool {
	return live != nil && live.GetDeletionTimestamp() == nil && drift.MadeByPulumi(live)
}

// savedMetadata waits for a child's step. It returns nil for one that a preview has yet to create, or could not try.
func savedMetadata(ctx context.Context, registered *child) (metav1.Object, error) {
	id, err := internals.UnsafeAwaitOutput(ctx, registered.ID())
	if err != nil || !id.Known || id.Value == pulumi.ID("") {
		return nil, err
	}
	result, err := internals.UnsafeAwaitOutput(ctx, registered.Metadata)
	saved, known := result.Value.(sdkmeta.ObjectMeta)
	if err != nil || !known || saved.Uid == nil {
		return nil, err
	}
	meta := &metav1.ObjectMeta{UID: types.UID(*saved.Uid), Generation: int64(ptr.Deref(saved.Generation, 0)), Annotations: saved.Annotations}
	for _, entry := range saved.ManagedFields {
		written, _ := time.Parse(time.RFC3339, ptr.Deref(entry.Time, "")) // An entry need not have one.
		meta.ManagedFields = append(meta.ManagedFields, metav1.ManagedFieldsEntry{
			Manager: ptr.Deref(entry.Manager, ""), Operation: metav1.ManagedFieldsOperationType(ptr.Deref(entry.Operation, "")),
			Subresource: ptr.Deref(entry.Subresource, ""), Time: &metav1.Time{Time: written},
		})
	}
	return meta, nil
}

// savedFrom reads the outputs of one of the Kubernetes provider's resources.
func savedFrom(outputs property.Map) (drift.Saved, error) {
	object := outputs.AsMap()
	maps.DeleteFunc(object, func(key string, _ property.Value) bool { return strings.HasPrefix(key, "__") })
	saved := drift.Saved{Unstructured: &unstructured.Unstructured{}, Manager: textOf(outputs.Get("__fieldManager"))}
	_, err := settings.Decode(property.New(object), saved.Unstructured)
	if err == nil && saved.Manager == "" {
		err = errors.New("the state names no field manager")
	}
	if err == nil {
		_, err = settings.Decode(outputs.Get("__inputs"), &saved.Inputs.Object)
	}
	return saved, err
}
