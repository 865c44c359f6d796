package placement

import (
	"maps"
	"math"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"
)

// Losses forecasts where a network's nodes could go if some hosts were lost or drained. It keeps one model for all such questions,
// and plays the scheduler's choices only where nodes may be in each other's way, so that asking about every host stays cheap.
type Losses struct {
	*model
	cluster Cluster
	nodes   []Node
	onHost  [][]*pod
	// hostless are the nodes that wait for a host already.
	hostless []*member
	// lowest is the least priority of any other pod.
	lowest int32
}

// NewLosses takes nodes whose action is Keep.
func NewLosses(c Cluster, nodes []Node) *Losses {
	l := &Losses{model: newModel(c, nodes), cluster: c, nodes: nodes, onHost: make([][]*pod, len(c.Hosts)), lowest: math.MaxInt32}
	for _, p := range l.pods {
		if p.host != nowhere {
			l.onHost[p.host] = append(l.onHost[p.host], p)
		}
		if p.member == nil {
			l.lowest = min(l.lowest, scheduling.PodPriority(p.Pod))
		}
	}
	l.hostless = filter(l.members, func(node *member) bool { return node.present == nil })
	return l
}

// Outage is some hosts that take no pod any more.
type Outage struct {
	Hosts []string
	// Drained hosts stay in the cluster, cordoned. Any others are removed from it.
	Drained bool
	// Staying names the nodes that a drain cannot evict.
	Staying sets.Set[string]
}

// outage is an Outage that is applied to the model.
type outage struct {
	*Losses
	Outage
	out sets.Set[int]
	// displaced are the nodes that lose their hosts, and contenders all that then look for one and may get it.
	displaced, contenders []*member
	// rivals are the other pods that do.
	rivals []*pod
}

// Of has an outcome for each node that loses its host, all at once. It is Placed only if the node gets another whatever the
// scheduler chooses, and Stranded only if it never does.
func (l *Losses) Of(what Outage) []Outcome {
	o := &outage{Losses: l, Outage: what, out: sets.New[int]()}
	for _, name := range what.Hosts {
		if host := l.number(name); host != nowhere && !o.out.Has(host) {
			o.out.Insert(host)
			defer o.empty(host)()
		}
	}
	o.contenders = filter(slices.Concat(o.displaced, l.hostless), func(node *member) bool { return len(o.hostsFor(node, node.next.couldFit, 1)) > 0 })
	played := sync.OnceValue(o.play)
	outcomes := make([]Outcome, len(o.displaced))
	for i, node := range o.displaced {
		outcomes[i] = o.judge(node, played)
		outcomes[i].Node, outcomes[i].Displaced = node.name, true
	}
	return outcomes
}

func (o *outage) empty(host int) (restore func()) {
	gone := filter(o.onHost[host], func(p *pod) bool {
		return !o.Drained || p.member == nil && !StaysWithItsHost(p.Pod) || p.member != nil && !o.Staying.Has(p.member.name)
	})
	for _, p := range gone {
		if o.remove(p); p.member != nil {
			o.displaced = append(o.displaced, p.member)
		} else if metav1.GetControllerOfNoCopy(p.Pod) != nil && !StaysWithItsHost(p.Pod) {
			o.rivals = append(o.rivals, p)
		}
	}
	return func() {
		for _, p := range gone {
			o.place(p, host)
		}
	}
}

// hostsFor returns the hosts that are left and that pass a test: up to so many, or with 0 all.
func (o *outage) hostsFor(node *member, passes func(host int) bool, most int) (hosts []int) {
	for _, host := range node.next.reach.hosts {
		if passes(host) && !o.out.Has(host) {
			if hosts = append(hosts, host); len(hosts) == most {
				break
			}
		}
	}
	return hosts
}

