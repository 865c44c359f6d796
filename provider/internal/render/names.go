package render

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/tree"
)

// The labels of a node.
const (
	RoleLabel     = settings.RoleLabel
	NetworkLabel  = settings.NetworkLabel
	InstanceLabel = settings.InstanceLabel
)

// DigestAnnotation, on a StatefulSet's own metadata, changes when its pod template does.
const DigestAnnotation = settings.DigestAnnotation

// Selector selects the nodes of a network.
func Selector(network string) map[string]string {
	return map[string]string{RoleLabel: settings.NodeRole, NetworkLabel: network}
}

// InstanceSelector selects the nodes of one instance.
func InstanceSelector(network, instance string) map[string]string {
	selector := Selector(network)
	selector[InstanceLabel] = instance
	return selector
}

// DeploymentSelector selects the pods of a SpreadDeployment.
func DeploymentSelector(name string) map[string]string {
	return map[string]string{settings.DeploymentLabel: name}
}

// NodeName is the name of a StatefulSet's pod.
func NodeName(statefulSet string, ordinal int) string { return settings.NodeName(statefulSet, ordinal) }

// ClaimName is the name of a node's claim on one volume.
func ClaimName(volume, statefulSet string, ordinal int) string {
	return volume + "-" + NodeName(statefulSet, ordinal)
}

func labelSelector(labels map[string]string) property.Value {
	return tree.Map(tree.Fields{"matchLabels": tree.Strings(labels)})
}
