package placement

import "slices"

// Forecast says what becomes of each node, in the order given. They restart by their turns.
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
	s.replay(s.best, func(node *member, heldUp bool, why func() Cause) {
		outcome := of[node]
		outcome.Cause = why()
		switch {
		case heldUp:
			outcome.HeldUp = true
		case s.complete() || hopeless[node]:
			outcome.Verdict = Stranded
		default:
			outcome.Verdict, outcome.Cause.Odds = AtRisk, Unexplored
		}
	})

	for _, node := range m.members {
		worst := s.worst[node]
		if worst == nil || of[node].Verdict != Placed || worst.harm.compareStrandings(s.best.harm) <= 0 {
			continue
		}
		s.replay(worst, func(victim *member, heldUp bool, why func() Cause) {
			if outcome := of[victim]; !heldUp && outcome.Verdict == Placed {
				outcome.Verdict, outcome.HeldUp, outcome.Cause = AtRisk, false, why()
				outcome.Cause.Odds = WorstCase
			}
		})
	}
	return outcomes
}

// replay calls blocked for each node that is stranded or held up in an ending, with the model as it is at that moment.
func (r *run) replay(e *ending, blocked func(node *member, heldUp bool, why func() Cause)) {
	defer r.rewind()
	report := func(nodes []*member, heldUp bool) {
		byShape := map[uint64]Cause{}
		for _, node := range nodes {
			blocked(node, heldUp, func() Cause {
				// What is said of a node's own volumes or host does not hold for its twins.
				if len(node.next.pins) > 0 || r.homes[node] != nowhere {
					return r.explain(node)
				}
				return memo(byShape, node.next.shape, func() Cause { return r.explain(node) })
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
