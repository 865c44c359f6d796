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
type view[T any] struct {
	mirrors []copier
	// assemble makes a reading of what the mirrors hold now.
	assemble func() (T, error)
}

func (v view[T]) read(ctx context.Context) (reading T, err error) {
	group, ctx := errgroup.WithContext(ctx)
	for _, mirror := range v.mirrors {
		group.Go(func() error { return mirror.list(ctx) })
	}
	if err := group.Wait(); err != nil {
		return reading, err
	}
	return v.assemble()
}

// follow reads the view, keeps it current until ctx ends, and calls changed after each change.
func (v view[T]) follow(ctx context.Context, changed func()) (View[T], error) {
	if _, err := v.read(ctx); err != nil {
		return nil, err
	}
	for _, mirror := range v.mirrors {
		if err := mirror.follow(ctx, changed); err != nil {
			return v.latest, err
		}
	}
	return v.latest, nil
}

func (v view[T]) latest() (T, error) {
	// A mirror that mends while it is being copied must not vouch for the copy.
	broken := v.err()
	reading, err := v.assemble()
	return reading, cmp.Or(broken, v.err(), err)
}

// err says why a followed view may be out of date, or is nil.
func (v view[T]) err() error {
	for _, mirror := range v.mirrors {
		if err := mirror.err(); err != nil {
			return err
		}
	}
	return nil
}

// ReadNetwork implements API.
func (c *Client) ReadNetwork(ctx context.Context, namespace, name string) (network.Snapshot, error) {
	return c.networkView(namespace, name).read(ctx)
}

// FollowNetwork implements API.
func (c *Client) FollowNetwork(ctx context.Context, namespace, name string, changed func()) (View[network.Snapshot], error) {
	return c.networkView(namespace, name).follow(ctx, changed)
}

// ReadHosts implements API.
func (c *Client) ReadHosts(ctx context.Context) (network.Hosts, error) {
	return c.hostsView().read(ctx)
}

// FollowHosts implements API.
func (c *Client) FollowHosts(ctx context.Context) (View[network.Hosts], error) {
	return c.hostsView().follow(ctx, func() {})
}

func (c *Client) networkView(namespace, name string) view[network.Snapshot] {
	headless := c.headlessOf(name)
	var (
		sets     = newMirror(c.untimed.AppsV1().RESTClient(), "statefulsets", namespace, c.ofNetwork(name), whole[*appsv1.StatefulSet])
		pods     = c.podMirror(namespace, c.ofNetwork(name))
		claims   = c.claimMirror(namespace)
		services = newMirror(c.untimed.CoreV1().RESTClient(), "services", namespace, named(headless), withoutManagedFields[*corev1.Service])
		pulls    = c.podMirror(namespace, metav1.ListOptions{LabelSelector: network.PullLabel + "=" + name})

		parsed                 *corev1.Service
		journal                network.Journal
		settings               network.Settings
		damage, settingsDamage error
	)
	return view[network.Snapshot]{mirrors: []copier{sets, pods, claims, services, pulls}, assemble: func() (network.Snapshot, error) {
		if service := services.byName()[headless]; service != parsed {
			parsed = service
			journal, damage = network.JournalOf(service)
			settings, settingsDamage = network.SettingsOf(service)
		}
		live := network.Snapshot{Name: name, Namespace: namespace, Keys: c.keys, Sets: sets.byName(), Pods: pods.byName(), Claims: claims.byName(), Journal: journal, Settings: settings, Pulls: pulls.byName()}
		if live.Holder = network.HolderOf(parsed); parsed != nil {
			live.Recreating = parsed.Annotations[naming.RecreatingAnnotation]
		}
		return live, cmp.Or(damage, settingsDamage)
	}}
}

func (c *Client) hostsView() view[network.Hosts] {
	core, all := c.untimed.CoreV1().RESTClient(), metav1.ListOptions{}
	unfinished := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	var (
		hosts      = newMirror(core, "nodes", "", all, placement.TrimHost)
		pods       = newMirror(core, "pods", "", unfinished, placement.PodTrimmer())
		volumes    = c.volumeMirror()
		classes    = c.classMirror()
		namespaces = newMirror(core, "namespaces", "", all, withoutManagedFields[*corev1.Namespace])
	)
	return view[network.Hosts]{mirrors: []copier{hosts, pods, volumes, classes, namespaces}, assemble: func() (network.Hosts, error) {
		return network.Hosts{Hosts: hosts.all(), Pods: pods.all(), Volumes: volumes.all(), Classes: classes.all(), Namespaces: namespaces.all()}, nil
	}}
}

// podMirror keeps of the managedFields only what others have written since a pod was made.
func (c *Client) podMirror(namespace string, filter metav1.ListOptions) *mirror[*corev1.Pod] {
	return newMirror(c.untimed.CoreV1().RESTClient(), "pods", namespace, filter, func(pod *corev1.Pod) *corev1.Pod {
		pod.ManagedFields = drift.LaterWriters(pod)
		return pod
	})
}

// claimMirror keeps of the managedFields only who has asked for the size.
func (c *Client) claimMirror(namespace string) *mirror[*corev1.PersistentVolumeClaim] {
	return newMirror(c.untimed.CoreV1().RESTClient(), "persistentvolumeclaims", namespace, metav1.ListOptions{},
		func(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
			claim.ManagedFields = drift.SizedBy(claim)
			return claim
		})
}

func (c *Client) volumeMirror() *mirror[*corev1.PersistentVolume] {
	return newMirror(c.untimed.CoreV1().RESTClient(), "persistentvolumes", "", metav1.ListOptions{}, withoutManagedFields[*corev1.PersistentVolume])
}

func (c *Client) classMirror() *mirror[*storagev1.StorageClass] {
	return newMirror(c.untimed.StorageV1().RESTClient(), "storageclasses", "", metav1.ListOptions{}, withoutManagedFields[*storagev1.StorageClass])
}

func (c *Client) ofNetwork(name string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: labels.FormatLabels(c.keys.Selector(name))}
}

func named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
}
