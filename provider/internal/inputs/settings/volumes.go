package settings

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// volumeEntry is one name in storage or files as an instance sees it. One of its two sources may be null.
type volumeEntry struct {
	name        string
	shared, own input
}

func volumeEntries(shared, own map[string]input, instance string) []volumeEntry {
	var entries []volumeEntry
	for _, name := range sets.List(sets.KeySet(shared).Union(sets.KeySet(own))) {
		entry := volumeEntry{name, shared[name], own[name]}
		if !entry.shared.IsNull() {
			entry.shared.scope = &scope{report: entry.shared.report, instance: instance}
		}
		entries = append(entries, entry)
	}
	return entries
}

func (e volumeEntry) sources() []input {
	return slices.DeleteFunc([]input{e.shared, e.own}, input.IsNull)
}

// written is the instance's entry if it has one, or else the network's.
func (e volumeEntry) written() input {
	if e.own.IsNull() {
		return e.shared
	}
	return e.own
}

// field is the instance's value if it has one, or else the network's.
func (e volumeEntry) field(name string) input {
	if own := e.own.field(name); !own.IsNull() || e.shared.IsNull() {
		return own
	}
	return e.shared.field(name)
}

// merged is the instance's map over the network's, and null if that is empty.
func (e volumeEntry) merged(name string) property.Value {
	return tree.UnlessEmpty(tree.Overlay(tree.Get(e.shared.Value, name), tree.Get(e.own.Value, name)))
}

// register takes the entry's name among a pod's volumes, and notes its paths if the pod mounts it.
func (e volumeEntry) register(volumes map[string]string, kind string, mounts func(string) bool, mounted map[string]bool) {
	if other := volumes[e.name]; other != "" {
		e.written().fail("is also the name of a volume in %s: rename one of them", other)
	}
	volumes[e.name] = kind
	for _, source := range e.sources() {
		if mounts(e.name) {
			mounted[source.where()] = true
		}
	}
}

// mountsOf returns a test of whether a template mounts a volume, or may once its unknowns are known.
func mountsOf(template input) func(volume string) bool {
	names, open := volumesIn(template, "volumeMounts", "volumeDevices")
	return func(volume string) bool { return open || names[volume] }
}

// volumesIn returns the volumes that some lists of the containers name, and whether unknowns may hide others.
func volumesIn(template input, lists ...string) (names map[string]bool, open bool) {
	names = map[string]bool{}
	for _, kind := range containerKinds {
		containers := template.field("spec", kind)
		open = open || containers.IsComputed()
		for _, container := range containers.items() {
			for _, list := range lists {
				mounts := container.field(list)
				open = open || mounts.IsComputed()
				for _, mount := range mounts.items() {
					open = open || mount.field("name").IsComputed()
					names[mount.field("name").text()] = true
				}
			}
		}
	}
	return names, open
}

func warnOfUnmounted(entries map[string]input, mounted map[string]bool, consequence string) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entry := entries[name]; !mounted[entry.where()] {
			entry.warn("no container mounts this volume, so %s: add it to a container's volumeMounts", consequence)
		}
	}
}