func (o *outage) judge(node *member, played func() map[string]Outcome) Outcome {
	if doubt := o.unmodelled(node); doubt.Kind != NoDoubt {
		return Outcome{Verdict: AtRisk, Cause: Cause{Doubt: doubt}}
	}
	if !slices.Contains(o.contenders, node) {
		return o.stranded(node, o.whyNot(node))
	}
	// While a node's rules go by single hosts, each other pod that moves can spoil one host for it at most.
	shared, movers := o.sharedRule(node), len(o.contenders)+len(o.rivals)
	fitting := o.hostsFor(node, node.next.fits, movers)
	if shared == nil && len(fitting) == movers {
		return Outcome{}
	}
	if shared != nil || len(fitting) < len(o.contenders) {
		if outcome := played()[node.name]; outcome.Verdict == Stranded {
			return o.stranded(node, outcome.Cause)
		} else if outcome.Verdict == AtRisk {
			return outcome
		}
	}
	if o.isContested(node, shared) {
		return Outcome{Verdict: AtRisk, Cause: Cause{Doubt: Doubt{Kind: RoomMayBeTaken, Node: node.name}}}
	}
	return Outcome{}
}

// unmodelled is what could overturn either verdict. That a setting has got the running pod one host says nothing of a second.
func (o *outage) unmodelled(node *member) Doubt {
	switch spec := &node.next.Spec; {
	case otherScheduler(spec):
		return Doubt{OtherSchedulerMayNotPlace, node.name, spec.SchedulerName}
	case len(spec.SchedulingGates) > 0:
		return Doubt{Gated, node.name, spec.SchedulingGates[0].Name}
	case len(spec.ResourceClaims) > 0:
		return Doubt{NeedsDevices, node.name, ""}
	case spec.SchedulingGroup != nil:
		return Doubt{InSchedulingGroup, node.name, ""}
	case len(node.next.missingClaims) > 0:
		return Doubt{ClaimMissing, node.name, node.next.missingClaims[0]}
	case o.Drained && (spec.NodeName != "" || toleratesCordon(node.next.Pod)):
		return Doubt{ToleratesCordon, node.name, ""}
	}
	return Doubt{}
}

// stranded allows for what may yet make room: preemption, and an autoscaler.
func (o *outage) stranded(node *member, cause Cause) Outcome {
	cause.TiedToHost, cause.Autoscaler = namesHosts(node.next.requiredHosts()), o.autoscaler()
	mayPreempt := ptr.Deref(node.next.Spec.PreemptionPolicy, "") != corev1.PreemptNever && scheduling.PodPriority(node.listed) > o.lowest
	switch {
	case cause.MayBeProvisioned():
		cause.Doubt = Doubt{Kind: AutoscalerMayAdd}
	case cause.Eligible == SomeHosts && mayPreempt && slices.ContainsFunc(cause.Obstacles, o.isOfOtherPods):
		cause.Doubt = Doubt{Kind: MayPreempt}
	default:
		return Outcome{Verdict: Stranded, Cause: cause}
	}
	return Outcome{Verdict: AtRisk, Cause: cause}
}

func (*outage) isOfOtherPods(obstacle Obstacle) bool { return obstacle.Kind > HostEach }

// whyNot is explain without its table, for a node that no host that is left could take.
func (o *outage) whyNot(node *member) (cause Cause) {
	next, e := node.next, &explainer{run: &run{model: o.model}, node: node}
	isLeft := func(host int) bool { return !o.out.Has(host) }
	switch {
	case !slices.ContainsFunc(next.eligible.hosts, isLeft):
		return Cause{Eligible: NoneBySelectors}
	case !slices.ContainsFunc(next.reach.hosts, isLeft):
		narrowest := slices.MinFunc(next.pins, func(a, b pin) int { return len(a.hosts) - len(b.hosts) })
		return Cause{Eligible: NoneByVolumes, Obstacles: []Obstacle{e.pinObstacle(&narrowest)}}
	}
	left := filter(next.reach.hosts, isLeft)
	for i := range next.rules {
		if r := &next.rules[i]; r.kind < joins {
			if hosts := filter(left, func(host int) bool { return next.obstacle(host) == r }); len(hosts) > 0 {
				cause.Obstacles = append(cause.Obstacles, e.ruleObstacle(r, hosts))
			}
		}
	}
	return cause
}

