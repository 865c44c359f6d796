// Package specs turns settings into the plain values that the engine goes by.
package specs

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/contract"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// SpecOf returns the Spec of a network whose namespace is set. What a preview does not know is left out.
// It takes every instance's storage for edited, since only the Guard knows better.
func SpecOf(wanted settings.Network) network.Spec {
	spec := network.Spec{Network: wanted.Name, Namespace: tree.Text(wanted.Namespace), Headless: wanted.Headless.Name, Keys: wanted.Keys, Policy: wanted.Policy}
	reordered := spec.ByZone || slices.ContainsFunc(wanted.Instances, func(instance settings.Instance) bool { return !instance.Lifecycle.IsNull() })
	for _, instance := range wanted.Instances {
		set := network.Set{Name: instance.StatefulSet, Replicas: instance.Replicas, Sizes: map[string]resource.Quantity{}, Turn: network.Turn{Held: instance.Held}}
		if containers := tree.Items(tree.Get(instance.Template, "spec", "containers")); len(containers) > 0 {
			set.Container = tree.Text(tree.Get(containers[0], "name"))
		}
		if set.Rank = instance.Place; reordered {
			set.Place = instance.Place
		}
		for _, volume := range instance.Storage {
			if volume.Size.IsString() {
				set.Sizes[volume.Name] = resource.MustParse(volume.Size.AsString()) // settings has checked it.
			}
		}
		spec.Sets = append(spec.Sets, set)
		storage := network.SetStorage{Volumes: VolumesOf(instance), Details: tree.Text(render.ClaimDetails(instance)), Edited: true}
		spec.Storage.Sets = append(spec.Storage.Sets, storage)
	}
	for _, replacement := range wanted.Replacements {
		spec.Storage.Replace = append(spec.Storage.Replace, replacement.Entry)
	}
	return spec
}

// RecordOf returns the record of a network whose namespace is set.
func RecordOf(wanted settings.Network) guard.Record {
	record := guard.Record{Network: wanted.Name, Namespace: tree.Text(wanted.Namespace), Headless: wanted.Headless.Name, Keys: wanted.Keys, Instances: map[string]guard.Instance{}}
	for _, instance := range wanted.Instances {
		record.Instances[instance.Name] = guard.Instance{StatefulSet: instance.StatefulSet, Volumes: VolumesOf(instance)}
	}
	return record
}

// VolumesOf returns an instance's storage by name.
func VolumesOf(instance settings.Instance) map[string]network.Volume {
	volumes := make(map[string]network.Volume, len(instance.Storage))
	for _, entry := range instance.Storage {
		volume := network.Volume{}
		fields := map[string]property.Value{
			"size": entry.Size, "storageClassName": entry.StorageClassName, "accessModes": entry.AccessModes, "dataSource": entry.DataSource,
			"labels": entry.Labels, "annotations": entry.Annotations, "volumeMode": entry.VolumeMode, "selector": entry.Selector,
		}
		maps.DeleteFunc(fields, func(_ string, value property.Value) bool { return value.IsNull() })
		unknown, err := settings.Decode(property.New(fields), &volume)
		contract.AssertNoErrorf(err, "settings has checked the shape of storage")
		if len(unknown) > 0 {
			volume = network.Volume{}
		}
		slices.Sort(volume.AccessModes)
		volumes[entry.Name] = volume
	}
	return volumes
}

// ProgramOf takes a network and its rendered objects.
func ProgramOf(wanted settings.Network, objects render.Objects) (program update.Program, err error) {
	if program.Edit, err = EditOf(wanted, objects.StatefulSets); err != nil {
		return program, err
	}
	if program.Services, err = servicesOf(objects.Services); err != nil {
		return program, err
	}
	if program.Record = RecordOf(wanted); program.Spec.Guarded() {
		program.Record.Reach = &guard.Reach{Replicas: map[string]int{}, Replace: program.Spec.Storage.Replace}
		for _, set := range program.Spec.Sets {
			program.Record.Reach.Replicas[set.Name] = set.Replicas
		}
	}
	for _, object := range objects.Each() {
		if object != &objects.Headless {
			program.Objects = append(program.Objects, drift.Ref{Kind: object.Kind, Name: object.Name})
		}
	}
	program.Successors, err = SuccessorsOf(wanted, objects)
	return program, err
}
