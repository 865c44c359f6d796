package plan

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/peers"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// Input is all that a plan depends on, beside the plan before it.
type Input struct {
	Spec network.Spec
	// UIDs are those of Spec.Sets as the Kubernetes provider saw them, if known. They prove that Live is of the same cluster.
	UIDs []types.UID
	// Owner is network.Journal.Owner.
	Owner string
	// Edit is the network.EditOf the program.
	Edit string
	// OldBudget means that the network's disruption budget is still there, and that Pulumi deletes it after this run.
	OldBudget bool
	// Shrinks name the nodes that are to leave. A StatefulSet that someone else has scaled up is not among them.
	Shrinks []network.Shrink
	// Unapplied are the objects that wait for their turn. While there are any, Rendered has all the program's StatefulSets.
	Unapplied []drift.Ref
	Rendered  map[string]*appsv1.StatefulSet
	// Clients are the program's client Services. One that Moves has yet to be written.
	Clients []network.Client
	// WaitsFor names the networks that this one depends on, and that have work left. It is then held as by rollout.paused.
	WaitsFor []string
	// Command is nil for an update.
	Command *network.Targets
	// Peers has the nodes of the stack's other networks that are between two pods.
	Peers []peers.Work
	// Began is when the update did, for rollout.stopAfterSeconds. It is zero where none runs.
	Began time.Time
	Live  network.Snapshot
	// Outdated is why Live may be out of date, or nil.
	Outdated error
	Now      time.Time
}

// Plan is what is left to do, and the one step to take now.
type Plan struct {
	Input
	// Nodes has those that stay, in rollout order, and then those that leave.
	Nodes  []*Node
	Others network.Others
	// Queue holds the nodes that are to restart, in the order in which they will if nothing interferes.
	Queue []*Node
	// Departures is Queue for the nodes that are to leave, which they do first.
	Departures []*Node
	// PendingAfterRemoves are the nodes that have gone, and are owed an afterRemove.
	PendingAfterRemoves []PendingAfterRemove
	Growths             []network.Growth
	Step                Step
	// Until is when the passing of time alone may change the plan. It is zero if that never happens.
	Until time.Time

	memory
	// fresh is what the last plan's step has found out for this one, and found what this one's has for the next.
	fresh, found freshAnswers
	// doubt is why the reading cannot be acted on, or nil.
	doubt *Doubt
	// edit is a digest of the StatefulSets' present revisions and counts.
	edit string
	// foreignDownPods have the network's labels without being its nodes, and count against the budget.
	foreignDownPods []*Node
	// due are the nodes to stop now, and blockers those that the rollout waits for.
	due, blockers []*Node
	// stayers and members are the starts of Nodes: without those that leave, and without those that no StatefulSet asks for.
	stayers, members []*Node
	// services counts the Ready nodes of each of Clients that is not for one node alone.
	services []*served
	// toReplace has, by name, the claims that are to be replaced.
	toReplace map[string]*corev1.PersistentVolumeClaim
	// setAt has the index of each of Spec.Sets, which no run changes.
	setAt map[string]int
	// policy is the program's, which a revert narrows in Spec.
	policy policy.Policy
	// overtime means that rollout.stopAfterSeconds is over.
	overtime bool
}

// freshAnswers hold for one plan only, so that nothing is decided on them after another request.
type freshAnswers struct {
	// hosts answers ReadHosts. Most plans need none, and a large cluster is slow to read.
	hosts *HostsReading
	// confirmed answers Confirm, and stopped is the node whose Stop has just gone through.
	confirmed bool
	stopped   *Node
}

// memory is what one plan hands to the next, beside its nodes. A killed run loses it, so nothing in it may be
// needed to keep a promise afterwards: that goes in the journal.
type memory struct {
	// Removed names the nodes that this run has dismissed.
	Removed []string

	journal journalCopy
	// done has the requests that are not to be made again.
	done map[deed]bool
	// admitted holds the answer to each revision's dry run.
	admitted map[string]*corev1.Pod
	setback  *Setback
	moves    moves
	// zones has the zone of each host that a node has been on, under rollout.byZone.
	zones     map[string]string
	revisions network.Revisions
	// written has the StatefulSets as this run's own requests have left them.
	written map[string]*appsv1.StatefulSet
	// preferred is a node that goes out of turn, since the one whose turn it is would have no host yet.
	preferred string
	// trialPassed means that a node which this run has restarted has passed its trial, and proven that every node has had its turn.
	trialPassed, proven bool
	// revertBegun means that this run has failed and undoes its edit, and reverted that no node is left to go back.
	revertBegun, reverted bool
	// parsedSteps go by the annotations that they were read from.
	parsedSteps map[string]lifecycle.Steps
	answers     answers
	handOver    handOver

	outdatedSince, lingerSince time.Time
	// stoppedAt is when this run last stopped a Ready node.
	stoppedAt time.Time
}

// deed is something that this run has done to one object. Each feature declares its own kinds.
type deed struct {
	kind   deedKind
	object string
}

type deedKind string

func (m *memory) did(kind deedKind, object string) bool { return m.done[deed{kind, object}] }

func (m *memory) remember(kind deedKind, object string) {
	m.done = with(m.done, deed{kind, object}, true)
}

// with leaves the map of an earlier plan as it was.
func with[K comparable, V any](old map[K]V, key K, value V) map[K]V {
	updated := make(map[K]V, len(old)+1)
	maps.Copy(updated, old)
	updated[key] = value
	return updated
}