// sharedRule returns a rule of the node's for which another pod that moves may open or close several hosts at once, or nil.
func (o *outage) sharedRule(node *member) *rule {
	for i, r := range node.next.rules {
		counts := func(p *pod) bool { return slices.Contains(p.tallies, r.tally) }
		if r.tally != nil && (!r.tally.perHost || r.kind >= joins) && (slices.ContainsFunc(o.rivals, counts) ||
			slices.ContainsFunc(o.contenders, func(other *member) bool { return other != node && counts(&other.next.pod) })) {
			return &node.next.rules[i]
		}
	}
	return nil
}

// play has the scheduler's choices for the contenders. Where some must stay Pending and others not, it is open which.
func (o *outage) play() map[string]Outcome {
	c, nodes := o.cluster, slices.Clone(o.nodes)
	c.Hosts = nil
	for number, host := range o.hosts {
		if !o.out.Has(number) {
			c.Hosts = append(c.Hosts, host)
		} else if o.Drained {
			c.Hosts = append(c.Hosts, AsCordoned(host))
		}
	}
	gone := sets.New[*corev1.Pod]()
	for host := range o.out {
		for _, p := range filter(o.onHost[host], func(p *pod) bool { return p.host == nowhere && p.member == nil }) {
			gone.Insert(p.Pod)
		}
	}
	c.Pods = filter(c.Pods, func(pod *corev1.Pod) bool { return !gone.Has(pod) })
	for i, node := range o.members {
		if node.host() == nowhere && node.present != nil {
			nodes[i].Action = Start
		}
	}
	all, outcomes := newModel(c, nodes).outcomes(), map[string]Outcome{}
	for i, node := range o.members {
		if slices.Contains(o.contenders, node) {
			outcomes[node.name] = all[i]
		}
	}
	verdicts := sets.New[Verdict]()
	for _, outcome := range outcomes {
		verdicts.Insert(outcome.Verdict)
	}
	if verdicts.Has(Stranded) && len(verdicts) > 1 {
		for name := range outcomes {
			outcomes[name] = Outcome{Verdict: AtRisk, Cause: Cause{Doubt: Doubt{Kind: CompetesWithNodes, Node: name}}}
		}
	}
	return outcomes
}

// isContested says whether the rivals could leave a node no host, in any domain that a shared rule may send it to.
func (o *outage) isContested(node *member, shared *rule) bool {
	if len(o.rivals) == 0 {
		return false
	}
	if shared == nil {
		return o.couldSpoil(node, o.hostsFor(node, node.next.couldFit, 0)) || o.couldSpoil(node, o.hostsFor(node, node.next.fits, 0))
	}
	if slices.ContainsFunc(o.rivals, func(p *pod) bool { return slices.Contains(p.tallies, shared.tally) }) {
		return true
	}
	byDomain := map[int][]int{}
	for _, host := range o.hostsFor(node, node.next.couldFit, 0) {
		byDomain[shared.tally.domainOf[host]] = append(byDomain[shared.tally.domainOf[host]], host)
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(byDomain)), func(hosts []int) bool { return o.couldSpoil(node, hosts) })
}

// couldSpoil bounds how many of some hosts the rivals could close to a node, by their terms or by taking its room.
func (o *outage) couldSpoil(node *member, hosts []int) bool {
	spoiled := len(filter(o.rivals, func(p *pod) bool {
		return slices.ContainsFunc(node.next.rules, func(r rule) bool { return r.tally != nil && slices.Contains(p.tallies, r.tally) })
	}))
	alone := slices.ContainsFunc(node.next.rules, func(r rule) bool { return r.isHostTerm() })
	for i, room := range o.rooms {
		if node.next.asks[i] == 0 {
			continue
		}
		var taken, needed int64
		for _, p := range o.rivals {
			taken += p.asks[i]
		}
		for _, other := range o.contenders {
			if other == node || !alone {
				needed += other.next.asks[i]
			}
		}
		spare := make([]int64, len(hosts))
		for at, host := range hosts {
			spare[at] = max(0, room.free[host]-needed)
		}
		for _, slack := range slices.Sorted(slices.Values(spare)) {
			if taken -= slack + 1; taken >= 0 {
				spoiled++
			}
		}
	}
	return spoiled > 0 && len(hosts) < min(spoiled, len(o.rivals))+len(o.contenders)
}
