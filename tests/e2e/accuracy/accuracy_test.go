// Package accuracy compares the placement forecast with the real kube-scheduler, on seeded random clusters.
package accuracy

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
)

var (
	scenarios = flag.Int("scenarios", 25, "how many random clusters to try")
	firstSeed = flag.Int("seed", 1, "the seed of the first; each of the others takes the next")
)

func TestForecastAgreesWithTheScheduler(t *testing.T) {
	s := newStage(t)
	var running, others, evictions score
	for seed := *firstSeed; seed < *firstSeed+*scenarios; seed++ {
		u := s.update(newScenario(seed))
		s.clear()

		where := fmt.Sprintf("seed %d, where the scheduler stranded %v", seed, u.stranded)
		displaced := func(outcome placement.Outcome) bool { return outcome.Displaced }
		lostAHost := slices.ContainsFunc(u.forecast, func(o placement.Outcome) bool { return o.Displaced && slices.Contains(u.stranded, o.Node) })
		running.add(t, where, lostAHost, u.forecast, displaced)
		if !lostAHost {
			others.add(t, where, len(u.stranded) > 0, u.forecast, func(placement.Outcome) bool { return true })
		}
		for _, e := range u.evictions {
			evictions.add(t, where+", before evicting "+e.outcome.Node, e.stranded, []placement.Outcome{e.outcome}, displaced)
		}
	}

	t.Logf("updates that strand a node that had a host: %+v", running)
	t.Logf("the other updates, leaving a node Pending:  %+v", others)
	t.Logf("single evictions:                           %+v", evictions)
	assert.GreaterOrEqual(t, 3*(running.Stranded.total()+others.Stranded.total()), *scenarios, "a third must be unplaceable")
	for _, kind := range []score{running, others, evictions} {
		assert.Zero(t, kind.Placed.Certain, "false refusals")
		assert.LessOrEqual(t, 100*kind.Stranded.Silent, kind.Stranded.total(), "99% of strandings must be caught")
	}
}

// score counts what the forecast said, by what the scheduler then did.
type score struct{ Stranded, Placed said }

type said struct{ Certain, AtRisk, Silent int }

func (s said) total() int { return s.Certain + s.AtRisk + s.Silent }

// add takes the gravest verdict on the nodes of interest.
func (s *score) add(t *testing.T, where string, stranded bool, outcomes []placement.Outcome, ofInterest func(placement.Outcome) bool) {
	verdict := placement.Placed
	for _, outcome := range outcomes {
		if ofInterest(outcome) {
			verdict = max(verdict, outcome.Verdict)
		}
	}
	counts := &s.Placed
	if stranded {
		counts = &s.Stranded
	}
	switch verdict {
	case placement.Stranded:
		counts.Certain++
	case placement.AtRisk:
		counts.AtRisk++
	case placement.Placed:
		counts.Silent++
	}
	if verdict != placement.AtRisk && stranded != (verdict == placement.Stranded) {
		t.Logf("disagreement at %s:\n%+v", where, outcomes)
	}
}

// update is what was forecast, and what then happened.
type update struct {
	forecast  []placement.Outcome
	stranded  []string
	evictions []eviction
}

type eviction struct {
	outcome  placement.Outcome
	stranded bool
}

// update rolls the nodes in order, whatever was forecast, until a restarted one gets no host. A waiting pod is offered
// each vacated host first, as it exists before the restarted node's new pod does.
func (s *stage) update(sc *scenario) (u update) {
	waiting := s.set(sc)
	before := s.read()
	before.Pods = append(before.Pods, waiting...)
	u.forecast = placement.Forecast(before, sc.nodes)

	for _, node := range sc.nodes {
		if node.Action != placement.Start {
			continue
		}
		isOld := func(pod *corev1.Pod) bool { return pod.Name == node.Pod.Name }
		if !slices.ContainsFunc(waiting, isOld) && slices.ContainsFunc(sc.pods, isOld) {
			s.delete(node.Pod)
		}
		s.createClaims(node.Claims)
		waiting = append(slices.DeleteFunc(waiting, isOld), node.Pod)
	}
	sc.Shuffle(len(waiting), func(i, j int) { waiting[i], waiting[j] = waiting[j], waiting[i] })
	waiting = s.schedule(waiting...)

	for turn, node := range sc.nodes {
		if node.Action != placement.Restart {
			continue
		}
		e := eviction{outcome: placement.Forecast(s.read(), restartingOnly(sc.nodes, turn))[turn]}
		s.delete(node.Pod)
		waiting = s.schedule(waiting...)
		e.stranded = len(s.schedule(node.Pod)) > 0
		if u.evictions = append(u.evictions, e); e.stranded {
			u.stranded = []string{node.Pod.Name}
			return u
		}
		waiting = s.schedule(waiting...)
	}
	for _, pod := range waiting {
		u.stranded = append(u.stranded, pod.Name)
	}
	return u
}

func restartingOnly(nodes []placement.Node, turn int) []placement.Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		if i != turn {
			nodes[i].Action = placement.Keep
		}
	}
	return nodes
}
