package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
)

// FieldManager owns the fields that this plugin writes itself.
const FieldManager = drift.OwnManager

// Evict asks for a pod to go, if its disruption budget allows. A pod that was read as unready goes only if it has
// not changed since, as it may have recovered.
func (c *Client) Evict(ctx context.Context, pod *corev1.Pod, ready bool) error {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: ifUnchanged(pod),
	}
	if ready {
		// The server charges the budget before it checks the version, and a conflict then blocks it for two minutes.
		eviction.DeleteOptions.Preconditions.ResourceVersion = nil
	}
	// On a 429 the client would sleep and retry blindly. The caller looks at the network again first.
	return c.api.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		Body(eviction).MaxRetries(0).Do(ctx).Error()
}

// Delete ends a pod that has not changed since it was read, with its full grace period and whatever its budget.
func (c *Client) Delete(ctx context.Context, pod *corev1.Pod) error {
	return c.api.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *ifUnchanged(pod))
}

// Lower takes the highest node from a StatefulSet, if that still has so many. It writes under the Kubernetes provider's
// name, since whoever changes the count owns it, and the provider's next change would conflict with anyone else.
// The same write sets the retention policy to Retain, so that the node's claims stay whatever someone has set, and whenever.
func (c *Client) Lower(ctx context.Context, set *appsv1.StatefulSet, from int) error {
	patch := fmt.Appendf(nil, `[{"op": "test", "path": "/metadata/uid", "value": %q}, {"op": "test", "path": "/spec/replicas", "value": %d},
		{"op": "replace", "path": "/spec/replicas", "value": %d}, %s]`, set.UID, from, from-1, retainClaims)
	_, err := c.api.AppsV1().StatefulSets(set.Namespace).Patch(ctx, set.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: drift.PlainManager})
	return asConflict(err, set)
}

// Cordon closes a host to new pods.
func (c *Client) Cordon(ctx context.Context, host string) error {
	_, err := c.api.CoreV1().Nodes().Patch(ctx, host, types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{FieldManager: FieldManager})
	return err
}

// DeleteBudget deletes a disruption budget.
func (c *Client) DeleteBudget(ctx context.Context, namespace, name string) error {
	return c.api.PolicyV1().PodDisruptionBudgets(namespace).Delete(ctx, name, metav1.DeleteOptions{})
}

func ifUnchanged(pod *corev1.Pod) *metav1.DeleteOptions {
	return &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}}
}

// Grow sets the request of a claim that has not changed since it was read.
func (c *Client) Grow(ctx context.Context, claim *corev1.PersistentVolumeClaim, size resource.Quantity) error {
	return c.patchSize(ctx, claim, size, nil)
}

func (c *Client) patchSize(ctx context.Context, claim *corev1.PersistentVolumeClaim, size resource.Quantity, dryRun []string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"resources":{"requests":{"storage":%q}}}}`, claim.ResourceVersion, size.String())
	_, err := c.api.CoreV1().PersistentVolumeClaims(claim.Namespace).
		Patch(ctx, claim.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager, DryRun: dryRun})
	return err
}

// metadataPatch is a merge patch of an object's metadata.
type metadataPatch struct {
	// UID and ResourceVersion, where set, make the write fail unless the object has them.
	UID             types.UID `json:"uid,omitempty"`
	ResourceVersion string    `json:"resourceVersion,omitempty"`

	Labels map[string]string `json:"labels,omitempty"`
	// Annotations that are nil are removed.
	Annotations   map[string]*string          `json:"annotations,omitempty"`
	ManagedFields []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
}

func (p metadataPatch) body() json.RawMessage {
	text, _ := json.Marshal(map[string]metadataPatch{"metadata": p}) // It has only strings, times and JSON that has been parsed.
	return text
}
