package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file has the requests that only the commands make, to find what they are about.

// SetsIn returns the StatefulSets of a namespace, or with none of the cluster, that have some labels.
func (c *Client) SetsIn(ctx context.Context, namespace, selector string) ([]*appsv1.StatefulSet, error) {
	mirror := newMirror(c.untimed.AppsV1().RESTClient(), "statefulsets", namespace, metav1.ListOptions{LabelSelector: selector}, withoutManagedFields[*appsv1.StatefulSet])
	err := mirror.list(ctx)
	return slices.SortedFunc(slices.Values(mirror.all()), func(a, b *appsv1.StatefulSet) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	}), err
}

// ReadNamespace returns the pods of all a namespace's StatefulSets, and its claims.
func (c *Client) ReadNamespace(ctx context.Context, namespace string) (network.Snapshot, error) {
	pods, claims := c.podMirror(namespace, metav1.ListOptions{LabelSelector: appsv1.StatefulSetPodNameLabel}), c.claimMirror(namespace)
	return view[network.Snapshot]{mirrors: []copier{pods, claims}, assemble: func() (network.Snapshot, error) {
		return network.Snapshot{Namespace: namespace, Pods: pods.byName(), Claims: claims.byName()}, nil
	}}.read(ctx)
}

// RevisionsIn returns the revisions of all a namespace's StatefulSets.
func (c *Client) RevisionsIn(ctx context.Context, namespace string) (network.Revisions, error) {
	return c.revisions(ctx, namespace, metav1.ListOptions{})
}

// HostsByName returns a view of the hosts alone. With a function to call at each change, it follows them until ctx ends.
func (c *Client) HostsByName(ctx context.Context, changed func()) (View[map[string]*corev1.Node], error) {
	hosts := newMirror(c.untimed.CoreV1().RESTClient(), "nodes", "", metav1.ListOptions{}, placement.TrimHost)
	all := view[map[string]*corev1.Node]{mirrors: []copier{hosts}, assemble: func() (map[string]*corev1.Node, error) { return hosts.byName(), nil }}
	if changed != nil {
		return all.follow(ctx, changed)
	}
	_, err := all.read(ctx)
	return all.latest, err
}

// Namespaces names them all.
func (c *Client) Namespaces(ctx context.Context) ([]string, error) {
	all, err := readByName(ctx, newMirror(c.untimed.CoreV1().RESTClient(), "namespaces", "", metav1.ListOptions{}, withoutManagedFields[*corev1.Namespace]))
	return slices.Sorted(maps.Keys(all)), err
}

// May returns ErrNoRight, with the right's name, if the account lacks one of some.
func (c *Client) May(ctx context.Context, rights ...authorizationv1.ResourceAttributes) error {
	errs := make([]error, len(rights))
	WallClock{}.Together(len(rights), func(i int) { errs[i] = c.mayDo(ctx, rights[i]) })
	return cmp.Or(errs...)
}
