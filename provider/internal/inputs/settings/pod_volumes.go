package settings

import (
	"maps"
	"slices"
	"strings"
)

// volumeSet is the names that a container may mount.
type volumeSet struct {
	names map[string]bool
	// open says that some names are unknown, and secret that some may not be suggested.
	open, secret bool
}

// The field that each common volume source cannot do without.
var volumeSourceKeys = map[string]string{
	"configMap": "name", "secret": "secretName", "persistentVolumeClaim": "claimName", "hostPath": "path",
	"csi": "driver", "nfs": "server", "ephemeral": "volumeClaimTemplate",
}

func checkVolumes(volumes input, added map[string]string) volumeSet {
	set := volumeSet{names: map[string]bool{}, open: volumes.IsComputed()}
	for _, volume := range volumes.items() {
		name := volume.field("name").required("containers mount a volume by its name")
		name.valid("volume name", dnsLabel)
		name.unique(set.names, "give each volume its own name")
		set.open = set.open || name.IsComputed()
		set.secret = set.secret || name.Secret()
		switch added[name.text()] {
		case "storage":
			name.warn("%s is also a volume in storage, whose claim takes its place, as in any StatefulSet: remove it from the template", name)
			continue // Kubernetes does not look at its source either.
		case "files":
			name.fail("%s is also a volume in files, which adds it to the pod: remove one of them", name)
		}
		checkVolumeSource(volume)
	}
	for name := range added {
		set.names[name] = true
	}
	return set
}

func checkVolumeSource(volume input) {
	var sources []string
	for kind, source := range volume.fields() {
		if kind == "name" || !source.IsMap() {
			continue
		}
		sources = append(sources, kind)
		if key := volumeSourceKeys[kind]; key != "" {
			source.field(key).required("say what the volume holds")
		}
		checkFileMode(source.field("defaultMode"))
		for _, item := range source.field("items").items() {
			checkRelativePath(item.field("path").required("give the file's name in the volume"))
			checkFileMode(item.field("mode"))
		}
	}
	if len(sources) > 1 {
		volume.fail("has the sources %s: keep one", strings.Join(sources, " and "))
	}
}

func checkMounts(container input, volumes volumeSet) {
	paths := map[string]bool{}
	for _, mount := range container.field("volumeMounts").items() {
		checkVolumeReference(mount.field("name"), volumes)
		mount.field("mountPath").required("say where the volume goes").unique(paths, "mount each volume at its own path")
		checkRelativePath(mount.field("subPath"))
		checkRelativePath(mount.field("subPathExpr"))
		if mount.field("subPath").filled() && mount.field("subPathExpr").filled() {
			mount.fail("has both subPath and subPathExpr: keep one")
		}
		propagation, privileged := mount.field("mountPropagation"), container.field("securityContext", "privileged")
		propagation.oneOf("None", "HostToContainer", "Bidirectional")
		if propagation.text() == "Bidirectional" && !privileged.isTrue() && !privileged.IsComputed() {
			propagation.fail("needs a privileged container: use HostToContainer, or set securityContext.privileged")
		}
	}
	for _, device := range container.field("volumeDevices").items() {
		checkVolumeReference(device.field("name"), volumes)
		device.field("devicePath").required("say where the device goes").unique(paths, "give each device its own path")
	}
}

func checkVolumeReference(name input, volumes volumeSet) {
	name = name.required("name a volume")
	if name.IsString() && !volumes.open && !volumes.names[name.text()] {
		near := ""
		if !volumes.secret {
			near = name.suggestion(slices.Sorted(maps.Keys(volumes.names)))
		}
		name.fail("%s is not a volume: add it to the template's volumes, or to a NodeNetwork's storage or files%s", name, near)
	}
}

func checkRelativePath(path input) {
	if strings.HasPrefix(path.text(), "/") || slices.Contains(strings.Split(path.text(), "/"), "..") {
		path.fail("%s leaves the volume: use a relative path without '..'", path)
	}
}
