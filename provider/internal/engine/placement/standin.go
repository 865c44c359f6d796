package placement

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// StandInAffinity keeps a pod that has neither the labels nor the claims of one of some nodes to the hosts which that node could have.
// None of its terms selects the node itself, so the node's next pod can join it.
func StandInAffinity(c Cluster, nodes []Node, at int) *corev1.Affinity {
	m := newModel(c, nodes)
	node := m.members[at]
	if node.present != nil {
		m.remove(node.present)
	}
	next := node.next
	hosts := next.requiredHosts()
	avoided := slices.Concat(antiAffinityTerms(next.Pod), m.repellers(next))
	// Such a pod would not count itself in a spread constraint, and so would get one domain too many.
	for i, constraint := range hardSpreads(next.Pod) {
		if constraint.TopologyKey == corev1.LabelHostname {
			avoided = append(avoided, corev1.PodAffinityTerm{TopologyKey: constraint.TopologyKey, LabelSelector: constraint.LabelSelector})
		} else if full := m.fullDomains(filter(next.rules, func(r rule) bool { return r.kind == spreads })[i]); len(full) > 0 {
			hosts = both(hosts, selectorOf(constraint.TopologyKey, corev1.NodeSelectorOpNotIn, full))
		}
	}
	affinity := &corev1.Affinity{
		PodAffinity:     &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: withoutNode(affinityTerms(next.Pod), node.name)},
		PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: withoutNode(avoided, node.name)},
	}
	if hosts != nil {
		affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: hosts}
	}
	return affinity
}

func withoutNode(terms []corev1.PodAffinityTerm, node string) (narrowed []corev1.PodAffinityTerm) {
	for _, term := range terms {
		term = *term.DeepCopy()
		term.MatchLabelKeys, term.MismatchLabelKeys = nil, nil // The selector has the node's values for them already.
		key := appsv1.StatefulSetPodNameLabel
		narrow(term.LabelSelector, []string{key}, metav1.LabelSelectorOpNotIn, map[string]string{key: node})
		narrowed = append(narrowed, term)
	}
	return narrowed
}

// repellers returns a term against each pod whose own term keeps a candidate off a host that its other terms leave.
func (m *model) repellers(next *candidate) (terms []corev1.PodAffinityTerm) {
	for _, r := range filter(next.rules, func(r rule) bool { return r.kind == repelled }) {
		for _, p := range r.tally.pods {
			if p.host == nowhere {
				continue
			}
			term := corev1.PodAffinityTerm{TopologyKey: r.tally.key, Namespaces: []string{p.Namespace}, LabelSelector: &metav1.LabelSelector{MatchLabels: p.Labels}}
			if first := next.obstacle(p.host); first != nil && first.kind == repelled && !slices.ContainsFunc(terms, func(other corev1.PodAffinityTerm) bool { return reflect.DeepEqual(term, other) }) {
				terms = append(terms, term)
			}
		}
	}
	return terms
}

// fullDomains names the domains that a spread rule closes.
func (m *model) fullDomains(r rule) []string {
	full := sets.New[string]()
	for host, domain := range r.tally.domainOf {
		if domain != nowhere && !r.allows(host) {
			full.Insert(m.hosts[host].Labels[r.tally.key])
		}
	}
	return sets.List(full)
}

// requiredHosts is what the pod and its volumes ask of a host's labels, or nil for nothing.
func (c *candidate) requiredHosts() (required *corev1.NodeSelector) {
	if affinity := c.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		required = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if name, named := c.Spec.NodeSelector[corev1.LabelHostname]; named {
		required = both(required, selectorOf(corev1.LabelHostname, corev1.NodeSelectorOpIn, []string{name}))
	}
	for _, p := range c.allPins {
		if p.class != nil {
			required = both(required, allowedTopologies(p.class))
		}
		if p.volume == nil {
			continue
		}
		required = both(required, cmp.Or(p.volume.Spec.NodeAffinity, &corev1.VolumeNodeAffinity{}).Required)
		for _, label := range zoneLabels {
			if zones, confined := p.volume.Labels[label.key]; confined {
				required = both(required, selectorOf(label.standIn, corev1.NodeSelectorOpIn, strings.Split(zones, zoneSeparator)))
			}
		}
	}
	return required
}

func selectorOf(key string, operator corev1.NodeSelectorOperator, values []string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: operator, Values: values}}}}}
}

// both selects the hosts that two selectors do. Nil selects all.
func both(a, b *corev1.NodeSelector) *corev1.NodeSelector {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	joined := &corev1.NodeSelector{}
	for _, one := range a.NodeSelectorTerms {
		for _, other := range b.NodeSelectorTerms {
			joined.NodeSelectorTerms = append(joined.NodeSelectorTerms, corev1.NodeSelectorTerm{
				MatchExpressions: slices.Concat(one.MatchExpressions, other.MatchExpressions), MatchFields: slices.Concat(one.MatchFields, other.MatchFields),
			})
		}
	}
	return joined
}

// hostKey matches the labels that have a host's name: Kubernetes' own, and those of the drivers of local volumes.
var hostKey = regexp.MustCompile(`[/.](hostname|node|nodename|nodeid)$|^metadata\.name$`)

// namesHosts says whether a selector, which may be nil, takes only hosts that it names.
func namesHosts(selector *corev1.NodeSelector) bool {
	return selector != nil && !slices.ContainsFunc(selector.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(slices.Concat(term.MatchExpressions, term.MatchFields), func(requirement corev1.NodeSelectorRequirement) bool {
			return requirement.Operator == corev1.NodeSelectorOpIn && hostKey.MatchString(requirement.Key)
		})
	})
}
