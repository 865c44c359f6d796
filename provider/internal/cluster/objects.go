package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file reads and mends the objects that the Kubernetes provider writes.

var resourceOf = map[string]schema.GroupVersionResource{
	"ConfigMap":           corev1.SchemeGroupVersion.WithResource("configmaps"),
	"Secret":              corev1.SchemeGroupVersion.WithResource("secrets"),
	"Service":             corev1.SchemeGroupVersion.WithResource("services"),
	"StatefulSet":         appsv1.SchemeGroupVersion.WithResource("statefulsets"),
	"Deployment":          appsv1.SchemeGroupVersion.WithResource("deployments"),
	"PodDisruptionBudget": policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"),
}

func (c *Client) of(kind, namespace string) dynamic.ResourceInterface {
	return c.objects.Resource(resourceOf[kind]).Namespace(namespace)
}

// Objects lists those of a kind that have some labels. They are *unstructured.Unstructured, but of files only the metadata is read.
func (c *Client) Objects(ctx context.Context, namespace, kind string, selector map[string]string) (objects []metav1.Object, err error) {
	var list runtime.Object
	if filter := (metav1.ListOptions{LabelSelector: labels.FormatLabels(selector)}); kind == "ConfigMap" || kind == "Secret" {
		list, err = c.metadata.Resource(resourceOf[kind]).Namespace(namespace).List(ctx, filter)
	} else {
		list, err = c.of(kind, namespace).List(ctx, filter)
	}
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", resourceOf[kind].Resource, err)
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(metav1.Object))
		return nil
	})
	return objects, err
}

// Object returns nil for one that does not exist.
func (c *Client) Object(ctx context.Context, namespace string, ref drift.Ref) (*unstructured.Unstructured, error) {
	object, err := c.of(ref.Kind, namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// Metadata is Object for a caller that needs no more. It too returns nil for an object that does not exist.
func (c *Client) Metadata(ctx context.Context, namespace string, ref drift.Ref) (metav1.Object, error) {
	object, err := c.Object(ctx, namespace, ref)
	if object == nil {
		return nil, err
	}
	return object, err
}

// Restore writes an object under its resource's own field manager, so that the provider goes on as if it had.
func (c *Client) Restore(ctx context.Context, namespace string, restoration drift.Restoration) error {
	live, err := c.Metadata(ctx, namespace, restoration.Ref)
	if err != nil || !restoration.Pending(live) {
		return err
	}
	if live != nil {
		var body unstructured.Unstructured
		if err := body.UnmarshalJSON([]byte(restoration.Body)); err != nil {
			return err
		}
		if err := c.Reclaim(ctx, namespace, restoration.Ref, drift.Write{Manager: restoration.Manager, Next: body.Object}); err != nil {
			return err
		}
	}
	if restoration.Kind == "StatefulSet" {
		if restoration.Body, err = keepingPartition(restoration.Body, live); err != nil {
			return err
		}
		if err := c.checkRestoration(ctx, namespace, restoration); err != nil {
			return err
		}
	}
	return c.patch(ctx, namespace, restoration.Ref, types.ApplyPatchType, json.RawMessage(restoration.Body), metav1.PatchOptions{FieldManager: restoration.Manager})
}

// keepingPartition gives the body of a StatefulSet the update strategy that a rollout has set on the live one, which may be nil.
func keepingPartition(body string, live metav1.Object) (string, error) {
	whole, exists := live.(*unstructured.Unstructured)
	if !exists || !drift.RolloutOwns(live, drift.StrategyField) {
		return body, nil
	}
	var object unstructured.Unstructured
	strategy, _, err := unstructured.NestedMap(whole.Object, "spec", "updateStrategy")
	if err := cmp.Or(err, object.UnmarshalJSON([]byte(body))); err != nil {
		return "", err
	}
	if err := unstructured.SetNestedMap(object.Object, strategy, "spec", "updateStrategy"); err != nil {
		return "", err
	}
	text, err := object.MarshalJSON()
	return string(text), err
}

// checkRestoration fails if Kubernetes would stop a pod once a StatefulSet is as Pulumi has saved it.
func (c *Client) checkRestoration(ctx context.Context, namespace string, restoration drift.Restoration) error {
	var saved appsv1.StatefulSet
	// That strategy is saved only where the program leaves the restarts to Kubernetes.
	if err := json.Unmarshal([]byte(restoration.Body), &saved); err != nil || saved.Spec.UpdateStrategy.Type != "" && network.PartitionOf(&saved) == 0 {
		return err
	}
	wanted, err := c.api.AppsV1().StatefulSets(namespace).
		Patch(ctx, restoration.Name, types.ApplyPatchType, []byte(restoration.Body), metav1.PatchOptions{FieldManager: restoration.Manager, DryRun: dryRun})
	if err != nil {
		return err
	}
	write := network.Write{Wanted: wanted}
	if write.Live, write.Pods, err = c.SetAndPods(ctx, namespace, wanted.Name, wanted.Spec.Selector.MatchLabels); err != nil {
		return err
	}
	if stops := write.Stops(); len(stops) > 0 {
		return fmt.Errorf("with the count or the update strategy that it would then have, Kubernetes could stop %s at once", strings.Join(stops, ", "))
	}
	return nil
}

// Reclaim comes just before an apply. It gives that one's manager all that the provider has written, and what the apply takes over from others.
func (c *Client) Reclaim(ctx context.Context, namespace string, ref drift.Ref, write drift.Write) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := c.Object(ctx, namespace, ref)
		if live == nil {
			return err
		}
		entries, err := drift.Reclaimed(live, write)
		if entries == nil || err != nil {
			return err
		}
		patch := metadataPatch{ResourceVersion: live.GetResourceVersion(), ManagedFields: entries}
		return c.patch(ctx, namespace, ref, types.MergePatchType, patch.body(), metav1.PatchOptions{FieldManager: FieldManager})
	})
}

