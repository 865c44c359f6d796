package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/volume"
)

// The storage classes that every cluster has. Each binds a volume when its first pod is scheduled.
const (
	// StandardClass is the default. Its volumes follow their pod to any host, and can grow.
	StandardClass = "standard"
	// FixedClass is like StandardClass, but its volumes cannot grow.
	FixedClass = "fixed"
	// LocalClass pins a volume to its first host.
	LocalClass = "local"
	// ZonalClass pins a volume to its first host's zone.
	ZonalClass = "zonal"
)

const pinnedToParameter = "pinnedTo"

// largestVolume is the most that a volume grows to. A claim that asks for more keeps what it has.
var largestVolume = resource.MustParse("1Ti")

// StorageClass describes a class for AddStorageClass.
type StorageClass struct {
	Name string
	// PinnedTo is the host label whose value a volume keeps from its first host, if any.
	PinnedTo   string
	Expandable bool
}

// AddStorageClass adds a class whose claims get volumes.
func (c *Cluster) AddStorageClass(class StorageClass) {
	c.t.Helper()
	c.requireOwn()
	c.must(c.Client.StorageV1().StorageClasses().Create(c.t.Context(), &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: class.Name, Annotations: map[string]string{
			"storageclass.kubernetes.io/is-default-class": fmt.Sprint(class.Name == StandardClass),
		}},
		Provisioner:          "volumes.test/provisioner",
		Parameters:           map[string]string{pinnedToParameter: class.PinnedTo},
		AllowVolumeExpansion: &class.Expandable,
		VolumeBindingMode:    new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, metav1.CreateOptions{}))
}

// startProvisioner plays a storage driver. A KWOK stage could not look up the zone of a claim's host.
func (c *Cluster) startProvisioner() {
	c.AddStorageClass(StorageClass{Name: StandardClass, Expandable: true})
	c.AddStorageClass(StorageClass{Name: FixedClass})
	c.AddStorageClass(StorageClass{Name: LocalClass, PinnedTo: corev1.LabelHostname, Expandable: true})
	c.AddStorageClass(StorageClass{Name: ZonalClass, PinnedTo: corev1.LabelTopologyZone, Expandable: true})

	provisioned := map[types.UID]bool{}
	// Whatever fails is tried again in the next round.
	control(c, "persistentvolumeclaims", &corev1.PersistentVolumeClaim{}, func(ctx context.Context, claims []*corev1.PersistentVolumeClaim) {
		for _, claim := range claims {
			switch {
			case claim.Spec.VolumeName == "" && claim.Annotations[volume.AnnSelectedNode] != "" && !provisioned[claim.UID]:
				err := c.provision(ctx, claim)
				provisioned[claim.UID] = err == nil || errors.IsAlreadyExists(err)
			case claim.Spec.Resources.Requests.Storage().Cmp(largestVolume) > 0:
			case claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Cmp(*claim.Status.Capacity.Storage()) > 0:
				_ = c.expand(ctx, claim)
			}
		}
	})
	control(c, "persistentvolumes", &corev1.PersistentVolume{}, func(ctx context.Context, volumes []*corev1.PersistentVolume) {
		for _, volume := range volumes {
			if volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete &&
				(volume.Status.Phase == corev1.VolumeReleased || volume.Status.Phase == corev1.VolumeFailed) {
				_ = c.Client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, *metav1.NewRVDeletionPrecondition(volume.ResourceVersion))
			}
		}
	})
}

// Volumes returns every volume by name. As in a cloud, one goes with its claim unless it is set to Retain.
func (c *Cluster) Volumes() map[string]corev1.PersistentVolume {
	c.t.Helper()
	list, err := c.Client.CoreV1().PersistentVolumes().List(c.t.Context(), metav1.ListOptions{})
	c.must(nil, err)
	volumes := map[string]corev1.PersistentVolume{}
	for _, volume := range list.Items {
		volumes[volume.Name] = volume
	}
	return volumes
}

func (c *Cluster) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	class, err := c.Client.StorageV1().StorageClasses().Get(ctx, volume.GetPersistentVolumeClaimClass(claim), metav1.GetOptions{})
	if err != nil {
		return err
	}
	host, err := c.Client.CoreV1().Nodes().Get(ctx, claim.Annotations[volume.AnnSelectedNode], metav1.GetOptions{})
	if err != nil {
		return err
	}

	name := "pvc-" + string(claim.UID)
	spec := corev1.PersistentVolumeSpec{
		Capacity:                      claim.Spec.Resources.Requests,
		AccessModes:                   claim.Spec.AccessModes,
		VolumeMode:                    claim.Spec.VolumeMode,
		StorageClassName:              class.Name,
		PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
		ClaimRef:                      &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "volumes.test", VolumeHandle: name}},
	}
	if host.Labels[realLabel] != "" {
		select {
		case disk := <-c.freeDisks:
			spec.PersistentVolumeSource = corev1.PersistentVolumeSource{FlexVolume: &corev1.FlexPersistentVolumeSource{
				Driver: "volumes.test/disk", Options: map[string]string{"disk": fmt.Sprint(disk)},
			}}
		default:
			return fmt.Errorf("all %d disks of the real hosts are taken", realDisks)
		}
	}
	if key := class.Parameters[pinnedToParameter]; key != "" {
		spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{host.Labels[key]}}},
		}}}}
	}
	_, err = c.Client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
	return err
}

func (c *Cluster) expand(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	capacityIn := func(field string) []byte {
		return fmt.Appendf(nil, `{%q: {"capacity": {"storage": %q}}}`, field, claim.Spec.Resources.Requests.Storage())
	}
	_, err := c.Client.CoreV1().PersistentVolumes().Patch(ctx, claim.Spec.VolumeName, types.MergePatchType, capacityIn("spec"), metav1.PatchOptions{})
	if err != nil {
		return err
	}
	_, err = c.Client.CoreV1().PersistentVolumeClaims(claim.Namespace).Patch(ctx, claim.Name, types.MergePatchType, capacityIn("status"), metav1.PatchOptions{}, "status")
	return err
}
