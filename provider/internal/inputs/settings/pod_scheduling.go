package settings

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// The two lists that each kind of affinity has.
const (
	RequiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	PreferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

// WhenUnsatisfiable is what a spread constraint of this strength does with a pod that would break it.
func (s Strength) WhenUnsatisfiable() string {
	if s == Required {
		return string(corev1.DoNotSchedule)
	}
	return string(corev1.ScheduleAnyway)
}

func requiredNodeTerms(template input) input {
	return template.field("spec", "affinity", "nodeAffinity", RequiredTerms, "nodeSelectorTerms")
}

func requiredPodTerms(template input, kind string) input {
	return template.field("spec", "affinity", kind, RequiredTerms)
}

func checkScheduling(template input, pod podContext) {
	spec := template.field("spec")
	checkLabels(spec.field("nodeSelector"))
	nodeAffinity := spec.field("affinity", "nodeAffinity")
	if nodeAffinity.field(RequiredTerms).IsMap() {
		for _, term := range requiredNodeTerms(template).required("with no term, no host matches; add one, or remove the affinity").items() {
			checkNodeTerm(term, true)
		}
	}
	for _, weighted := range nodeAffinity.field(PreferredTerms).items() {
		checkWeight(weighted)
		checkNodeTerm(weighted.field("preference"), false)
	}
	for _, kind := range []string{"podAffinity", "podAntiAffinity"} {
		for _, term := range requiredPodTerms(template, kind).items() {
			checkPodTerm(term)
		}
		for _, weighted := range spec.field("affinity", kind, PreferredTerms).items() {
			checkWeight(weighted)
			checkPodTerm(weighted.field("podAffinityTerm"))
		}
	}
	for _, toleration := range spec.field("tolerations").items() {
		checkToleration(toleration)
	}
	checkSpreadConstraints(spec.field("topologySpreadConstraints"), pod.spread.Zones)
}

func checkWeight(weighted input) {
	weighted.field("weight").required("give a number from 1 to 100").between(1, 100)
}

func checkNodeTerm(term input, required bool) {
	for _, expression := range term.field("matchExpressions").items() {
		checkExpression(expression, required, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
	}
	for _, expression := range term.field("matchFields").items() {
		expression.field("key").required("write metadata.name").oneOf("metadata.name")
		expression.field("operator").required("write In or NotIn").oneOf("In", "NotIn")
		if values := expression.field("values"); !values.IsComputed() && len(values.items()) != 1 {
			values.fail("must hold exactly one host name: use a term for each host")
		}
	}
}

// checkExpression checks a label requirement. Kubernetes lets a preferred node term have any text as a value.
func checkExpression(expression input, labelValues bool, operators ...string) {
	expression.field("key").required("name a label").valid("label key", validation.IsQualifiedName)
	operator, values := expression.field("operator"), expression.field("values")
	operator.required("write one such as In or Exists").oneOf(operators...)
	if !slices.Contains(operators, operator.text()) {
		return
	}
	switch operator.text() {
	case "In", "NotIn":
		for _, value := range values.required("this operator needs at least one value").items() {
			if labelValues {
				value.valid("label value", validation.IsValidLabelValue)
			}
		}
	case "Exists", "DoesNotExist":
		if values.filled() {
			values.fail("must be empty with this operator: remove them, or use In or NotIn")
		}
	default:
		_, err := strconv.ParseInt(values.item(0).text(), 10, 64)
		if !values.HasComputed() && (len(values.items()) != 1 || err != nil) {
			values.fail(`must hold exactly one whole number with this operator, such as ["4"]`)
		}
	}
}

func checkLabelSelector(selector input) {
	checkLabels(selector.field("matchLabels"))
	for _, expression := range selector.field("matchExpressions").items() {
		checkExpression(expression, true, "In", "NotIn", "Exists", "DoesNotExist")
	}
}

func checkPodTerm(term input) {
	term.field("topologyKey").required("name a label of hosts, such as "+corev1.LabelHostname).
		valid("label key", validation.IsQualifiedName)
	checkLabelSelector(term.field("labelSelector"))
	checkLabelSelector(term.field("namespaceSelector"))
	for _, namespace := range term.field("namespaces").items() {
		namespace.valid("namespace", dnsLabel)
	}
	checkLabelKeys(term, "matchLabelKeys")
	checkLabelKeys(term, "mismatchLabelKeys")
}

func checkLabelKeys(owner input, name string) {
	keys := owner.field(name)
	if keys.filled() && owner.field("labelSelector").IsNull() {
		keys.fail("narrows a labelSelector, and there is none: add one")
	}
	for _, key := range keys.items() {
		key.valid("label key", validation.IsQualifiedName)
	}
}

func checkToleration(toleration input) {
	key, operator := toleration.field("key").optional(), toleration.field("operator").optional()
	value, effect := toleration.field("value"), toleration.field("effect").optional()
	key.valid("taint key", validation.IsQualifiedName)
	operator.oneOf("Equal", "Exists", "Lt", "Gt")
	effect.oneOf("NoSchedule", "PreferNoSchedule", "NoExecute")
	switch {
	case operator.text() == "Exists" && value.filled():
		value.fail("must be empty with this operator: remove it, or use Equal")
	case operator.IsNull() || operator.text() == "Equal":
		key.required("name the taint, or use the operator Exists to tolerate all")
		value.valid("taint value", validation.IsValidLabelValue)
	}
	if seconds := toleration.field("tolerationSeconds"); seconds.IsNumber() && !effect.IsComputed() && effect.text() != "NoExecute" {
		seconds.fail("needs the effect NoExecute: set that, or remove it")
	}
}

func checkSpreadConstraints(constraints input, zones Strength) {
	seen := map[[2]string]bool{}
	for _, constraint := range constraints.items() {
		constraint.field("maxSkew").required("1 is the usual value").atLeast(1)
		key := constraint.field("topologyKey").required("name a label of hosts, such as " + corev1.LabelTopologyZone)
		action := constraint.field("whenUnsatisfiable").required("write DoNotSchedule or ScheduleAnyway")
		action.oneOf("DoNotSchedule", "ScheduleAnyway")
		constraint.field("nodeAffinityPolicy").oneOf("Honor", "Ignore")
		constraint.field("nodeTaintsPolicy").oneOf("Honor", "Ignore")
		checkLabelSelector(constraint.field("labelSelector"))
		checkLabelKeys(constraint, "matchLabelKeys")
		domains := constraint.field("minDomains")
		domains.atLeast(1)
		if domains.IsNumber() && action.text() == "ScheduleAnyway" {
			domains.fail("needs whenUnsatisfiable to be DoNotSchedule: set that, or remove it")
		}

		pair := [2]string{key.text(), action.text()}
		switch {
		case !key.IsString() || !action.IsString():
		case zones != Off && pair == [2]string{corev1.LabelTopologyZone, zones.WhenUnsatisfiable()}:
			constraint.fail("has the topologyKey and whenUnsatisfiable of the constraint that spreadZones or " +
				"spreadZonesRequired adds, and a pod cannot have both: remove it, or turn that input off")
		case seen[pair]:
			constraint.fail("repeats the topologyKey and whenUnsatisfiable of an earlier constraint: remove one")
		}
		seen[pair] = true
	}
}
