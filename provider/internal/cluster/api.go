package cluster

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// API is all that a check, a rollout and `status` ask of a cluster. With Clock, it is what the simulator replaces.
type API interface {
	// ReadNetwork and ReadHosts list objects, never from a cache. FollowNetwork and FollowHosts then keep the
	// reading current until ctx ends.
	ReadNetwork(ctx context.Context, namespace, name string) (network.Snapshot, error)
	FollowNetwork(ctx context.Context, namespace, name string, changed func()) (View[network.Snapshot], error)
	ReadHosts(ctx context.Context) (network.Hosts, error)
	FollowHosts(ctx context.Context) (View[network.Hosts], error)

	Pods(ctx context.Context, namespace, network string) (map[string]*corev1.Pod, error)
	AllPods(ctx context.Context, namespace string) (map[string]*corev1.Pod, error)
	StatefulSets(ctx context.Context, namespace string) (map[string]*appsv1.StatefulSet, error)
	Revisions(ctx context.Context, namespace, name string) (network.Revisions, error)
	Classes(ctx context.Context) (map[string]*storagev1.StorageClass, error)
	Volumes(ctx context.Context) (map[string]*corev1.PersistentVolume, error)
	Quotas(ctx context.Context, namespace string) ([]*corev1.ResourceQuota, error)
	Budgets(ctx context.Context, namespace string) (map[string]*policyv1.PodDisruptionBudget, error)
	NetworkServices(ctx context.Context, namespace, network string) (map[string]*corev1.Service, error)
	VolumeSnapshot(ctx context.Context, namespace, name string) (*VolumeSnapshot, error)
	Evidence

	TryPods(ctx context.Context, pods ...*corev1.Pod) []Trial
	TryClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error
	TryGrow(ctx context.Context, claim *corev1.PersistentVolumeClaim, size resource.Quantity) error
	TryDiscard(ctx context.Context, claim *corev1.PersistentVolumeClaim) error
	MayRun(ctx context.Context, namespace, subresource string) error

	Run(ctx context.Context, pod *corev1.Pod, step lifecycle.Step, timeout time.Duration) (lifecycle.Answer, error)
	Lower(ctx context.Context, set *appsv1.StatefulSet, from int) error
	Partition(ctx context.Context, set *appsv1.StatefulSet, partition int) (*appsv1.StatefulSet, error)
	Revert(ctx context.Context, set *appsv1.StatefulSet, revision *appsv1.ControllerRevision) (*appsv1.StatefulSet, error)
	Restore(ctx context.Context, namespace string, restoration drift.Restoration) error
	Holder(ctx context.Context, namespace, name string) (holder network.Holder, version string, err error)
	SetHolder(ctx context.Context, namespace, name string, holder network.Holder, version string) error
	Record(ctx context.Context, namespace, name string, journal network.Journal) error
	Cordon(ctx context.Context, host string) error
	Evict(ctx context.Context, pod *corev1.Pod, ready bool) error
	Delete(ctx context.Context, pod *corev1.Pod) error
	Grow(ctx context.Context, claim *corev1.PersistentVolumeClaim, size resource.Quantity) error
	DeleteBudget(ctx context.Context, namespace, name string) error
	Retain(ctx context.Context, volume string) error
	Discard(ctx context.Context, claim *corev1.PersistentVolumeClaim) error
	CreatePod(ctx context.Context, pod *corev1.Pod, claims ...*corev1.PersistentVolumeClaim) error
	DropPull(ctx context.Context, pod *corev1.Pod) error
	Takeover

	// These create a StatefulSet again around its pods.
	Metadata(ctx context.Context, namespace string, ref drift.Ref) (metav1.Object, error)
	TrySuccessor(ctx context.Context, successor *unstructured.Unstructured) error
	Orphan(ctx context.Context, kind string, object metav1.Object) error
	Spare(ctx context.Context, namespace, network string) (*appsv1.StatefulSet, error)
	TrySpare(ctx context.Context, set *appsv1.StatefulSet) error
	NoteRecreating(ctx context.Context, namespace, network, set string) error
	SaveSpare(ctx context.Context, set *appsv1.StatefulSet) (*appsv1.StatefulSet, error)
	CreateFromSpare(ctx context.Context, recreated *appsv1.StatefulSet) error
	InheritFields(ctx context.Context, old *appsv1.StatefulSet) error
	DropSpare(ctx context.Context, namespace, network string) error

	// These change a running pod's CPU and memory.
	TryTemplate(ctx context.Context, set *appsv1.StatefulSet) (*corev1.PodTemplateSpec, error)
	TryResize(ctx context.Context, pod *corev1.Pod) error
	MarkResizing(ctx context.Context, pod *corev1.Pod) error
	Resize(ctx context.Context, pod *corev1.Pod) error
	MarkResized(ctx context.Context, pod *corev1.Pod, revision string) error

	// These keep Kubernetes from deleting a claim along with its node or its owner.
	TryRetainClaims(ctx context.Context, set *appsv1.StatefulSet) error
	RetainClaims(ctx context.Context, set *appsv1.StatefulSet) error
	SetOwners(ctx context.Context, claim *corev1.PersistentVolumeClaim) error
}

// Takeover is the part of API that adopts what someone else has made.
type Takeover interface {
	Neighbours(ctx context.Context, namespace string) (Neighbours, error)
	Objects(ctx context.Context, namespace, kind string, selector map[string]string) ([]metav1.Object, error)
	TryLabel(ctx context.Context, pod *corev1.Pod, labels map[string]string) error
	Label(ctx context.Context, pod *corev1.Pod, labels map[string]string) error
	TryAdopted(ctx context.Context, wanted *unstructured.Unstructured, live metav1.Object) error
	Adopt(ctx context.Context, namespace string, ref drift.Ref, labels map[string]string) error
}

// Evidence is the part of API that only adds detail to messages.
type Evidence interface {
	Events(ctx context.Context, namespace string, about types.UID, since time.Time) ([]*corev1.Event, error)
	Log(ctx context.Context, pod *corev1.Pod, container string, previous bool, lines int64) (string, error)
	SecretsOf(ctx context.Context, pod *corev1.Pod) ([]string, error)
}

// View returns the latest reading with no request, and why it may be out of date, or nil. It is for one goroutine.
type View[T any] func() (T, error)
