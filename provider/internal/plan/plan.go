// Package plan decides what a rollout does. It is pure: the preview, the Rollout's Diff, `status` and the driver
// hand it a reading of the cluster and the time, and have no rule of their own.
package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Input is all that a plan depends on, beside the plan before it.
type Input struct {
	Spec network.Spec
	// UIDs are those of Spec.Sets as the Kubernetes provider saw them, if known. They prove that Live is of the same cluster.
	UIDs []types.UID
	Live network.Snapshot
	// Outdated is why Live may be out of date, or nil.
	Outdated error
	// Hosts is set only in answer to ReadHosts. Most plans need none, and a large cluster is slow to read.
	Hosts *HostsReading
	Now   time.Time
}

// HostsReading is the answer to ReadHosts.
type HostsReading struct {
	network.Hosts
	Err error
}

// Plan is what is left to do, and the one step to take now.
type Plan struct {
	Input
	// Nodes are in rollout order.
	Nodes  []*Node
	Others network.Others
	// Queue holds the nodes that are to restart, in the order in which they will if nothing interferes.
	Queue   []*Node
	Growths []network.Growth
	Step    Step
	// Until is when the passing of time alone may change the plan. It is zero if that never happens.
	Until time.Time

	memory
	// doubt is why the reading cannot be acted on, or nil.
	doubt error
	// edit is Stop.Edit for the present templates.
	edit string
	// strangers are the foreign pods that are down.
	strangers []*Node
	// due are the nodes to stop now, and blockers those that the rollout waits for.
	due, blockers []*Node
}

// memory is what one plan hands to the next, beside its nodes. A killed run loses it, so nothing in it may be
// needed to keep a promise afterwards: that goes in the journal.
type memory struct {
	journal journalCopy
	// admitted holds the answer to each revision's dry run, and grown the version at which each claim was patched.
	admitted map[string]*corev1.PodSpec
	grown    map[string]string
	setback  *Setback
	moves    moves

	outdatedSince, lingerSince time.Time
}

// rules are asked in turn, and the first step that one gives is taken.
var rules = []func(*Plan) Step{
	(*Plan).distrust,
	(*Plan).grow,
	(*Plan).reschedule,
	(*Plan).repair,
	// A node that has failed stops the rollout, also when the budget has room. Only repairs come before it.
	(*Plan).stopOnFailure,
	(*Plan).restart,
	(*Plan).keepJournal,
	(*Plan).await,
	(*Plan).linger,
	(*Plan).rebalance,
	(*Plan).finish,
}

// Make returns the plan that follows last, which is nil for a first look. It changes neither argument.
func Make(in Input, last *Plan) *Plan {
	if last == nil {
		last = &Plan{memory: memory{journal: journalCopy{Journal: in.Live.Journal, written: in.Live.Journal.InCluster()}}}
	}
	p := &Plan{Input: in, memory: last.memory, Growths: in.Spec.Growths(in.Live)}
	p.survey(last)
	p.takeTurns()
	for _, rule := range rules {
		if p.Step = rule(p); p.Step != nil {
			break
		}
	}
	return p
}

// HasWork says whether an update with no edit would do anything. Moves has the rest of the answer.
func (p *Plan) HasWork() bool {
	journal := p.journal.Journal
	return p.doubt != nil || len(p.Queue)+len(p.Growths)+len(journal.Stops) > 0 || journal.InCluster() && journal.Policy != p.Spec.Policy
}

// Settled says whether every node is up, and on its StatefulSet's template.
func (p *Plan) Settled() bool {
	return p.doubt == nil && !slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.Health == Down || n.Stale() || n.inFlight() })
}

// AsItStands is the plan of an update with no edit, for whoever has only the cluster to go by.
func AsItStands(live network.Snapshot, outdated error, now time.Time) *Plan {
	live = live.Journaled()
	return Make(Input{Spec: network.AsItStands(live), Live: live, Outdated: outdated, Now: now}, nil)
}

// Where returns the nodes that match.
func (p *Plan) Where(matches func(*Node) bool) (nodes []*Node) {
	for _, n := range p.Nodes {
		if matches(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// lasted says whether a span has passed since a moment. Every rule reads the time through it, so that Until is right.
func (p *Plan) lasted(since time.Time, span time.Duration) bool {
	end := since.Add(span)
	if !p.Now.Before(end) {
		return true
	}
	if p.Until.IsZero() || end.Before(p.Until) {
		p.Until = end
	}
	return false
}
