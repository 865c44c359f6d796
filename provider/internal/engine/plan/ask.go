package plan

import (
	"cmp"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Ask runs a lifecycle step. Its error is a *lifecycle.Failure.
type Ask struct {
	Kind lifecycle.Kind
	// Step has its variables replaced.
	Step lifecycle.Step
	// On is the node to run it on, and About names the one that stops.
	On    *Node
	About string
	goal  Goal
}

// Goal implements Request.
func (a Ask) Goal() Goal { return a.goal }

// lifecycleSteps is what a node has of them.
type lifecycleSteps struct {
	// Steps are those of its instance.
	Steps lifecycle.Steps
	// released means that its beforeRemove has passed.
	released bool
}

// answers hold only until the run waits or stops a node, so that each choice is made on new ones.
type answers struct {
	leads map[string]bool
	// mayStop is the pod whose canStop has passed.
	mayStop types.UID
	// checkedAll means that every Ready node's isHealthy has been run.
	checkedAll bool
}

// readSteps goes by the program where the StatefulSet has yet to be updated.
func (p *Plan) readSteps(n *Node) {
	n.released = n.Leaving() && n.Pod != nil && (n.released || n.stop != nil && n.stop.Released)
	text := p.stepsOf(n.Set)
	steps, known := p.parsedSteps[text]
	if !known && text != "" {
		var err error
		if steps, err = lifecycle.Parse(text); err != nil {
			p.doubt = &Doubt{Kind: BadSteps, Set: n.Set.Name, Err: err}
			return
		}
		p.parsedSteps = with(p.parsedSteps, text, steps)
	}
	n.Steps = steps
}

func (p *Plan) stepsOf(set *appsv1.StatefulSet) string {
	return cmp.Or(p.Rendered[set.Name], set).Annotations[lifecycle.Annotation]
}

// has says whether a step is to run on the node. One that is down has none, and nor has one that has been taken out of service.
func (n *Node) has(kind lifecycle.Kind) bool {
	return n.Steps[kind] != nil && n.Health != Down && !n.released
}

// mayLead is true until the node has been asked.
func (p *Plan) mayLead(n *Node) bool {
	_, asked := p.answers.leads[n.Name]
	return n.has(lifecycle.IsLeader) && !asked
}

// awaitApplication waits while the application may not know of a node that is stopping, or a leader's successor is on its way up.
func (p *Plan) awaitApplication(n *Node) Step {
	stopping := func(other *Node) bool { return other.inFlight() && other.Pod != nil && !other.Present() }
	if n.has(lifecycle.CanStop) && slices.ContainsFunc(p.Nodes, stopping) || n.has(lifecycle.HandOver) && p.answers.leads[n.Name] && !p.quiet() {
		return notYet{}
	}
	return nil
}

func (p *Plan) askIfLeader(n *Node) Step {
	if !p.mayLead(n) {
		return nil
	}
	return p.ask(lifecycle.IsLeader, n, n)
}

func (p *Plan) canStopHasPassed(n *Node) bool { return n.hasPod(p.answers.mayStop) }

// nextStep returns the step that has yet to pass before a node stops, or nothing.
func (p *Plan) nextStep(n *Node) lifecycle.Kind {
	switch {
	case n.has(lifecycle.HandOver) && p.answers.leads[n.Name] && p.peerOf(n.Member) != nil:
		return lifecycle.HandOver
	case n.has(lifecycle.CanStop) && !p.canStopHasPassed(n) && !p.flees(n):
		return lifecycle.CanStop
	case n.has(lifecycle.BeforeRemove) && n.Leaving():
		return lifecycle.BeforeRemove
	}
	return ""
}

// peerOf returns a Ready node that stays, or nil. The best is one that has no restart to come, and then one of the same instance.
func (p *Plan) peerOf(node network.Member) *Node {
	return bestPeer(p.stayers, node, func(n *Node) []bool {
		return []bool{!n.Stale() && !n.Requested, n.Set.Name == node.Set.Name, n.Health == Up}
	})
}

// bestPeer takes a function that lists a node's merits, the weightiest first.
func bestPeer(among []*Node, node network.Member, merits func(*Node) []bool) (peer *Node) {
	best := -1
	for _, n := range among {
		rank := 0
		for _, merit := range merits(n) {
			if rank *= 2; merit {
				rank++
			}
		}
		if n.Health != Down && n.Name != node.Name && rank > best {
			peer, best = n, rank
		}
	}
	return peer
}

// ask runs a step on the way to stopping a node.
func (p *Plan) ask(kind lifecycle.Kind, on, stopping *Node) Step {
	ask, failure := p.askOf(kind, on, stopping)
	if failure != nil {
		return p.hindered(ask, failure)
	}
	return p.request(ask)
}

// askOf also returns why the step cannot run, or nil. A possible successor whose instance lacks the step is asked with the stopping node's.
func (p *Plan) askOf(kind lifecycle.Kind, on, stopping *Node) (Ask, *lifecycle.Failure) {
	ask := Ask{Kind: kind, Step: *cmp.Or(on.Steps[kind], stopping.Steps[kind]), On: on, About: stopping.Name, goal: stopping.stopGoal()}
	var peer lifecycle.Party
	if ask.Step.NamesPeer() {
		found := p.peerOf(on.Member)
		if found == nil {
			return ask, lifecycle.NoPeer(kind, on.Name)
		}
		peer = found.Party()
	}
	ask.Step = p.inFirstContainer(ask.Step.For(on.Party(), peer), on)
	return ask, nil
}

// inFirstContainer names the container of a step that does not. Admission, or a hand edit, may put another first in the pod.
// A pod that lacks the program's first container goes by the template that it was made from.
func (p *Plan) inFirstContainer(step lifecycle.Step, on *Node) lifecycle.Step {
	names := []string{""}
	if at, wanted := p.setAt[on.Set.Name]; wanted {
		names[0] = p.Spec.Sets[at].Container
	}
	if step.Container != "" || on.Pod == nil {
		return step
	}
	has := func(name string) bool {
		return slices.ContainsFunc(on.Pod.Spec.Containers, func(container corev1.Container) bool { return container.Name == name })
	}
	if !has(names[0]) {
		for _, container := range cmp.Or(p.revisions.Template(on.Revision()), &on.Set.Spec.Template).Spec.Containers {
			names = append(names, container.Name)
		}
	}
	if at := slices.IndexFunc(names, has); at >= 0 {
		step.Container = names[at]
	}
	return step
}

// learn does not end a setback when a question passes, since its timeout covers the whole way to the stop.
func (a Ask) learn(p *Plan, err error, now time.Time) {
	n := a.On
	failure, _ := errors.AsType[*lifecycle.Failure](err)
	switch {
	case a.Kind == lifecycle.IsLeader && p.handOver.pod != "":
		p.learnWhoLeads(n, failure)
	case a.Kind == lifecycle.IsLeader && (failure == nil || failure.No):
		p.answers.leads = with(p.answers.leads, n.Name, failure == nil)
		if failure == nil && p.preferred == n.Name {
			p.preferred = "" // Another may do as well.
		}
	case err != nil:
		p.setBack(a, err, now)
	case a.Kind == lifecycle.HandOver:
		p.beginHandOver(n, now)
	case a.Kind == lifecycle.CanStop:
		p.answers.mayStop = n.Pod.UID
	case a.Kind == lifecycle.BeforeRemove:
		n.released, p.setback, p.answers.checkedAll = true, nil, false
	default:
		p.remember(ranAfterRemove, a.About)
		p.setback = nil
	}
}

// stepPatience is how long a step that fails is tried again. One that changes something is not repeated for long.
func stepPatience(kind lifecycle.Kind) time.Duration {
	switch kind {
	case lifecycle.BeforeRemove:
		return 0
	case lifecycle.HandOver, lifecycle.AfterRemove:
		return time.Minute
	}
	return untilTimeout
}

// StepsToRun returns, for each kind of step, the nodes about which this update may run it.
func (p *Plan) StepsToRun(moving []*Node) map[lifecycle.Kind][]*Node {
	steps := map[lifecycle.Kind][]*Node{}
	stopping := slices.Concat(p.Departures, p.Queue, moving)
	if slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.inFlight() || slices.Contains(stopping, n) && !n.InPlace }) {
		steps[lifecycle.IsHealthy] = p.Where(func(n *Node) bool { return n.Steps[lifecycle.IsHealthy] != nil && !n.Dismissed() })
	}
	for _, n := range stopping {
		for kind := range n.Steps {
			removal := kind == lifecycle.BeforeRemove || kind == lifecycle.AfterRemove
			switch {
			case n.InPlace, removal && !n.Leaving(), kind == lifecycle.HandOver && len(p.Nodes) == 1, slices.Contains(steps[kind], n):
			case kind == lifecycle.IsHealthy, kind == lifecycle.CanStop && p.flees(n):
			case n.has(kind), kind == lifecycle.AfterRemove && len(p.stayers) > 0:
				steps[kind] = append(steps[kind], n)
			}
		}
	}
	return steps
}