// rules are asked in turn, and the first step that one gives is taken. A rule changes nothing that a later rule or plan
// goes by: what it decides takes effect through its step. It reads the time through lasted, which also sets Until.
var rules = []func(*Plan) Step{
	(*Plan).distrust,
	(*Plan).readRevisions,
	(*Plan).revert,
	(*Plan).partition,
	(*Plan).discardClaims,
	(*Plan).recordAfterRemoves,
	(*Plan).sweepPulls,
	(*Plan).apply,
	(*Plan).moveServices,
	(*Plan).locate,
	(*Plan).grow,
	(*Plan).dropBudget,
	(*Plan).standInForController,
	(*Plan).reschedule,
	(*Plan).repair,
	(*Plan).afterRemove,
	// A node that has failed stops the rollout, also when the budget has room. Only what costs no Ready node comes before it.
	(*Plan).stopOnFailure,
	(*Plan).awaitHandOver,
	(*Plan).prePull,
	(*Plan).restart,
	(*Plan).pollHealth,
	(*Plan).concludeTrial,
	(*Plan).keepJournal,
	(*Plan).await,
	(*Plan).linger,
	(*Plan).settleServices,
	(*Plan).rebalance,
	(*Plan).finish,
}

// Make returns the plan that follows last, which is nil for a first look. It changes neither argument.
func Make(in Input, last *Plan) *Plan {
	if last == nil {
		last = beforeFirst(in)
	}
	for {
		p := last.next(in)
		p.Step = p.decide()
		change, internal := p.Step.(transition)
		if !internal {
			return p
		}
		change()
		p.found, last = p.fresh, p
	}
}

// next returns a plan that is up to date with the reading, and lacks only its step.
func (p *Plan) next(in Input) *Plan {
	in.Live = p.withOwnWrites(in.Live)
	next := &Plan{Input: in, memory: p.memory, fresh: p.found, setAt: p.setAt, policy: in.Spec.Policy, toReplace: in.Spec.ClaimsToReplace(in.Live)}
	next.Growths = in.Spec.Growths(in.Live, next.toReplace)
	if in.Command != nil {
		next.narrowToCommand()
	}
	if next.Reverting() {
		next.narrowToRevert()
	}
	next.Spec.Paused = next.Spec.Paused || next.AwaitsNetworks()
	limit := time.Duration(next.Spec.StopAfterSeconds) * time.Second
	next.overtime = limit > 0 && !in.Began.IsZero() && next.lasted(in.Began, limit)
	next.survey(p)
	next.services = next.shared()
	next.holdForClients()
	next.takeTurns()
	next.notePulls()
	return next
}

func (p *Plan) decide() Step {
	for _, rule := range rules {
		if step := rule(p); step != nil {
			return step
		}
	}
	return nil
}

func beforeFirst(in Input) *Plan {
	p := &Plan{memory: memory{journal: copyJournal(in.Live.Journal), revisions: in.Live.Revisions}, setAt: make(map[string]int, len(in.Spec.Sets))}
	for i, set := range in.Spec.Sets {
		p.setAt[set.Name] = i
	}
	return p
}

// HasWork says whether an update with no edit would do anything. Moves has the rest of the answer.
func (p *Plan) HasWork() bool {
	journal := p.journal.Journal
	return p.doubt != nil || len(p.Queue)+len(p.Departures)+len(p.Growths)+len(journal.Stops)+len(p.Live.Pulls)+len(p.Spec.Recreations(p.Live)) > 0 ||
		slices.ContainsFunc(p.BehindMissingVolume(), func(n *Node) bool { return n.Pod == nil || n.Dismissed() }) || slices.ContainsFunc(p.Nodes, p.lostItsClaim) ||
		journal.Reverting != "" || p.partition() != nil ||
		journal.HasPolicy() && (journal.Policy != p.policy || !slices.Equal(journal.Shrinks, p.unfinishedShrinks()) || !slices.Equal(journal.Replace, p.pendingEntries()))
}

// Settled says whether every node is up, and on its StatefulSet's template.
func (p *Plan) Settled() bool {
	return p.doubt == nil && len(p.PendingAfterRemoves) == 0 && !p.Reverting() &&
		!slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.Health == Down || n.NeedsNewPod() || n.inFlight() || n.Leaving() })
}

// AsItStands is the plan of an update with no edit, for whoever has only the cluster to go by.
func AsItStands(live network.Snapshot, outdated error, now time.Time, clients ...network.Client) *Plan {
	live = live.Journaled()
	return Make(Input{Spec: network.AsItStands(live), Edit: live.Journal.Reverting, Shrinks: live.Journal.Shrinks, Clients: clients, Live: live, Outdated: outdated, Now: now}, nil)
}

// On is a first look with the hosts, whose zones decide the order under rollout.byZone.
func (p *Plan) On(hosts network.Hosts) *Plan {
	last := beforeFirst(p.Input)
	last.found.hosts = &HostsReading{Hosts: hosts}
	return Make(p.Input, last)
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

// Restarted returns the nodes that this run has restarted, in that order.
func (p *Plan) Restarted() []*Node {
	nodes := p.Where(func(n *Node) bool { return n.Restarted })
	slices.SortStableFunc(nodes, func(a, b *Node) int { return a.askedAt.Compare(b.askedAt) })
	return nodes
}

// WakeBy returns Until, or the given moment if that comes first.
func (p *Plan) WakeBy(latest time.Time) time.Time {
	if !p.Until.IsZero() && p.Until.Before(latest) {
		return p.Until
	}
	return latest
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

func (p *Plan) named(name string) *Node {
	if at := slices.IndexFunc(p.Nodes, func(n *Node) bool { return n.Name == name }); at >= 0 {
		return p.Nodes[at]
	}
	return nil
}
