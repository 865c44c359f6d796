// Package render turns settings into Kubernetes objects. It is pure.
//
// A running node restarts when its pod template changes, and a StatefulSet is replaced when an immutable field
// does. So for the same settings, neither may ever differ from one release to the next.
package render

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Object is one Kubernetes object.
type Object struct {
	APIVersion, Kind string
	// Name is metadata.name, or a unique stand-in while that is unknown.
	Name string
	// Instance is set on StatefulSets.
	Instance string
	// Body is the whole object. It has no dependencies.
	Body property.Map
}

// Objects is everything that a NodeNetwork comes to.
type Objects struct {
	Files    []Object
	Headless Object
	Services []Object
	// StatefulSets are in the order of the network's instances.
	StatefulSets []Object
	// Budget is nil when the network wants none.
	Budget *Object
}

// All lists the objects, each after those that it refers to.
func (o Objects) All() (all []Object) {
	for _, object := range o.Each() {
		all = append(all, *object)
	}
	return all
}

// Each points to every object, each after those that it refers to, for a caller that may change them.
func (o *Objects) Each() []*Object {
	each := slices.Concat(Each(o.Files), []*Object{&o.Headless}, Each(o.Services), Each(o.StatefulSets))
	if o.Budget != nil {
		each = append(each, o.Budget)
	}
	return each
}

// Each points to the objects of a list.
func Each(objects []Object) []*Object {
	each := make([]*Object, len(objects))
	for i := range objects {
		each[i] = &objects[i]
	}
	return each
}

// Network renders a NodeNetwork.
func Network(network settings.Network) Objects {
	objects := Objects{Headless: headlessService(network), Services: clientServices(network)}
	files := newFileObjects(network)
	for _, instance := range network.Instances {
		objects.StatefulSets = append(objects.StatefulSets, statefulSet(network, instance, files.volumes(instance)))
	}
	objects.Files = files.objects
	if network.DisruptionBudget {
		objects.Budget = new(Budget(network, network.NodeCount()))
	}
	return objects
}

// metadata is an object's own metadata.
type metadata struct {
	name                           string
	namespace, labels, annotations property.Value
}

func networkMetadata(network settings.Network, name string) metadata {
	return metadata{name: name, namespace: network.Namespace, labels: network.Labels, annotations: network.Annotations}.
		labelled(network.Selector())
}

func (m metadata) labelled(labels map[string]string) metadata {
	m.labels = tree.Overlay(m.labels, tree.Strings(labels))
	return m
}

func (m metadata) annotated(key string, value property.Value) metadata {
	m.annotations = tree.Set(m.annotations, value, key)
	return m
}

func (m metadata) skippingAwait() metadata {
	return m.annotated(naming.SkipAwaitAnnotation, property.New("true"))
}

func newObject(apiVersion, kind string, meta metadata, content tree.Fields) Object {
	content["apiVersion"] = property.New(apiVersion)
	content["kind"] = property.New(kind)
	content["metadata"] = tree.Map(tree.Fields{
		"name":        property.New(meta.name),
		"namespace":   meta.namespace,
		"labels":      meta.labels,
		"annotations": tree.UnlessEmpty(meta.annotations),
	})
	return Object{APIVersion: apiVersion, Kind: kind, Name: meta.name, Body: tree.Map(content).AsMap()}
}
