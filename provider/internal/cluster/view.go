package cluster

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// view is a group of mirrors that are read together.
type view []copier

func (v view) list(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, mirror := range v {
		group.Go(func() error { return mirror.list(ctx) })
	}
	return group.Wait()
}

// follow keeps the view current until ctx ends, and calls changed after each change.
func (v view) follow(ctx context.Context, changed func()) error {
	for _, mirror := range v {
		if err := mirror.follow(ctx, changed); err != nil {
			return err
		}
	}
	return nil
}

// err says why a followed view may be out of date, or is nil.
func (v view) err() error {
	for _, mirror := range v {
		if err := mirror.err(); err != nil {
			return err
		}
	}
	return nil
}

// ReadNetwork implements API.
func (c *Client) ReadNetwork(ctx context.Context, namespace, name string) (network.Snapshot, error) {
	mirrors, latest := c.networkView(namespace, name)
	return once(ctx, mirrors, latest)
}

// FollowNetwork implements API.
func (c *Client) FollowNetwork(ctx context.Context, namespace, name string, changed func()) (View[network.Snapshot], error) {
	mirrors, latest := c.networkView(namespace, name)
	if _, err := once(ctx, mirrors, latest); err != nil {
		return nil, err
	}
	return latest, mirrors.follow(ctx, changed)
}

// ReadHosts implements API.
func (c *Client) ReadHosts(ctx context.Context) (network.Hosts, error) {
	mirrors, latest := c.hostsView()
	return once(ctx, mirrors, latest)
}

// FollowHosts implements API.
func (c *Client) FollowHosts(ctx context.Context) (View[network.Hosts], error) {
	mirrors, latest := c.hostsView()
	if err := mirrors.list(ctx); err != nil {
		return nil, err
	}
	return latest, mirrors.follow(ctx, func() {})
}

func once[T any](ctx context.Context, mirrors view, latest View[T]) (reading T, err error) {
	if err := mirrors.list(ctx); err != nil {
		return reading, err
	}
	return latest()
}

func (c *Client) networkView(namespace, name string) (view, View[network.Snapshot]) {
	headless := c.headlessOf(name)
	var (
		sets     = newMirror(c.api.AppsV1().RESTClient(), "statefulsets", namespace, ofNetwork(name), whole[*appsv1.StatefulSet])
		pods     = c.podMirror(namespace, name)
		claims   = c.claimMirror(namespace)
		services = newMirror(c.api.CoreV1().RESTClient(), "services", namespace, named(headless), withoutManagedFields[*corev1.Service])
		pulls    = newMirror(c.api.CoreV1().RESTClient(), "pods", namespace, metav1.ListOptions{LabelSelector: network.PullLabel + "=" + name}, withoutManagedFields[*corev1.Pod])
		mirrors  = view{sets, pods, claims, services, pulls}

		parsed  *corev1.Service
		journal network.Journal
		damage  error
	)
	return mirrors, func() (network.Snapshot, error) {
		// A mirror that mends while it is being copied must not vouch for the copy.
		broken := mirrors.err()
		if service := services.byName()[headless]; service != parsed {
			parsed = service
			journal, damage = network.JournalOf(service)
		}
		live := network.Snapshot{Name: name, Namespace: namespace, Sets: sets.byName(), Pods: pods.byName(), Claims: claims.byName(), Journal: journal, Pulls: pulls.byName()}
		if live.Holder = network.HolderOf(parsed); parsed != nil {
			live.Recreating = parsed.Annotations[naming.RecreatingAnnotation]
		}
		return live, cmp.Or(broken, mirrors.err(), damage)
	}
}

func (c *Client) hostsView() (view, View[network.Hosts]) {
	core, all := c.api.CoreV1().RESTClient(), metav1.ListOptions{}
	unfinished := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	var (
		hosts      = newMirror(core, "nodes", "", all, placement.TrimHost)
		pods       = newMirror(core, "pods", "", unfinished, placement.PodTrimmer())
		volumes    = c.volumeMirror()
		classes    = c.classMirror()
		namespaces = newMirror(core, "namespaces", "", all, withoutManagedFields[*corev1.Namespace])
		mirrors    = view{hosts, pods, volumes, classes, namespaces}
	)
	return mirrors, func() (network.Hosts, error) {
		broken := mirrors.err()
		reading := network.Hosts{Hosts: hosts.all(), Pods: pods.all(), Volumes: volumes.all(), Classes: classes.all(), Namespaces: namespaces.all()}
		return reading, cmp.Or(broken, mirrors.err())
	}
}

func (c *Client) podMirror(namespace, network string) *mirror[*corev1.Pod] {
	return newMirror(c.api.CoreV1().RESTClient(), "pods", namespace, ofNetwork(network), withoutManagedFields[*corev1.Pod])
}

// claimMirror keeps of the managedFields only who has asked for the size.
func (c *Client) claimMirror(namespace string) *mirror[*corev1.PersistentVolumeClaim] {
	return newMirror(c.api.CoreV1().RESTClient(), "persistentvolumeclaims", namespace, metav1.ListOptions{},
		func(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
			claim.ManagedFields = drift.SizedBy(claim)
			return claim
		})
}

func (c *Client) volumeMirror() *mirror[*corev1.PersistentVolume] {
	return newMirror(c.api.CoreV1().RESTClient(), "persistentvolumes", "", metav1.ListOptions{}, withoutManagedFields[*corev1.PersistentVolume])
}

func (c *Client) classMirror() *mirror[*storagev1.StorageClass] {
	return newMirror(c.api.StorageV1().RESTClient(), "storageclasses", "", metav1.ListOptions{}, withoutManagedFields[*storagev1.StorageClass])
}

func ofNetwork(name string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: labels.FormatLabels(naming.Selector(name))}
}

func named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
}
