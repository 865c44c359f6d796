package placement

import "slices"

// Forecast says what becomes of each node, in the order given, which is the rollout's.
//
// Where nodes compete for too few hosts, it is certain that some stay Pending but not which. As many as must are
// then Stranded, the later ones and those without a host first.
func Forecast(c Cluster, nodes []Node) []Outcome {
	m := newModel(c, nodes)
	outcomes := m.outcomes()
	m.addDoubts(outcomes, c, nodes)
	return outcomes
}

func (m *model) outcomes() []Outcome {
	outcomes, of := make([]Outcome, len(m.members)), map[*member]*Outcome{}
	for i, node := range m.members {
		outcomes[i], of[node] = Outcome{Node: node.name, Displaced: node.displaced}, &outcomes[i]
		if node.action == Keep {
			outcomes[i].Host = m.hosts[node.host()].Name
		}
	}

	s := explore(newRun(m))
	var hopeless map[*member]bool
	if !s.complete() && len(s.best.stranded) > 0 {
		hopeless = s.hopeless()
	}
	for _, step := range s.best.steps {
		if step.kind == schedule {
			of[step.node].Host = m.hosts[step.host].Name
		}
	}
	s.replay(s.best, func(node *member, heldUp bool, why func() explanation) {
		outcome, explained := of[node], why()
		outcome.Cause, outcome.Hosts = explained.cause, explained.hosts
		switch {
		case heldUp:
			outcome.HeldUp = true
		case s.complete() || hopeless[node]:
			outcome.Verdict = Stranded
		default:
			outcome.Verdict = AtRisk
			outcome.Cause += ", unless the scheduler finds an arrangement that the forecast did not"
		}
	})

	for _, node := range m.members {
		worst := s.worst[node]
		if worst == nil || of[node].Verdict != Placed || worst.harm.compareStrandings(s.best.harm) <= 0 {
			continue
		}
		s.replay(worst, func(victim *member, heldUp bool, why func() explanation) {
			if outcome := of[victim]; !heldUp && outcome.Verdict == Placed {
				explained := why()
				outcome.Verdict, outcome.HeldUp, outcome.Hosts = AtRisk, false, explained.hosts
				outcome.Cause = "it depends on where the scheduler puts the other nodes; at worst, " + explained.cause
			}
		})
	}
	return outcomes
}

// replay calls blocked for each node that is stranded or held up in an ending, with the model as it is at that moment.
func (r *run) replay(e *ending, blocked func(node *member, heldUp bool, why func() explanation)) {
	defer r.rewind()
	report := func(nodes []*member, heldUp bool) {
		byShape := map[uint64]explanation{}
		for _, node := range nodes {
			blocked(node, heldUp, func() explanation {
				// What is said of a node's own volumes or host does not hold for its twins.
				if len(node.next.pins) > 0 || r.homes[node] != nowhere {
					return r.explain(node)
				}
				return memo(byShape, node.next.shape, func() explanation { return r.explain(node) })
			})
		}
	}
	for _, s := range e.steps {
		if s.kind == evict && r.evicted == 0 {
			report(filter(r.waiting(), func(node *member) bool { return !slices.Contains(e.stranded, node) }), true)
		}
		if s.kind == setAside {
			report([]*member{s.node}, false)
		}
		r.do(s)
	}
	report(r.waiting(), false)
}
