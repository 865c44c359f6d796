package cluster

import (
	"context"
	"encoding/json"

	"golang.org/x/sync/errgroup"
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
func (c *Client) Neighbours(ctx context.Context, namespace string) (found Neighbours, err error) {
	group, ctx := errgroup.WithContext(ctx)
	all := metav1.ListOptions{}
	group.Go(func() (err error) {
		found.Sets, err = readByName(ctx, newMirror(c.api.AppsV1().RESTClient(), "statefulsets", namespace, all, whole[*appsv1.StatefulSet]))
		return err
	})
	group.Go(func() (err error) {
		found.Services, err = readByName(ctx, newMirror(c.api.CoreV1().RESTClient(), "services", namespace, all, whole[*corev1.Service]))
		return err
	})
	group.Go(func() (err error) {
		found.Budgets, err = readByName(ctx, newMirror(c.api.PolicyV1().RESTClient(), "poddisruptionbudgets", namespace, all, whole[*policyv1.PodDisruptionBudget]))
		return err
	})
	err = group.Wait()
	return found, err
}

// Label adds labels to a pod, unless that has gone.
func (c *Client) Label(ctx context.Context, pod *corev1.Pod, labels map[string]string) error {
	err := c.label(ctx, pod, labels, nil)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// TryLabel is Label in a dry run. Its errors are those of a Trial.
func (c *Client) TryLabel(ctx context.Context, pod *corev1.Pod, labels map[string]string) error {
	if err := c.label(ctx, pod, labels, dryRun); !apierrors.IsNotFound(err) {
		return c.classify(ctx, err, authorizationv1.ResourceAttributes{Namespace: pod.Namespace, Verb: "patch", Resource: "pods"})
	}
	return nil
}

func (c *Client) label(ctx context.Context, pod *corev1.Pod, labels map[string]string, dryRun []string) error {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
	if err != nil {
		return err
	}
	return c.patchPod(ctx, pod, patch, dryRun)
}

// TryAdopted is TryObject for an object that exists. Its errors are those of a Trial.
func (c *Client) TryAdopted(ctx context.Context, wanted *unstructured.Unstructured, live metav1.Object) error {
	resource := resourceOf[wanted.GetKind()]
	return c.classify(ctx, c.TryObject(ctx, wanted, live),
		authorizationv1.ResourceAttributes{Namespace: wanted.GetNamespace(), Verb: "patch", Group: resource.Group, Resource: resource.Resource})
}

// Adopt gives an object the managedFields of drift.Adopted, and some labels. One write does both, so that the next update knows it.
func (c *Client) Adopt(ctx context.Context, namespace string, ref drift.Ref, labels map[string]string) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := c.Object(ctx, namespace, ref)
		if live == nil {
			return err
		}
		var patch struct {
			Metadata struct {
				metav1.ObjectMeta
				Annotations map[string]*string `json:"annotations"`
			} `json:"metadata"`
		}
		patch.Metadata.ResourceVersion, patch.Metadata.Labels = live.GetResourceVersion(), labels
		patch.Metadata.Annotations = map[string]*string{naming.ReleasedAnnotation: nil, corev1.LastAppliedConfigAnnotation: nil}
		if patch.Metadata.ManagedFields, err = drift.Adopted(live); err != nil {
			return err
		}
		return c.patch(ctx, namespace, ref, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: drift.PlainManager})
	})
}
