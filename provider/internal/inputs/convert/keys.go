package convert

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// chooseKeys leaves role, network and instance to a source that has a use of its own for one of them.
func (c *conversion) chooseKeys() {
	switch {
	case slices.ContainsFunc(c.sets, func(s *set) bool { return naming.KeysOf(s.podLabels()) == naming.Prefixed }):
		c.keys = naming.Prefixed
		if !c.areLabelledAsANetwork(c.keys) {
			c.faults.add(subject{setKind, listed(each(c.sets, func(s *set) string { return s.name }))}, "the labels %s are not those of one network: convert each network by itself", listed(c.keys.All()))
		}
	case c.hasOwnUseOfPlainKeys():
		c.keys = naming.Prefixed
		c.notes.add(subject{"prefixLabels", ""}, "is true, since these objects have their own use for the label role, network or instance")
	default:
		return
	}
	c.inputs = tree.Set(c.inputs, property.New(true), "prefixLabels")
}

// hasOwnUseOfPlainKeys is true if any labels or selector of the source have a value under one of those keys that a network would not give it.
func (c *conversion) hasOwnUseOfPlainKeys() bool {
	var all []map[string]string
	for _, s := range c.sets {
		all = append(all, s.podLabels(), s.typed.Labels)
		for _, claim := range s.typed.Spec.VolumeClaimTemplates {
			all = append(all, claim.Labels)
		}
	}
	for _, service := range c.services {
		if len(c.setsBehind(service.typed.Spec.Selector)) > 0 {
			all = append(all, service.typed.Labels, service.typed.Spec.Selector)
		}
	}
	given := sets.New([2]string{naming.Plain.Role(), naming.NodeRole})
	if c.areLabelledAsANetwork(naming.Plain) {
		for _, s := range c.sets {
			for _, key := range naming.Plain.All() {
				given.Insert([2]string{key, s.podLabels()[key]})
			}
		}
	}
	for _, entries := range all {
		for _, key := range naming.Plain.All() {
			if value, has := entries[key]; has && !given.Has([2]string{key, value}) {
				return true
			}
		}
	}
	// The network would take another workload's pods for its nodes.
	_, taken := c.foreignOwner(labels.SelectorFromSet(naming.Plain.Selector(c.networkName())))
	return taken
}

// areLabelledAsANetwork says whether all the pods are nodes of one network by their labels, and no two sets of one instance.
func (c *conversion) areLabelledAsANetwork(keys naming.Keys) bool {
	network, instances := c.sets[0].podLabels()[keys.Network()], sets.New[string]()
	return fitsNetwork(network) && every(c.sets, func(s *set) bool {
		instance, named := s.podLabels()[keys.Instance()]
		if named && (instances.Has(instance) || len(validation.IsDNS1123Label(instance)) > 0) {
			return false
		}
		instances.Insert(instance)
		return labels.SelectorFromSet(keys.Selector(network)).Matches(s.podLabels())
	})
}
