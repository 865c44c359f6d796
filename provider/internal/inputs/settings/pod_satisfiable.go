package settings

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// checkSomeHostCanMatch refuses a template whose requirements contradict each other, whatever hosts there are.
func checkSomeHostCanMatch(template input, pod podContext) {
	checkNodeTermsCanHold(template)
	checkPodTermsCanHold(template, pod)
}

func checkNodeTermsCanHold(template input) {
	spec, terms := template.field("spec"), requiredNodeTerms(template)
	var always []corev1.NodeSelectorRequirement
	pin := func(key string, value input) {
		if value.IsString() {
			always = append(always, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value.text()}})
		}
	}
	for key, value := range spec.field("nodeSelector").fields() {
		pin(key, value)
	}
	pin(corev1.LabelOSStable, spec.field("os", "name"))
	if !canAllHold(always) {
		spec.field("os", "name").fail("contradicts the nodeSelector, so no host can run the pod: make them agree")
		return
	}

	canHold := func(in input) bool {
		var term corev1.NodeSelectorTerm
		if unknown, err := Decode(in.Value, &term); err != nil || len(unknown) > 0 {
			return true
		}
		return len(term.MatchExpressions)+len(term.MatchFields) > 0 &&
			canAllHold(slices.Concat(always, term.MatchExpressions)) && canAllHold(term.MatchFields)
	}
	if terms.filled() && !slices.ContainsFunc(terms.items(), canHold) {
		terms.fail("no host can ever match: each term is empty, or contradicts itself or the nodeSelector. " +
			"All expressions of a term must hold, so put alternatives in separate terms or in one list of values")
	}
}

// canAllHold says whether some labels meet all the requirements. One that is malformed is reported elsewhere.
func canAllHold(requirements []corev1.NodeSelectorRequirement) bool {
	byKey := map[string][]corev1.NodeSelectorRequirement{}
	for _, requirement := range requirements {
		byKey[requirement.Key] = append(byKey[requirement.Key], requirement)
	}
	for key, onKey := range byKey {
		if len(onKey) == 1 {
			continue
		}
		selector, err := nodeaffinity.NewNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: onKey}}})
		matches := func(value string) bool {
			return selector.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{key: value}}})
		}
		if err == nil && !selector.Match(&corev1.Node{}) && !slices.ContainsFunc(candidateValues(onKey), matches) {
			return false
		}
	}
	return true
}

// candidateValues includes a value that meets the requirements on one label, if any does.
func candidateValues(requirements []corev1.NodeSelectorRequirement) []string {
	var excluded, above, below int64
	var hasAbove, hasBelow bool
	for _, requirement := range requirements {
		bound, _ := strconv.ParseInt(append(requirement.Values, "")[0], 10, 64)
		switch requirement.Operator {
		case corev1.NodeSelectorOpIn:
			return requirement.Values
		case corev1.NodeSelectorOpNotIn:
			excluded += int64(len(requirement.Values))
		case corev1.NodeSelectorOpGt:
			if !hasAbove || bound > above {
				above, hasAbove = bound, true
			}
		case corev1.NodeSelectorOpLt:
			if !hasBelow || bound < below {
				below, hasBelow = bound, true
			}
		}
	}
	// Of one more number than there are exclusions, next to a bound, one is not excluded.
	var values []string
	for step := range excluded + 1 {
		values = append(values, strconv.FormatInt(above+1+step, 10), strconv.FormatInt(below-1-step, 10))
	}
	return values
}

// checkPodTermsCanHold refuses a pod that must sit beside pods that it must also keep away from.
func checkPodTermsCanHold(template input, pod podContext) {
	attracting := requiredPodTerms(template, "podAffinity").items()
	if len(attracting) == 0 {
		return
	}
	var own map[string]string
	if unknown, err := Decode(template.field("metadata", "labels").Value, &own); err != nil || len(unknown) > 0 {
		return
	}
	own = labels.Merge(own, pod.labels)

	var repelling []simpleTerm
	if pod.spread.Hosts == Required {
		repelling = append(repelling, simpleTerm{corev1.LabelHostname, pod.peers})
	}
	for _, in := range requiredPodTerms(template, "podAntiAffinity").items() {
		if term, ok := readSimpleTerm(in); ok {
			repelling = append(repelling, term)
		}
	}
	for _, in := range attracting {
		term, ok := readSimpleTerm(in)
		// The scheduler excuses the first pod that matches its own affinity, so a lone one can be placed.
		if !ok || pod.replicas <= 1 && labels.SelectorFromSet(term.labels).Matches(labels.Set(own)) {
			continue
		}
		if slices.ContainsFunc(repelling, term.contradicts) {
			in.fail("asks for a place beside pods that spreadHostsRequired or a required anti-affinity term keeps " +
				"away, so no host can match: make one of them preferred, or use a wider topologyKey here")
		}
	}
}

// simpleTerm is a pod affinity term that selects by matchLabels alone, in the pod's own namespace.
type simpleTerm struct {
	topologyKey string
	labels      labels.Set
}

func readSimpleTerm(in input) (simpleTerm, bool) {
	var term corev1.PodAffinityTerm
	if unknown, err := Decode(in.Value, &term); err != nil || len(unknown) > 0 || term.LabelSelector == nil {
		return simpleTerm{}, false
	}
	extras := len(term.LabelSelector.MatchExpressions) + len(term.Namespaces) + len(term.MatchLabelKeys) + len(term.MismatchLabelKeys)
	return simpleTerm{term.TopologyKey, term.LabelSelector.MatchLabels}, extras == 0 && term.NamespaceSelector == nil
}

func (t simpleTerm) contradicts(repelling simpleTerm) bool {
	return t.topologyKey == repelling.topologyKey && labels.SelectorFromSet(repelling.labels).Matches(t.labels)
}
