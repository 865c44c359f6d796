package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// terms turns affinity terms and spread constraints into rules. Equal terms share a tally, so the work grows with
// the number of different terms and not with the number of pods that carry them.
type terms struct {
	*model
	namespaces       map[string]labels.Set
	every, upcoming  podIndex
	selected, owners map[string]*tally
	// homes are the namespaces of the upcoming pods.
	homes sets.Set[string]
}

type podIndex struct {
	pods []*pod
	*labelIndex
}

func (m *model) addTermRules(namespaces []*corev1.Namespace) {
	upcoming := m.pods[len(m.pods)-len(m.members):]
	t := &terms{
		model:      m,
		namespaces: map[string]labels.Set{},
		every:      podIndex{m.pods, indexLabels(m.pods)},
		upcoming:   podIndex{upcoming, indexLabels(upcoming)},
		selected:   map[string]*tally{},
		owners:     map[string]*tally{},
		homes:      sets.New[string](),
	}
	for _, p := range upcoming {
		t.homes.Insert(p.Namespace)
	}
	for _, namespace := range namespaces {
		t.namespaces[namespace.Name] = labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: namespace.Name})
	}
	for _, p := range m.pods {
		t.addRepulsion(p)
	}
	for _, member := range m.members {
		t.addAntiAffinity(member.next)
		t.addAffinity(member.next)
		t.addSpread(member.next)
	}
}

// addRepulsion keeps the candidates that a pod's terms select away from it, whether or not they have terms.
func (t *terms) addRepulsion(owner *pod) {
	for _, term := range antiAffinityTerms(owner.Pod) {
		// Most terms keep to a namespace that is someone else's.
		if term.NamespaceSelector == nil && len(term.Namespaces) == 0 && !t.homes.Has(owner.Namespace) {
			continue
		}
		owners := memo(t.owners, owner.Namespace+" "+encoded(&term), func() *tally {
			targets := t.selectedBy(term, owner.Namespace, t.upcoming)
			if len(targets) == 0 {
				return nil
			}
			owners := t.newTally(t.topology(term.TopologyKey), nil)
			for _, target := range targets {
				next := target.member.next
				next.rules = append(next.rules, rule{kind: repelled, tally: owners})
			}
			return owners
		})
		if owners != nil {
			owners.include(owner)
		}
	}
}

func (t *terms) addAntiAffinity(c *candidate) {
	for _, term := range antiAffinityTerms(c.Pod) {
		avoided := memo(t.selected, "avoid "+c.Namespace+" "+encoded(&term), func() *tally {
			return t.newTally(t.topology(term.TopologyKey), t.selectedBy(term, c.Namespace, t.every))
		})
		c.rules = append(c.rules, rule{kind: avoids, tally: avoided, selectsSelf: slices.Contains(c.tallies, avoided)})
	}
}

// addAffinity counts only the pods that match all the terms at once, as the scheduler does.
func (t *terms) addAffinity(c *candidate) {
	all := affinityTerms(c.Pod)
	var group []*tally
	for _, term := range all {
		key := fmt.Sprint("join ", c.Namespace, " ", term.TopologyKey, " ", encoded(&corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: all}))
		group = append(group, memo(t.selected, key, func() *tally {
			matches := map[*pod]int{}
			for _, each := range all {
				for _, p := range t.selectedBy(each, c.Namespace, t.every) {
					matches[p]++
				}
			}
			return t.newTally(t.topology(term.TopologyKey), filter(t.pods, func(p *pod) bool { return matches[p] == len(all) }))
		}))
	}
	for _, joined := range group {
		c.rules = append(c.rules, rule{kind: joins, tally: joined, group: group, selectsSelf: slices.Contains(c.tallies, joined)})
	}
}

func hardSpreads(pod *corev1.Pod) []corev1.TopologySpreadConstraint {
	return filter(pod.Spec.TopologySpreadConstraints, func(constraint corev1.TopologySpreadConstraint) bool {
		return constraint.WhenUnsatisfiable != corev1.ScheduleAnyway
	})
}

func (t *terms) addSpread(c *candidate) {
	constraints := hardSpreads(c.Pod)
	var keys []string
	for _, constraint := range constraints {
		keys = append(keys, constraint.TopologyKey)
	}
	for _, constraint := range constraints {
		domains, selector := t.spreadDomains(c, constraint, keys), parseSelector(constraint.LabelSelector)
		spread := memo(t.selected, fmt.Sprint("spread ", c.Namespace, " ", domains.id, " ", selector), func() *tally {
			// The scheduler counts nothing for an empty selector.
			if selector.Empty() {
				return t.newTally(domains, nil)
			}
			return t.newTally(domains, t.every.find(selector, func(p *pod) bool {
				return p.Namespace == c.Namespace && p.DeletionTimestamp == nil
			}))
		})
		c.rules = append(c.rules, rule{
			kind:        spreads,
			tally:       spread,
			selectsSelf: selector.Matches(labels.Set(c.Labels)),
			maxSkew:     int(constraint.MaxSkew),
			minDomains:  int(ptr.Deref(constraint.MinDomains, 1)),
		})
	}
}

// spreadDomains leaves out the hosts that the constraint's policies exclude, or that lack any constraint's key.
func (t *terms) spreadDomains(c *candidate, constraint corev1.TopologySpreadConstraint, keys []string) *topology {
	byAffinity := ptr.Deref(constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
	byTaints := ptr.Deref(constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
	return t.divide(constraint.TopologyKey, fmt.Sprint(c.eligible.id, byAffinity, byTaints, keys), func(host int) (string, bool) {
		own := labels.Set(t.hosts[host].Labels)
		excluded := byAffinity && c.eligible.unselected[host] || byTaints && c.eligible.untolerated[host] ||
			slices.ContainsFunc(keys, func(key string) bool { return !own.Has(key) })
		return own[constraint.TopologyKey], !excluded
	})
}

func (t *terms) selectedBy(term corev1.PodAffinityTerm, ownNamespace string, among podIndex) []*pod {
	named, namespaceSelector := term.Namespaces, parseSelector(term.NamespaceSelector)
	if len(named) == 0 && term.NamespaceSelector == nil {
		named = []string{ownNamespace}
	}
	return among.find(parseSelector(term.LabelSelector), func(p *pod) bool {
		return slices.Contains(named, p.Namespace) || namespaceSelector.Matches(t.labelsOf(p.Namespace))
	})
}

func (t *terms) labelsOf(namespace string) labels.Set {
	return memo(t.namespaces, namespace, func() labels.Set { return labels.Set{corev1.LabelMetadataName: namespace} })
}

func (x podIndex) find(selector labels.Selector, keep func(*pod) bool) []*pod {
	var found []*pod
	for _, i := range x.matching(selector) {
		if keep(x.pods[i]) {
			found = append(found, x.pods[i])
		}
	}
	return found
}

// parseSelector selects nothing with a malformed selector, which the API server would not have stored.
func parseSelector(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}
