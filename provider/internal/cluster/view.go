package cluster

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
)

// Network is one network's objects at one moment, by name.
type Network struct {
	Name, Namespace string
	Sets            map[string]*appsv1.StatefulSet
	Pods            map[string]*corev1.Pod
	// Claims are all those of the namespace: the claims of a StatefulSet that was taken over lack our labels.
	Claims map[string]*corev1.PersistentVolumeClaim
}

// view is a group of mirrors that are read together.
type view []copier

func (v view) list(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, mirror := range v {
		group.Go(func() error { return mirror.list(ctx) })
	}
	return group.Wait()
}

// Follow keeps the view current until ctx ends, and calls changed after each change.
func (v view) Follow(ctx context.Context, changed func()) error {
	for _, mirror := range v {
		if err := mirror.follow(ctx, changed); err != nil {
			return err
		}
	}
	return nil
}

// Err says why a followed view may be out of date, or is nil.
func (v view) Err() error {
	for _, mirror := range v {
		if err := mirror.err(); err != nil {
			return err
		}
	}
	return nil
}

// NetworkView is a copy of a network's objects.
type NetworkView struct {
	view
	name, namespace string
	sets            *mirror[*appsv1.StatefulSet]
	pods            *mirror[*corev1.Pod]
	claims          *mirror[*corev1.PersistentVolumeClaim]
}

// ReadNetwork lists a network's objects.
func (c *Client) ReadNetwork(ctx context.Context, namespace, name string) (*NetworkView, error) {
	v := &NetworkView{
		name: name, namespace: namespace,
		sets:   newMirror(c.api.AppsV1().RESTClient(), "statefulsets", namespace, ofNetwork(name), whole[*appsv1.StatefulSet]),
		pods:   c.podMirror(namespace, name),
		claims: c.claimMirror(namespace),
	}
	v.view = view{v.sets, v.pods, v.claims}
	return v, v.list(ctx)
}

// Now returns the objects as last seen. The caller must not change them.
func (v *NetworkView) Now() Network {
	return Network{Name: v.name, Namespace: v.namespace, Sets: v.sets.byName(), Pods: v.pods.byName(), Claims: v.claims.byName()}
}

// HostsView is a copy of what the scheduler sees around a network.
type HostsView struct {
	view
	hosts      *mirror[*corev1.Node]
	pods       *mirror[*corev1.Pod]
	volumes    *mirror[*corev1.PersistentVolume]
	classes    *mirror[*storagev1.StorageClass]
	namespaces *mirror[*corev1.Namespace]
}

// ReadHosts lists the hosts and what is on them, in five paged lists.
func (c *Client) ReadHosts(ctx context.Context) (*HostsView, error) {
	core, all := c.api.CoreV1().RESTClient(), metav1.ListOptions{}
	unfinished := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	v := &HostsView{
		hosts:      newMirror(core, "nodes", "", all, placement.TrimHost),
		pods:       newMirror(core, "pods", "", unfinished, placement.TrimPod),
		volumes:    newMirror(core, "persistentvolumes", "", all, withoutManagedFields[*corev1.PersistentVolume]),
		classes:    c.classMirror(),
		namespaces: newMirror(core, "namespaces", "", all, withoutManagedFields[*corev1.Namespace]),
	}
	v.view = view{v.hosts, v.pods, v.volumes, v.classes, v.namespaces}
	return v, v.list(ctx)
}

// Around returns the cluster with the network's own pods and claims taken from network, so that the forecast
// and its caller agree on them although they come from separate watches.
func (v *HostsView) Around(network Network) placement.Cluster {
	ours := labels.SelectorFromSet(render.Selector(network.Name))
	cluster := placement.Cluster{Hosts: v.hosts.all(), Volumes: v.volumes.all(), Classes: v.classes.all(), Namespaces: v.namespaces.all()}
	cluster.Pods = slices.DeleteFunc(v.pods.all(), func(pod *corev1.Pod) bool {
		return pod.Namespace == network.Namespace && ours.Matches(labels.Set(pod.Labels))
	})
	for _, pod := range network.Pods {
		cluster.Pods = append(cluster.Pods, pod)
	}
	for _, claim := range network.Claims {
		cluster.Claims = append(cluster.Claims, claim)
	}
	return cluster
}

func (c *Client) podMirror(namespace, network string) *mirror[*corev1.Pod] {
	return newMirror(c.api.CoreV1().RESTClient(), "pods", namespace, ofNetwork(network), withoutManagedFields[*corev1.Pod])
}

func (c *Client) claimMirror(namespace string) *mirror[*corev1.PersistentVolumeClaim] {
	return newMirror(c.api.CoreV1().RESTClient(), "persistentvolumeclaims", namespace, metav1.ListOptions{}, withoutManagedFields[*corev1.PersistentVolumeClaim])
}

func (c *Client) classMirror() *mirror[*storagev1.StorageClass] {
	return newMirror(c.api.StorageV1().RESTClient(), "storageclasses", "", metav1.ListOptions{}, withoutManagedFields[*storagev1.StorageClass])
}

func ofNetwork(name string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: labels.FormatLabels(render.Selector(name))}
}

// IsUnreachable says whether Kubernetes has lost touch with a host, or has removed it.
func (v *HostsView) IsUnreachable(name string) bool {
	host := v.hosts.byName()[name]
	return host == nil || slices.ContainsFunc(host.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable })
}
