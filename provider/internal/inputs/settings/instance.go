package settings

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// layer is the node settings as written in one place: on the network, or on an instance.
type layer struct {
	template, image input
	spread          spreadFlags
	storage, files  map[string]input
	lifecycle       map[string]input
}

func readLayer(in input, inherited spreadFlags) layer {
	return layer{
		template:  as[corev1.PodTemplateSpec](in.field("template")),
		image:     as[string](in.field("image")),
		spread:    readSpread(in, inherited),
		storage:   readStorage(in.field("storage")),
		files:     readFiles(in.field("files")),
		lifecycle: readLifecycle(in.field("lifecycle")),
	}
}

// readNodeSettings merges each instance's entry over the network's node settings, and checks the result.
func readNodeSettings(in input, network *Network, entries []input) {
	shared := readLayer(in, spreadFlags{})
	if shared.template.IsNull() {
		shared.template.required("give the pod template, with at least one container")
		shared.template.Value = tree.Unknown
	}
	if len(entries) == 0 {
		// The instances are at fault, but the shared settings can still be checked in the same run.
		inherit(&Instance{}, *network, shared, layer{spread: shared.spread}, map[string]bool{})
		return
	}

	mounted, claims := map[string]bool{}, map[string]string{}
	layers := []layer{shared}
	for i, entry := range entries {
		own := readLayer(entry, shared.spread)
		inherit(&network.Instances[i], *network, shared, own, mounted)
		checkClaimNames(entry, network.Instances[i], claims)
		layers = append(layers, own)
	}
	for _, layer := range layers {
		warnOfUnmounted(layer.storage, mounted, "its claims would hold nothing")
		warnOfUnmounted(layer.files, mounted, "it is not created")
	}
}

// inherit fills in an instance's node settings, and notes the paths of the volumes that it mounts.
func inherit(instance *Instance, network Network, shared, own layer, mounted map[string]bool) {
	base := withImage(shared.template.Value, shared.image.Value)
	instance.Template = withImage(templateRule.merge(base, own.template.Value), own.image.Value)
	instance.Spread = own.spread.strengths()
	warnOfDroppedPlacement(shared.template, own.template)

	template := input{Value: instance.Template, scope: &scope{
		report:   shared.template.report,
		instance: instance.Name,
		written:  func(path property.Path) property.Path { return writtenAt(path, shared, own) },
	}}
	pod := podContext{
		workload: "StatefulSet",
		replicas: instance.Replicas,
		spread:   instance.Spread,
		labels:   network.Keys.InstanceSelector(network.Name, instance.Name),
		peers:    network.Selector(),
		volumes:  map[string]string{},
	}
	mounts := mountsOf(template)
	for _, entry := range volumeEntries(shared.storage, own.storage, instance.Name) {
		entry.register(pod.volumes, "storage", mounts, mounted)
		checkVolumeMode(entry, template)
		for _, source := range entry.sources() {
			checkReserved(source.field("labels"), pod.labels)
		}
		instance.Storage = append(instance.Storage, mergeStorage(entry))
	}
	for _, entry := range volumeEntries(shared.files, own.files, instance.Name) {
		entry.register(pod.volumes, "files", mounts, mounted)
		if files := mergeFiles(entry); mounts(entry.name) {
			instance.Files = append(instance.Files, files)
		}
	}
	checkPod(template, pod)
	instance.Lifecycle = mergeLifecycle(shared.lifecycle, own.lifecycle, template, network)
}

// withImage applies the image shorthand to the first container.
func withImage(template, image property.Value) property.Value {
	containers := tree.Get(template, "spec", "containers")
	if image.IsNull() || len(tree.Items(containers)) == 0 {
		return template
	}
	return tree.Edit(template, func(list property.Value) property.Value {
		items := list.AsArray().AsSlice()
		items[0] = tree.Set(items[0], image, "image")
		return property.WithGoValue(list, items)
	}, "spec", "containers")
}

// spreadFlags holds the four spread inputs, which are inherited one by one.
type spreadFlags struct{ hosts, hostsRequired, zones, zonesRequired bool }

func readSpread(in input, inherited spreadFlags) spreadFlags {
	return spreadFlags{
		hosts:         in.field("spreadHosts").flag(inherited.hosts),
		hostsRequired: in.field("spreadHostsRequired").flag(inherited.hostsRequired),
		zones:         in.field("spreadZones").flag(inherited.zones),
		zonesRequired: in.field("spreadZonesRequired").flag(inherited.zonesRequired),
	}
}

func (f spreadFlags) strengths() Spread {
	return Spread{Hosts: strength(f.hosts, f.hostsRequired), Zones: strength(f.zones, f.zonesRequired)}
}

func strength(preferred, required bool) Strength {
	switch {
	case required:
		return Required
	case preferred:
		return Preferred
	}
	return Off
}
