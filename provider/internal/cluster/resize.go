package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// TryResize gives a pod its resources in a dry run. A refusal is a *Rejection or ErrNoRight.
func (c *Client) TryResize(ctx context.Context, pod *corev1.Pod) error {
	request := authorizationv1.ResourceAttributes{Namespace: pod.Namespace, Verb: "patch", Resource: "pods"}
	for _, request.Subresource = range []string{"", "resize"} {
		if err := c.mayDo(ctx, request); err != nil {
			return err
		}
	}
	return c.classify(ctx, c.resize(ctx, pod, dryRun), request)
}

// Resize asks for the resources that a copy of a running pod has.
func (c *Client) Resize(ctx context.Context, pod *corev1.Pod) error { return c.resize(ctx, pod, nil) }

func (c *Client) resize(ctx context.Context, pod *corev1.Pod, dryRun []string) error {
	resources := func(containers []corev1.Container) (patches []*applycorev1.ContainerApplyConfiguration) {
		for _, container := range containers {
			amounts := applycorev1.ResourceRequirements()
			if len(container.Resources.Requests) > 0 {
				amounts.WithRequests(container.Resources.Requests)
			}
			if len(container.Resources.Limits) > 0 {
				amounts.WithLimits(container.Resources.Limits)
			}
			patches = append(patches, applycorev1.Container().WithName(container.Name).WithResources(amounts))
		}
		return patches
	}
	spec := applycorev1.PodSpec().WithInitContainers(resources(pod.Spec.InitContainers)...).WithContainers(resources(pod.Spec.Containers)...)
	patch, err := json.Marshal((&applycorev1.PodApplyConfiguration{}).WithUID(pod.UID).WithSpec(spec))
	if err != nil {
		return err
	}
	return c.patchPod(ctx, pod, patch, dryRun, "resize")
}

// MarkResizing annotates a pod as being resized, which keeps it out of date until MarkResized.
func (c *Client) MarkResizing(ctx context.Context, pod *corev1.Pod) error {
	patch := metadataPatch{UID: pod.UID, Annotations: map[string]*string{network.ResizingAnnotation: new("true")}}
	return c.patchPod(ctx, pod, patch.body(), nil)
}

// MarkResized labels a pod as being of a revision, and removes the annotation that says it is being resized.
func (c *Client) MarkResized(ctx context.Context, pod *corev1.Pod, revision string) error {
	patch := metadataPatch{UID: pod.UID, Annotations: map[string]*string{network.ResizingAnnotation: nil}, Labels: map[string]string{appsv1.StatefulSetRevisionLabel: revision}}
	return c.patchPod(ctx, pod, patch.body(), nil)
}

func (c *Client) patchPod(ctx context.Context, pod *corev1.Pod, patch []byte, dryRun []string, subresources ...string) error {
	_, err := c.api.CoreV1().Pods(pod.Namespace).
		Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager, DryRun: dryRun}, subresources...)
	return err
}

// TryTemplate returns a StatefulSet's pod template as the API server would store it, from a dry run. A refusal is a *Rejection or ErrNoRight.
func (c *Client) TryTemplate(ctx context.Context, set *appsv1.StatefulSet) (*corev1.PodTemplateSpec, error) {
	template, err := json.Marshal(set.Spec.Template)
	if err != nil {
		return nil, err
	}
	patch := fmt.Appendf(nil, `[{"op": "add", "path": "/spec/template", "value": %s}]`, template)
	stored, err := c.api.AppsV1().StatefulSets(set.Namespace).Patch(ctx, set.Name, types.JSONPatchType, patch, metav1.PatchOptions{DryRun: dryRun})
	if err != nil {
		return nil, c.classify(ctx, err, authorizationv1.ResourceAttributes{Namespace: set.Namespace, Verb: "patch", Group: appsv1.GroupName, Resource: "statefulsets"})
	}
	return &stored.Spec.Template, nil
}
