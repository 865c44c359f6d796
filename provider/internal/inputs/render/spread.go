package render

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

const hostTermWeight = 100

// podTemplate adds the component's labels to the user's template, and the terms that keep it from its peers.
func podTemplate(template property.Value, labels, peers map[string]string, spread settings.Spread) property.Value {
	template = tree.Edit(template, func(own property.Value) property.Value {
		return tree.Overlay(tree.Strings(labels), own)
	}, "metadata", "labels")
	return spreadZones(spreadHosts(template, spread.Hosts, peers), spread.Zones, peers)
}

// spreadHosts appends the host term to the user's own anti-affinity terms.
func spreadHosts(template property.Value, strength settings.Strength, peers map[string]string) property.Value {
	term := tree.Map(tree.Fields{
		"topologyKey":   property.New(corev1.LabelHostname),
		"labelSelector": labelSelector(peers),
	})
	switch strength {
	case settings.Required:
		return tree.Append(template, term, "spec", "affinity", "podAntiAffinity", settings.RequiredTerms)
	case settings.Preferred:
		weighted := tree.Map(tree.Fields{"weight": tree.Int(hostTermWeight), "podAffinityTerm": term})
		return tree.Append(template, weighted, "spec", "affinity", "podAntiAffinity", settings.PreferredTerms)
	}
	return template
}

// spreadZones appends the zone constraint to the user's own.
func spreadZones(template property.Value, strength settings.Strength, peers map[string]string) property.Value {
	if strength == settings.Off {
		return template
	}
	return tree.Append(template, tree.Map(tree.Fields{
		"maxSkew":           tree.Int(1),
		"topologyKey":       property.New(corev1.LabelTopologyZone),
		"whenUnsatisfiable": property.New(strength.WhenUnsatisfiable()),
		// A zone whose hosts the pods cannot tolerate must not count as an empty one.
		"nodeTaintsPolicy": property.New(string(corev1.NodeInclusionPolicyHonor)),
		"labelSelector":    labelSelector(peers),
	}), "spec", "topologySpreadConstraints")
}

func labelSelector(labels map[string]string) property.Value {
	return tree.Map(tree.Fields{"matchLabels": tree.Strings(labels)})
}
