package settings

import (
	"strings"
	"unicode"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// leastUnitless is the smallest size that can be meant as a number of bytes.
const leastUnitless = 1 << 20

var storageInputs = []string{"size", "storageClassName", "accessModes", "dataSource", "labels", "annotations", "volumeMode", "selector"}

func readStorage(in input) map[string]input {
	volumes := map[string]input{}
	for name, entry := range in.named(storageInputs) {
		class := as[string](entry.field("storageClassName"))
		class.optional().valid("storage class name", validation.IsDNS1123Subdomain)
		labels, annotations := as[map[string]string](entry.field("labels")), as[map[string]string](entry.field("annotations"))
		checkLabels(labels)
		checkAnnotations(annotations)
		mode, selector := as[string](entry.field("volumeMode")), as[metav1.LabelSelector](entry.field("selector"))
		mode.oneOf(string(corev1.PersistentVolumeFilesystem), string(corev1.PersistentVolumeBlock))
		checkLabelSelector(selector)
		volumes[name] = entry.with(tree.Map(tree.Fields{
			"size":             readSize(entry.field("size")),
			"storageClassName": class.Value,
			"accessModes":      readAccessModes(entry.field("accessModes")),
			"dataSource":       readDataSource(entry.field("dataSource")),
			"labels":           labels.Value,
			"annotations":      annotations.Value,
			"volumeMode":       mode.Value,
			"selector":         selector.Value,
		}))
	}
	return volumes
}

// readSize respells a size as the API server will, or a refresh would show a change that replaces the StatefulSet.
func readSize(in input) property.Value {
	if in.IsNumber() {
		in.fail("must be text with a unit, such as 10Gi, not %s", in)
		return tree.Unknown
	}
	if in = as[string](in); !in.IsString() || !checkQuantity(in) {
		return in.Value
	}
	size, _ := in.quantity()
	// To Kubernetes, 500m is half a byte.
	switch {
	case size.CmpInt64(1) < 0 || strings.HasSuffix(in.text(), "m"):
		in.fail("%s is too small for a volume: write a size such as 500Mi or 10Gi", in)
	case size.CmpInt64(leastUnitless) < 0 && !strings.ContainsFunc(in.text(), unicode.IsLetter):
		meant := strings.TrimPrefix(in.text(), "+")
		if in.Secret() {
			meant = "10"
		}
		in.fail("%s has no unit, and so counts bytes: write %sGi, or another unit such as Mi", in, meant)
	}
	size.RoundUp(resource.Milli)
	return property.WithGoValue(in.Value, size.String())
}

func readAccessModes(in input) property.Value {
	in = as[[]string](in)
	if !in.IsNull() {
		in.required("list a mode, or leave it unset for ReadWriteOnce")
	}
	for _, mode := range in.items() {
		mode.oneOf("ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany", "ReadOnlyMany")
		if mode.text() == "ReadWriteOncePod" && in.AsArray().Len() > 1 {
			in.fail("has a mode that must stand alone: remove ReadWriteOncePod, or the others")
		}
	}
	return in.Value
}

func readDataSource(in input) property.Value {
	if in = as[corev1.TypedLocalObjectReference](in); !in.IsMap() {
		return in.Value
	}
	in.field("name").required("name the snapshot or claim to start from")
	kind := in.field("kind").required("VolumeSnapshot or PersistentVolumeClaim")
	if kind.IsString() && kind.text() != "PersistentVolumeClaim" {
		in.field("apiGroup").required("for a VolumeSnapshot it is snapshot.storage.k8s.io")
	}
	return in.Value
}

func mergeStorage(entry volumeEntry) Volume {
	volume := Volume{
		Name:             entry.name,
		Path:             entry.written().where(),
		Size:             entry.field("size").Value,
		StorageClassName: entry.field("storageClassName").Value,
		AccessModes:      entry.field("accessModes").Value,
		DataSource:       entry.field("dataSource").Value,
		Labels:           entry.merged("labels"),
		Annotations:      entry.merged("annotations"),
		VolumeMode:       entry.field("volumeMode").Value,
		Selector:         entry.field("selector").Value,
	}
	if volume.Size.IsNull() {
		entry.field("size").required("write a size such as 10Gi")
	}
	if volume.AccessModes.IsNull() {
		volume.AccessModes = tree.List(property.New(string(corev1.ReadWriteOnce)))
	}
	return volume
}

// checkVolumeMode looks for a mode that does not suit the containers. The API server admits such a pod, and it never starts.
func checkVolumeMode(entry volumeEntry, template input) {
	switch mode := entry.field("volumeMode"); {
	case mode.text() == string(corev1.PersistentVolumeBlock):
		if names, _ := volumesIn(template, "volumeMounts"); names[entry.name] {
			mode.fail("gives a raw device, which a container has in volumeMounts: move it to volumeDevices, or remove the mode")
		}
	case !mode.IsComputed():
		// A transform may set the mode, so an unset one is not refused.
		if names, _ := volumesIn(template, "volumeDevices"); names[entry.name] && mode.IsNull() {
			entry.written().warn("a container has this volume in volumeDevices, and cannot start on a file system: set volumeMode to Block")
		} else if names[entry.name] {
			mode.fail("gives a file system, which a container has in volumeDevices: move it to volumeMounts, or use Block")
		}
	}
}

// checkClaimNames refuses volumes whose claims would be another instance's: a-b of set c, and a of set b-c.
func checkClaimNames(entry input, instance Instance, owners map[string]string) {
	for _, volume := range instance.Storage {
		prefix := volume.Name + "-" + instance.StatefulSet
		if owner := owners[prefix]; owner != "" && instance.StatefulSet != "" {
			entry.fail("would share the claims %s-N with instance %s: rename a volume or an instance", prefix, owner)
		}
		owners[prefix] = instance.Name
	}
}
