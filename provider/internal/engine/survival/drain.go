package survival

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Eviction is what a drain does to one node.
type Eviction struct {
	Node
	// Budgets names those that would refuse it for good: one that allows no more, or two that both cover it.
	Budgets []string
	// MayBeRefused means that it is refused only if a node before it, whose return is unknown, stays away.
	MayBeRefused bool
	// BudgetFault is as network.BudgetFault, for the last of those.
	BudgetFault string
	// HostIsUnreachable means that its pod would stay Terminating.
	HostIsUnreachable bool
}

// IsBlocked says whether the node would keep its pod, and the drain wait for ever.
func (e Eviction) IsBlocked() bool {
	return e.HostIsUnreachable || len(e.Budgets) > 0 && !e.MayBeRefused
}

// Drain is `kubectl drain` of some hosts, which cordons them all and then empties one after another.
type Drain struct {
	Standing
	Hosts     []string
	Evictions []Eviction
	// Fewest is how few nodes may be Ready meanwhile. Only a disruption budget has a drain wait for a node to come back.
	Fewest int
}

// allowance is a disruption budget as a drain uses it up.
type allowance struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
	// gone counts its Ready pods that stay away, and mayBeGone those that may.
	gone, mayBeGone int32
	evicted         int32
}

// allowed is how many evictions it takes now. The API server grants none on a status that is out of date.
func (a *allowance) allowed() int32 {
	if a.Status.ObservedGeneration < a.Generation {
		return 0
	}
	return a.Status.DisruptionsAllowed
}

// refuses takes how many of its Ready pods have gone. The rules are those of the Eviction API.
func (a *allowance) refuses(member network.Member, gone int32) bool {
	isHealthy := a.Status.DesiredHealthy > 0 && a.Status.CurrentHealthy-gone >= a.Status.DesiredHealthy
	if !member.Ready() && (isHealthy || ptr.Deref(a.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow) {
		return false
	}
	return a.allowed() <= gone
}

// PlayDrain takes the budgets of the group's namespace.
func PlayDrain(group Group, hosts network.Hosts, drained []string, budgets map[string]*policyv1.PodDisruptionBudget) Drain {
	f := newForecaster(group, hosts)
	var allowances []*allowance
	for _, name := range slices.Sorted(maps.Keys(budgets)) {
		if selector, err := metav1.LabelSelectorAsSelector(budgets[name].Spec.Selector); err == nil {
			allowances = append(allowances, &allowance{PodDisruptionBudget: budgets[name], selector: selector})
		}
	}
	covering := func(member network.Member) []*allowance {
		return slices.DeleteFunc(slices.Clone(allowances), func(a *allowance) bool {
			return member.Pod.Status.Phase == corev1.PodPending || !a.selector.Matches(labels.Set(member.Pod.Labels))
		})
	}
	var members []network.Member
	staying := sets.New[string]()
	for _, host := range drained {
		for _, member := range f.onHost[host] {
			if own := covering(member); len(own) > 1 || len(own) == 1 && own[0].refuses(member, 0) || hosts.IsUnreachable(host) {
				staying.Insert(member.Name)
			}
			members = append(members, member)
		}
	}
	outcomes := f.drain(placement.Outage{Hosts: drained, Drained: true, Staying: staying}, members)
	d := Drain{Standing: f.Standing, Hosts: drained, Fewest: f.Ready}
	for _, member := range members {
		d.evict(Eviction{Node: f.returnOf(member, outcomes), HostIsUnreachable: hosts.IsUnreachable(member.Host())}, covering(member))
	}
	return d
}

func (d *Drain) evict(e Eviction, covering []*allowance) {
	defer func() { d.Evictions = append(d.Evictions, e) }()
	for _, a := range covering {
		if len(covering) > 1 || a.refuses(e.Member, a.gone+a.mayBeGone) {
			e.Budgets, e.MayBeRefused = append(e.Budgets, a.Name), len(covering) == 1 && !a.refuses(e.Member, a.gone)
			e.BudgetFault = network.BudgetFault(a.PodDisruptionBudget)
		}
	}
	if e.IsBlocked() || !e.Ready() {
		return
	}
	if len(covering) == 0 {
		d.Fewest--
		return
	}
	a := covering[0]
	if a.evicted++; a.evicted <= a.allowed() {
		d.Fewest--
	}
	switch e.Return.Verdict {
	case placement.Stranded:
		a.gone++
	case placement.AtRisk:
		a.mayBeGone++
	case placement.Placed:
	}
}

// drain has a verdict only where it holds both if the nodes go at once, and if they go one by one beside the old pods of the others.
func (f *forecaster) drain(outage placement.Outage, members []network.Member) map[string]placement.Outcome {
	nodes := slices.Clone(f.nodes)
	for i := range nodes {
		if turn := slices.IndexFunc(members, func(member network.Member) bool { return member.Name == nodes[i].Pod.Name }); turn >= 0 && !outage.Staying.Has(members[turn].Name) {
			nodes[i].Action, nodes[i].Turn = placement.Restart, turn
		}
	}
	inTurn, outcomes := map[string]placement.Outcome{}, map[string]placement.Outcome{}
	for _, outcome := range placement.Forecast(f.hosts.Cordoned(outage.Hosts).Around(f.live), nodes) {
		inTurn[outcome.Node] = outcome
	}
	for _, outcome := range f.losses.Of(outage) {
		switch other := inTurn[outcome.Node]; {
		case outcome.Verdict == placement.Placed && other.Verdict != placement.Placed:
			outcome.Verdict, outcome.Cause = placement.AtRisk, other.Cause
		// Of the nodes that compete, the later ones find the hosts taken.
		case outcome.Cause.Doubt.Kind == placement.CompetesWithNodes && other.Verdict == placement.Stranded && !other.Cause.MayBeProvisioned():
			outcome = other
		}
		outcomes[outcome.Node] = outcome
	}
	return outcomes
}
