package render

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

const waitForAnnotation = "pulumi.com/waitFor"

// headlessService gives each node its address, also before it is Ready, so that peers can form a quorum.
func headlessService(network settings.Network) Object {
	meta := networkMetadata(network, network.HeadlessService())
	meta.labels = tree.Overlay(meta.labels, network.Headless.Labels)
	meta.annotations = tree.Overlay(meta.annotations, network.Headless.Annotations)
	return service(meta, tree.Map(tree.Fields{
		"ports":                    network.Headless.Ports,
		"clusterIP":                property.New(corev1.ClusterIPNone),
		"publishNotReadyAddresses": property.New(true),
		"selector":                 tree.Strings(network.Selector()),
	}))
}

func clientServices(network settings.Network) []Object {
	var objects []Object
	for _, entry := range network.Services {
		for _, target := range network.Targets(entry) {
			selector := network.Selector()
			if target.Instance != "" {
				selector[network.Keys.Instance()] = target.Instance
			}
			meta := networkMetadata(network, target.Name).labelled(selector)
			meta.labels = tree.Overlay(meta.labels, entry.Labels)
			meta.annotations = tree.Overlay(meta.annotations, entry.Annotations)
			if target.Node != "" {
				selector[appsv1.StatefulSetPodNameLabel] = target.Node
			}
			objects = append(objects, service(meta, tree.Edit(entry.Spec, func(own property.Value) property.Value {
				return tree.Overlay(own, tree.Strings(selector))
			}, "selector")))
		}
	}
	return objects
}

// service is not awaited unless the user says how: the provider would wait for a ready endpoint, which may never come.
func service(meta metadata, spec property.Value) Object {
	if tree.Get(meta.annotations, waitForAnnotation).IsNull() && tree.Get(meta.annotations, naming.SkipAwaitAnnotation).IsNull() {
		meta = meta.skippingAwait()
	}
	return newObject("v1", "Service", meta, tree.Fields{"spec": spec})
}
