package placement

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"
)

// addDoubts turns a verdict into AtRisk where something that the model leaves out could overturn it.
func (m *model) addDoubts(outcomes []Outcome, c Cluster, nodes []Node) {
	moving := filter(m.members, func(node *member) bool { return node.action != Keep })
	// One pod that escapes the scheduler's rules can make room for another, so any node's reason holds for all.
	var escape Doubt
	for _, node := range moving {
		escape = cmp.Or(escape, node.couldEscape())
	}
	if escape.Kind == NoDoubt && countStranded(outcomes) != (harm{}) && preemptionHelps(outcomes, moving, c, nodes) {
		escape = Doubt{Kind: MayPreempt}
	}
	for i, node := range m.members {
		outcome := &outcomes[i]
		if outcome.Verdict == Stranded && escape.Kind != NoDoubt {
			outcome.Verdict, outcome.Cause.Doubt = AtRisk, escape
		}
		if block := node.couldBeBlocked(); outcome.Verdict == Placed && !outcome.HeldUp && block.Kind != NoDoubt {
			outcome.Verdict, outcome.Cause = AtRisk, Cause{Doubt: block}
		}
	}
}

// couldEscape says why the node's next pod may get a host that the model denies it.
func (n *member) couldEscape() Doubt {
	spec := &n.next.Spec
	switch {
	case otherScheduler(spec):
		return Doubt{OtherSchedulerMayPlace, n.name, spec.SchedulerName}
	case spec.NodeName != "":
		return Doubt{BypassesScheduler, n.name, spec.NodeName}
	case len(spec.SchedulingGates) > 0:
		return Doubt{GatesMayChangeIt, n.name, spec.SchedulingGates[0].Name}
	case n.admitted:
		return Doubt{}
	case spec.RuntimeClassName != nil && !ptr.Equal(spec.RuntimeClassName, n.runningSpec().RuntimeClassName):
		return Doubt{RuntimeClassMayTolerate, n.name, *spec.RuntimeClassName}
	}
	for _, key := range slices.Sorted(maps.Keys(requests(n.next.Pod))) {
		if n.next.eligible.taintKeys.Has(string(key)) {
			return Doubt{ResourceMayTolerate, n.name, string(key)}
		}
	}
	return Doubt{}
}

// couldBeBlocked says why the node's next pod may be denied a host that the model gives it. A setting that its
// running pod already has is known to work.
func (n *member) couldBeBlocked() Doubt {
	spec, running := &n.next.Spec, n.runningSpec()
	switch {
	case n.action == Keep:
		return Doubt{}
	case len(spec.SchedulingGates) > 0:
		return Doubt{Gated, n.name, spec.SchedulingGates[0].Name}
	case otherScheduler(spec) && spec.SchedulerName != running.SchedulerName:
		return Doubt{OtherSchedulerMayNotPlace, n.name, spec.SchedulerName}
	case !n.admitted && spec.RuntimeClassName != nil && !ptr.Equal(spec.RuntimeClassName, running.RuntimeClassName):
		return Doubt{RuntimeClassMayConfine, n.name, *spec.RuntimeClassName}
	case len(spec.ResourceClaims) > 0 && !reflect.DeepEqual(spec.ResourceClaims, running.ResourceClaims):
		return Doubt{NeedsDevices, n.name, ""}
	case spec.SchedulingGroup != nil && !reflect.DeepEqual(spec.SchedulingGroup, running.SchedulingGroup):
		return Doubt{InSchedulingGroup, n.name, ""}
	// A new node's claim is often made by the same program, so only a node that exists is worth the warning.
	case len(n.next.missingClaims) > 0 && n.listed != nil:
		return Doubt{ClaimMissing, n.name, n.next.missingClaims[0]}
	}
	return Doubt{}
}

func (n *member) runningSpec() *corev1.PodSpec {
	if n.present == nil {
		return &corev1.PodSpec{}
	}
	return &n.present.Spec
}

func otherScheduler(spec *corev1.PodSpec) bool {
	return spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName
}

// preemptionHelps forecasts again without the pods that a node outranks. The network's own nodes stay: to preempt
// one would only strand it instead.
func preemptionHelps(outcomes []Outcome, moving []*member, c Cluster, nodes []Node) bool {
	classes := map[string]int32{}
	for _, pod := range c.Pods {
		if pod.Spec.Priority != nil {
			classes[pod.Spec.PriorityClassName] = *pod.Spec.Priority
		}
	}
	highest := int32(math.MinInt32)
	for _, node := range moving {
		if ptr.Deref(node.next.Spec.PreemptionPolicy, "") != corev1.PreemptNever {
			highest = max(highest, node.priority(classes))
		}
	}
	own := map[types.NamespacedName]bool{}
	for _, node := range nodes {
		own[nameOf(node.Pod)] = true
	}
	before := len(c.Pods)
	c.Pods = filter(c.Pods, func(pod *corev1.Pod) bool { return scheduling.PodPriority(pod) >= highest || own[nameOf(pod)] })
	return len(c.Pods) < before && countStranded(newModel(c, nodes).outcomes()).compareStrandings(countStranded(outcomes)) < 0
}

// priority errs on the high side, since a class's value is known only from the pods that use it.
func (n *member) priority(classes map[string]int32) int32 {
	spec := &n.next.Spec
	value, known := classes[spec.PriorityClassName]
	switch {
	case spec.Priority != nil:
		return *spec.Priority
	case spec.PriorityClassName == "":
		// The cluster's default class, if it has one, gave the running pod its priority.
		return max(0, ptr.Deref(n.runningSpec().Priority, 0))
	case known:
		return value
	default:
		return math.MaxInt32
	}
}

func countStranded(outcomes []Outcome) harm {
	var count harm
	for _, outcome := range filter(outcomes, func(outcome Outcome) bool { return outcome.Verdict == Stranded }) {
		if count.stranded++; outcome.Displaced {
			count.displaced++
		}
	}
	return count
}