// DropAccount takes the service account out of a pod template, under both of its names.
func (c *Client) DropAccount(ctx context.Context, namespace string, ref drift.Ref) error {
	patch := json.RawMessage(`{"spec": {"template": {"spec": {"serviceAccountName": null, "serviceAccount": null}}}}`)
	return c.patch(ctx, namespace, ref, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
}

// TryObject has the API server check an object in a dry run, as it will be once it has replaced live, which may be nil.
func (c *Client) TryObject(ctx context.Context, wanted *unstructured.Unstructured, live metav1.Object) error {
	if live == nil {
		_, err := c.of(wanted.GetKind(), wanted.GetNamespace()).Create(ctx, wanted, metav1.CreateOptions{DryRun: dryRun})
		return err
	}
	patch := []operation{
		{"add", "/metadata/labels", labels.Merge(live.GetLabels(), wanted.GetLabels())},
		{"add", "/metadata/annotations", labels.Merge(live.GetAnnotations(), wanted.GetAnnotations())},
	}
	if spec, _ := wanted.Object["spec"].(map[string]any); spec["template"] != nil {
		patch = append(patch, operation{"add", "/spec/template", spec["template"]})
	} else if spec != nil {
		patch = append(patch, operation{"add", "/spec", spec})
	}
	return c.patch(ctx, wanted.GetNamespace(), drift.RefOf(wanted), types.JSONPatchType, patch, metav1.PatchOptions{DryRun: dryRun})
}

// TryOverlay is the dry run of a manager that owns nothing of an object yet, and so removes nothing.
func (c *Client) TryOverlay(ctx context.Context, wanted *unstructured.Unstructured) error {
	overlay := wanted.DeepCopy()
	unstructured.RemoveNestedField(overlay.Object, "spec", "volumeClaimTemplates")
	return c.patch(ctx, wanted.GetNamespace(), drift.RefOf(wanted), types.ApplyPatchType, overlay,
		metav1.PatchOptions{FieldManager: FieldManager + "-dry-run", Force: new(true), DryRun: dryRun})
}

// patch takes whatever marshals to a patch of that type.
func (c *Client) patch(ctx context.Context, namespace string, ref drift.Ref, kind types.PatchType, patch any, options metav1.PatchOptions) error {
	text, err := json.Marshal(patch)
	if err == nil {
		_, err = c.of(ref.Kind, namespace).Patch(ctx, ref.Name, kind, text, options)
	}
	return err
}
