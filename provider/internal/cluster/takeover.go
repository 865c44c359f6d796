package cluster

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Neighbours are a namespace's objects by name, whoever made them, with their managedFields.
type Neighbours struct {
	Sets     map[string]*appsv1.StatefulSet
	Services map[string]*corev1.Service
	Budgets  map[string]*policyv1.PodDisruptionBudget
}

// Neighbours reads what a network could take over.
func (c *Client) Neighbours(ctx context.Context, namespace string) (Neighbours, error) {
	all := metav1.ListOptions{}
	sets := newMirror(c.untimed.AppsV1().RESTClient(), "statefulsets", namespace, all, whole[*appsv1.StatefulSet])
	services := newMirror(c.untimed.CoreV1().RESTClient(), "services", namespace, all, whole[*corev1.Service])
	budgets := newMirror(c.untimed.PolicyV1().RESTClient(), "poddisruptionbudgets", namespace, all, whole[*policyv1.PodDisruptionBudget])
	return view[Neighbours]{mirrors: []copier{sets, services, budgets}, assemble: func() (Neighbours, error) {
		return Neighbours{Sets: sets.byName(), Services: services.byName(), Budgets: budgets.byName()}, nil
	}}.read(ctx)
}

// Label adds labels to a pod, unless that has gone.
func (c *Client) Label(ctx context.Context, pod *corev1.Pod, labels map[string]string) error {
	err := c.patchPod(ctx, pod, metadataPatch{Labels: labels}.body(), nil)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// TryLabel is Label in a dry run. A refusal is a *Rejection or ErrNoRight.
func (c *Client) TryLabel(ctx context.Context, pod *corev1.Pod, labels map[string]string) error {
	if err := c.patchPod(ctx, pod, metadataPatch{Labels: labels}.body(), dryRun); !apierrors.IsNotFound(err) {
		return c.classify(ctx, err, authorizationv1.ResourceAttributes{Namespace: pod.Namespace, Verb: "patch", Resource: "pods"})
	}
	return nil
}

// TryAdopted gives an object that exists the wanted content, in a dry run. A refusal is a *Rejection or ErrNoRight.
func (c *Client) TryAdopted(ctx context.Context, wanted *unstructured.Unstructured, live metav1.Object) error {
	resource := resourceOf[wanted.GetKind()]
	return c.classify(ctx, c.TryObject(ctx, wanted, live),
		authorizationv1.ResourceAttributes{Namespace: wanted.GetNamespace(), Verb: "patch", Group: resource.Group, Resource: resource.Resource})
}

// Adopt gives the provider the fields of an object's earlier owners, and adds some labels. One write does both, so that the next update knows it.
func (c *Client) Adopt(ctx context.Context, namespace string, ref drift.Ref, labels map[string]string) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := c.Object(ctx, namespace, ref)
		if live == nil {
			return err
		}
		patch := metadataPatch{ResourceVersion: live.GetResourceVersion(), Labels: labels}
		patch.Annotations = map[string]*string{naming.ReleasedAnnotation: nil, corev1.LastAppliedConfigAnnotation: nil}
		if patch.ManagedFields, err = drift.Adopted(live); err != nil {
			return err
		}
		return c.patch(ctx, namespace, ref, types.MergePatchType, patch.body(), metav1.PatchOptions{FieldManager: drift.PlainManager})
	})
}
