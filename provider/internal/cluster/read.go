package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// StatefulSets returns every StatefulSet of a namespace, whoever made it.
func (c *Client) StatefulSets(ctx context.Context, namespace string) (map[string]*appsv1.StatefulSet, error) {
	return readByName(ctx, newMirror(c.untimed.AppsV1().RESTClient(), "statefulsets", namespace, metav1.ListOptions{}, withoutManagedFields[*appsv1.StatefulSet]))
}

// Pods returns a network's pods.
func (c *Client) Pods(ctx context.Context, namespace, network string) (map[string]*corev1.Pod, error) {
	return readByName(ctx, c.podMirror(namespace, c.ofNetwork(network)))
}

// SetAndPods returns a StatefulSet, or nil, and the pods that have some labels.
func (c *Client) SetAndPods(ctx context.Context, namespace, name string, selector map[string]string) (*appsv1.StatefulSet, map[string]*corev1.Pod, error) {
	set, err := c.api.AppsV1().StatefulSets(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		set = nil
	} else if err != nil {
		return nil, nil, err
	}
	pods, err := readByName(ctx, c.podMirror(namespace, metav1.ListOptions{LabelSelector: labels.FormatLabels(selector)}))
	return set, pods, err
}

// AllPods returns every pod of a namespace.
func (c *Client) AllPods(ctx context.Context, namespace string) (map[string]*corev1.Pod, error) {
	return readByName(ctx, c.podMirror(namespace, metav1.ListOptions{}))
}

// Services returns every Service of a namespace.
func (c *Client) Services(ctx context.Context, namespace string) (map[string]*corev1.Service, error) {
	return readByName(ctx, newMirror(c.untimed.CoreV1().RESTClient(), "services", namespace, metav1.ListOptions{}, withoutManagedFields[*corev1.Service]))
}

// Revisions returns the revisions of a network's StatefulSets.
func (c *Client) Revisions(ctx context.Context, namespace, name string) (network.Revisions, error) {
	return c.revisions(ctx, namespace, c.ofNetwork(name))
}

func (c *Client) revisions(ctx context.Context, namespace string, filter metav1.ListOptions) (network.Revisions, error) {
	revisions, err := readByName(ctx, newMirror(c.untimed.AppsV1().RESTClient(), "controllerrevisions", namespace, filter, withoutManagedFields[*appsv1.ControllerRevision]))
	return network.NewRevisions(revisions), err
}

// Classes returns the storage classes.
func (c *Client) Classes(ctx context.Context) (map[string]*storagev1.StorageClass, error) {
	return readByName(ctx, c.classMirror())
}

// Volumes returns the persistent volumes.
func (c *Client) Volumes(ctx context.Context) (map[string]*corev1.PersistentVolume, error) {
	return readByName(ctx, c.volumeMirror())
}

// Quotas returns a namespace's quotas in the order of their names, or ErrNoRight.
func (c *Client) Quotas(ctx context.Context, namespace string) ([]*corev1.ResourceQuota, error) {
	if err := c.mayDo(ctx, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Resource: "resourcequotas"}); err != nil {
		return nil, err
	}
	quotas, err := readByName(ctx, newMirror(c.untimed.CoreV1().RESTClient(), "resourcequotas", namespace, metav1.ListOptions{}, withoutManagedFields[*corev1.ResourceQuota]))
	return slices.SortedFunc(maps.Values(quotas), func(a, b *corev1.ResourceQuota) int { return strings.Compare(a.Name, b.Name) }), err
}

// Budgets returns every disruption budget of a namespace.
func (c *Client) Budgets(ctx context.Context, namespace string) (map[string]*policyv1.PodDisruptionBudget, error) {
	return readByName(ctx, newMirror(c.untimed.PolicyV1().RESTClient(), "poddisruptionbudgets", namespace, metav1.ListOptions{}, whole[*policyv1.PodDisruptionBudget]))
}

// NetworkServices returns the Services that have a network's labels, with their managedFields.
func (c *Client) NetworkServices(ctx context.Context, namespace, network string) (map[string]*corev1.Service, error) {
	return readByName(ctx, newMirror(c.untimed.CoreV1().RESTClient(), "services", namespace, c.ofNetwork(network), whole[*corev1.Service]))
}

func readByName[T metav1.Object](ctx context.Context, mirror *mirror[T]) (map[string]T, error) {
	if err := mirror.list(ctx); err != nil {
		return nil, err
	}
	return mirror.byName(), nil
}
