package convert

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// The lists to which the spread inputs add.
var (
	hostTerms = map[settings.Strength][]string{
		settings.Required:  {"spec", "affinity", "podAntiAffinity", settings.RequiredTerms},
		settings.Preferred: {"spec", "affinity", "podAntiAffinity", settings.PreferredTerms},
	}
	zoneConstraints = []string{"spec", "topologySpreadConstraints"}
)

// carrySpread replaces the terms that say what a spread input does. The others stay in the template.
func (c *conversion) carrySpread(s *set, identity map[string]string) {
	c.noteTermsOnOurLabels(s)
	take := func(input string, path []string, selectorOf func(property.Value) property.Value) bool {
		for i, item := range slices.Backward(tree.Items(tree.Get(s.template, path...))) {
			if c.selectsTheNetwork(s, selectorOf(item), identity, input) {
				s.template, s.settings = withoutItem(s.template, i, path...), tree.Set(s.settings, property.New(true), input)
				return true
			}
		}
		return false
	}
	switch {
	case take("spreadHostsRequired", hostTerms[settings.Required], c.hostSelector):
		s.spread.Hosts = settings.Required
	case take("spreadHosts", hostTerms[settings.Preferred], c.preferredHostSelector):
		s.spread.Hosts = settings.Preferred
	}
	switch {
	case take("spreadZonesRequired", zoneConstraints, zoneSelector(settings.Required)):
		s.spread.Zones = settings.Required
	case take("spreadZones", zoneConstraints, zoneSelector(settings.Preferred)):
		s.spread.Zones = settings.Preferred
	}
}

// selectorIf returns a term's labelSelector if the rest of the term is as given.
func selectorIf(term property.Value, rest tree.Fields) property.Value {
	if !without(term, "labelSelector").Equals(tree.Map(rest)) {
		return property.Value{}
	}
	return tree.Get(term, "labelSelector")
}

func (c *conversion) hostSelector(term property.Value) property.Value {
	if tree.Get(term, "namespaces").Equals(tree.List(property.New(c.namespace))) {
		term = without(term, "namespaces")
	}
	return selectorIf(term, tree.Fields{"topologyKey": property.New(corev1.LabelHostname)})
}

func (c *conversion) preferredHostSelector(weighted property.Value) property.Value {
	if !without(weighted, "podAffinityTerm").Equals(tree.Map(tree.Fields{"weight": tree.Int(100)})) {
		return property.Value{}
	}
	return c.hostSelector(tree.Get(weighted, "podAffinityTerm"))
}

func zoneSelector(strength settings.Strength) func(property.Value) property.Value {
	return func(constraint property.Value) property.Value {
		return selectorIf(constraint, tree.Fields{
			"maxSkew":           tree.Int(1),
			"topologyKey":       property.New(corev1.LabelTopologyZone),
			"whenUnsatisfiable": property.New(strength.WhenUnsatisfiable()),
			"nodeTaintsPolicy":  property.New(string(corev1.NodeInclusionPolicyHonor)),
		})
	}
}

// selectsTheNetwork says whether a label selector means all of the sets' pods and no others.
func (c *conversion) selectsTheNetwork(s *set, written property.Value, identity map[string]string, input string) bool {
	var typed *metav1.LabelSelector
	if _, err := settings.Decode(written, &typed); err != nil || typed == nil || !without(written, "matchLabels", "matchExpressions").IsNull() {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(typed)
	if err != nil || !c.matchesAll(selector) {
		return false
	}
	if _, shared := c.foreignOwner(selector); shared {
		return false
	}
	requirements, _ := selector.Requirements()
	switch {
	case labels.SelectorFromSet(c.keys.Selector(c.network)).String() == selector.String():
		return true
	case !every(requirements, c.namesOnlyOurValues):
		return false
	case !mayReachOthers(selector, identity):
		return true
	// By Kubernetes' convention these two name one installation, though it may have other components.
	case !mayReachOthers(selector, map[string]string{"app.kubernetes.io/name": "", "app.kubernetes.io/instance": ""}):
		c.warnings.add(s.subject, "the term on %s becomes %s, which counts only this network's pods: put it back if others have those labels", selector, input)
		return true
	}
	return false
}

func (c *conversion) namesOnlyOurValues(requirement labels.Requirement) bool {
	operator := requirement.Operator()
	return (operator == selection.In || operator == selection.Equals) && every(requirement.ValuesUnsorted(), func(value string) bool {
		return slices.ContainsFunc(c.sets, func(s *set) bool { return s.podLabels()[requirement.Key()] == value })
	})
}

// noteTermsOnOurLabels names the terms that the labels of a network turn on or off for the set's own pods.
func (c *conversion) noteTermsOnOurLabels(s *set) {
	spec := s.typed.Spec.Template.Spec
	selectors := each(spec.TopologySpreadConstraints, func(t corev1.TopologySpreadConstraint) *metav1.LabelSelector { return t.LabelSelector })
	for _, term := range placement.PodTerms(spec.Affinity) {
		selectors = append(selectors, term.LabelSelector)
	}
	labelled := labels.Merge(s.podLabels(), c.keys.InstanceSelector(c.network, s.instance))
	for _, typed := range selectors {
		if selector, err := metav1.LabelSelectorAsSelector(typed); err == nil && selector.Matches(s.podLabels()) != selector.Matches(labelled) {
			c.warnings.add(s.subject, "the term on %s selects other pods once they have a network's labels: check that it still says what you mean", selector)
		}
	}
}
