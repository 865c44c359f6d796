// Package guard refuses the edits that Kubernetes cannot make in place. It is pure: it compares what a network
// was with what it is to be.
package guard

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/contract"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// Record is what must stay the same in a network. It is stored in Pulumi state, so fields are only ever added.
type Record struct {
	Network string `json:"network"`
	// Namespace is empty while a preview does not know it.
	Namespace string `json:"namespace"`
	// Headless is settings.Headless.Name.
	Headless  string              `json:"headlessService,omitempty"`
	Instances map[string]Instance `json:"instances"`
	// Removed holds instances that have left the program. Pulumi deletes last, so after a failed update their
	// StatefulSets are still there, and still ours.
	Removed map[string]Instance `json:"removed,omitempty"`
	// Reach is nil where no guarded rollout follows. It is not stored.
	Reach *Reach `json:"-"`
}

// Reach is what a guarded rollout may do about an edit of storage.
type Reach struct {
	// Replicas are by StatefulSet, and Replace has the entries of replaceClaims, sorted.
	Replicas map[string]int `json:"replicas"`
	Replace  []string       `json:"replace"`
}

// Instance is the part of a Record for one StatefulSet.
type Instance struct {
	StatefulSet string            `json:"statefulSet"`
	Volumes     map[string]Volume `json:"volumes,omitempty"`
}

// Volume is one entry of storage. Size is nil while a preview does not know all of it.
type Volume struct {
	Size        *resource.Quantity                `json:"size,omitempty"`
	Class       *string                           `json:"storageClassName,omitempty"`
	AccessModes []string                          `json:"accessModes,omitempty"`
	DataSource  *corev1.TypedLocalObjectReference `json:"dataSource,omitempty"`
	Details
}

// Details are the fields of a Volume that render.ClaimDetails has the digest of.
type Details struct {
	Labels      map[string]string            `json:"labels,omitempty"`
	Annotations map[string]string            `json:"annotations,omitempty"`
	Mode        *corev1.PersistentVolumeMode `json:"volumeMode,omitempty"`
	Selector    *metav1.LabelSelector        `json:"selector,omitempty"`
}

// HasMode says whether a volume mode is the volume's. Either may be unset.
func (d Details) HasMode(mode *corev1.PersistentVolumeMode) bool {
	return ptr.Deref(mode, corev1.PersistentVolumeFilesystem) == ptr.Deref(d.Mode, corev1.PersistentVolumeFilesystem)
}

// HasModes says whether some access modes are the volume's, in any order.
func (v Volume) HasModes(modes []corev1.PersistentVolumeAccessMode) bool {
	return len(modes) == len(v.AccessModes) &&
		!slices.ContainsFunc(modes, func(mode corev1.PersistentVolumeAccessMode) bool {
			return !slices.Contains(v.AccessModes, string(mode))
		})
}

// RecordOf returns the record of a network whose namespace is set.
func RecordOf(network settings.Network) Record {
	record := Record{Network: network.Name, Headless: network.Headless.Name, Instances: map[string]Instance{}}
	if network.Namespace.IsString() {
		record.Namespace = network.Namespace.AsString()
	}
	for _, instance := range network.Instances {
		record.Instances[instance.Name] = Instance{StatefulSet: instance.StatefulSet, Volumes: VolumesOf(instance)}
	}
	return record
}

// VolumesOf returns an instance's storage by name.
func VolumesOf(instance settings.Instance) map[string]Volume {
	volumes := make(map[string]Volume, len(instance.Storage))
	for _, wanted := range instance.Storage {
		volume := Volume{}
		fields := map[string]property.Value{
			"size": wanted.Size, "storageClassName": wanted.StorageClassName, "accessModes": wanted.AccessModes, "dataSource": wanted.DataSource,
			"labels": wanted.Labels, "annotations": wanted.Annotations, "volumeMode": wanted.VolumeMode, "selector": wanted.Selector,
		}
		maps.DeleteFunc(fields, func(_ string, value property.Value) bool { return value.IsNull() })
		unknown, err := settings.Decode(property.New(fields), &volume)
		contract.AssertNoErrorf(err, "settings has checked the shape of storage")
		if len(unknown) > 0 {
			volume = Volume{}
		}
		slices.Sort(volume.AccessModes)
		volumes[wanted.Name] = volume
	}
	return volumes
}

// Has says whether a StatefulSet is that of a present or a removed instance.
func (r Record) Has(statefulSet string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.all())), func(instance Instance) bool { return instance.StatefulSet == statefulSet })
}

// all returns the present and the removed instances.
func (r Record) all() map[string]Instance {
	all := map[string]Instance{}
	maps.Copy(all, r.Removed)
	maps.Copy(all, r.Instances)
	return all
}
