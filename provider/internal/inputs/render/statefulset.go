package render

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

func statefulSet(network settings.Network, instance settings.Instance, fileVolumes []property.Value) Object {
	selector := network.Keys.InstanceSelector(network.Name, instance.Name)
	template := podTemplate(instance.Template, selector, network.Selector(), instance.Spread)
	for _, volume := range fileVolumes {
		template = tree.Append(template, volume, "spec", "volumes")
	}
	meta := networkMetadata(network, instance.StatefulSet).labelled(selector).annotated(naming.DigestAnnotation, digestOf(template))
	if !instance.Lifecycle.IsNull() {
		meta = meta.annotated(lifecycle.Annotation, asJSON(instance.Lifecycle))
	}
	if details := ClaimDetails(instance); !details.IsNull() {
		meta = meta.annotated(naming.DetailsAnnotation, details)
	}
	spec := tree.Fields{
		"replicas":    tree.Int(instance.Replicas),
		"serviceName": property.New(network.HeadlessService()),
		"selector":    labelSelector(selector),
		// Nodes that need a quorum are not Ready until their peers exist.
		"podManagementPolicy":  property.New(string(appsv1.ParallelPodManagement)),
		"template":             template,
		"volumeClaimTemplates": claimTemplates(instance.Storage),
	}

	strategy := appsv1.RollingUpdateStatefulSetStrategyType
	if network.Guarded() {
		// The rollout restarts the nodes and waits for them; neither the controller nor the provider may.
		strategy, meta = appsv1.OnDeleteStatefulSetStrategyType, meta.skippingAwait()
	} else if network.MinReadySeconds > 0 {
		spec["minReadySeconds"] = tree.Int(network.MinReadySeconds)
	}
	spec["updateStrategy"] = tree.Strings(map[string]string{"type": string(strategy)})

	object := newObject("apps/v1", "StatefulSet", meta, tree.Fields{"spec": tree.Map(spec)})
	object.Instance = instance.Name
	return object
}

func claimTemplates(storage []settings.Volume) property.Value {
	var claims []property.Value
	for _, volume := range storage {
		claims = append(claims, tree.Map(tree.Fields{
			"metadata": tree.Map(tree.Fields{"name": property.New(volume.Name), "labels": volume.Labels, "annotations": volume.Annotations}),
			"spec": tree.Map(tree.Fields{
				"accessModes":      volume.AccessModes,
				"storageClassName": volume.StorageClassName,
				"dataSource":       volume.DataSource,
				"volumeMode":       volume.VolumeMode,
				"selector":         volume.Selector,
				"resources":        tree.Set(property.Value{}, volume.Size, "requests", "storage"),
			}),
		}))
	}
	return property.New(claims)
}

// asJSON is unknown or secret if any part of the value is.
func asJSON(value property.Value) property.Value {
	if value.HasComputed() {
		return tree.Unknown
	}
	text, _ := json.Marshal(tree.Plain(value)) // settings lets through only what JSON can hold.
	return property.New(string(text)).WithSecret(value.HasSecrets())
}

// WithReplicas returns a StatefulSet with another count.
func WithReplicas(set Object, replicas int) Object {
	set.Body = tree.Set(property.New(set.Body), tree.Int(replicas), "spec", "replicas").AsMap()
	return set
}
