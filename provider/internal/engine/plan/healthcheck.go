package plan

import (
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
)

// A Ready node whose lifecycle.isHealthy fails uses up a share of the budget, and is still no node to stop for free: a mistyped
// step would otherwise have them all repaired at once.

// healthPoll is the pause between two runs of the step on a node that is waited for.
const healthPoll = 2 * time.Second

// CheckHealth runs lifecycle.isHealthy on some nodes at once.
type CheckHealth struct {
	Asks []Ask
	// Failures is the answer, with nil for each that has passed. One that is set already needs no request.
	Failures []*lifecycle.Failure
	all      bool
}

// healthCheck is what the step has said of a node's present pod.
type healthCheck struct {
	// Unhealthy is the last answer, unless that has passed.
	Unhealthy *lifecycle.Failure
	// healthySince is set by a pass that follows a failure.
	checkedAt, healthySince time.Time
	// foundUnhealthy means that it has never passed, on the pod that this run has found.
	foundUnhealthy bool
}

func (c CheckHealth) learn(p *Plan, _ error, now time.Time) {
	p.answers.checkedAll = p.answers.checkedAll || c.all
	for i, ask := range c.Asks {
		n, failure := ask.On, c.Failures[i]
		switch {
		case failure == nil && n.Unhealthy != nil:
			n.healthySince = now
		// No answer may be the fault of a host that has just died, so the node only starts over.
		case failure != nil && failure.Answered() && !n.UpSince.IsZero() && !n.Stale():
			p.relapse(n, Relapse{Step: failure}, now)
		}
		n.foundUnhealthy = failure != nil && (n.foundUnhealthy || n.checkedAt.IsZero() && n.hasPod(n.firstPod))
		n.Unhealthy, n.checkedAt = failure, now
	}
}

func (n *Node) hasHealthCheck() bool { return n.has(lifecycle.IsHealthy) }

// isHealthy takes a node that the update has not started for healthy until it is asked, which precedes any stop.
func (p *Plan) isHealthy(n *Node) bool {
	if !n.hasHealthCheck() {
		n.Unhealthy = nil
		return true
	}
	return n.Unhealthy == nil && (!n.checkedAt.IsZero() || n.stop == nil && !n.Awaited && (!n.New() || !p.Spec.WaitForNewNodes))
}

func (p *Plan) checkHealthOf(nodes []*Node, all bool) Step {
	if len(nodes) == 0 {
		return nil
	}
	check := CheckHealth{all: all}
	for _, n := range nodes {
		ask, failure := p.askOf(lifecycle.IsHealthy, n, n)
		check.Asks, check.Failures = append(check.Asks, ask), append(check.Failures, failure)
	}
	return check
}

// pollHealth follows the nodes that are Ready and not up.
func (p *Plan) pollHealth() Step {
	return p.checkHealthOf(p.Where(func(n *Node) bool {
		return n.Health == Warming && n.hasHealthCheck() && p.lasted(n.checkedAt, healthPoll)
	}), false)
}

// checkAllHealth has the budget go by new answers before a Ready node stops.
func (p *Plan) checkAllHealth(stopping *Node) Step {
	if stopping.Health == Down || p.answers.checkedAll {
		return nil
	}
	return p.checkHealthOf(p.Where((*Node).hasHealthCheck), true)
}
