package sim

import (
	"fmt"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// History is a cluster, and what an operator and bad luck do to it.
type History struct {
	Hosts int
	// Pace is the longest that a node takes to stop, or to turn Ready.
	Pace time.Duration
	// Quorum means that a node is Ready only while most nodes work.
	Quorum bool
	// Forgetful means that the scheduler misses that a repelling pod has gone, as some versions do.
	Forgetful bool
	// QuotasHidden means that the account may not list quotas.
	QuotasHidden bool
	// Autoscales means that a host is added for each pod that has none.
	Autoscales bool
	// Foreign has the nodes that someone else runs before the first update, if any.
	Foreign *Program
	Updates []Update
	// Last is the sound program that has to settle the network once the faults have stopped.
	Last Program
	// Plain means that the tests' real control plane can play the history too. It has no Last.
	Plain bool
}

func (h History) String() string {
	return fmt.Sprintf("%d hosts, nodes that take up to %s, quorum %t, forgetful scheduler %t", h.Hosts, h.Pace, h.Quorum, h.Forgetful)
}

// Update is one `pulumi up`, or a command.
type Update struct {
	Program Program
	// Command, unless nil, runs in place of the update. Its Hosts may name nodes, which stand for the hosts that they have then.
	Command *network.Command
	DryRun  bool
	// Replace names the nodes whose claims the operator adds to replaceClaims. Earlier entries stay in the program.
	Replace []string
	Faults  []Fault
	// Pause passes before it starts, after the faults that come before it.
	Pause time.Duration
	// KillAt names a node whose next pod is kept from turning Ready until the update has been killed.
	KillAt string
}

// Fault is one piece of bad luck.
type Fault struct {
	Kind FaultKind
	// Node is the one that it strikes, or whose host it does.
	Node string
	// At counts the update's requests, answers and waits. At 0 the fault comes before the update.
	At int
	// For is how long it lasts. With 0, it lasts until all faults stop.
	For time.Duration
}

// FaultKind is what goes wrong.
type FaultKind int

// The kinds of fault.
const (
	Unready FaultKind = iota
	Crash
	PodDeleted
	Drain
	Cordon
	HostDies
	HostLost
	ClaimDeleted
	HostShunned
	HandEdit
	HostAdded
	QuotaCut
	StalledWatch
	BusyRegistry
	SlowController
	SlowBudget
	BrokenWatch
	LostReplies
	Outage
	Interrupt
	Kill
	KillUnsaved
	LeadMoves
	StepsFail
	StepsHang
	HandOverIgnored
	RetainDenied
	ScaledByHand
	RetentionByHand
	OtherRunActs
	OtherRunTakes
	ClusterUpgraded
	RivalCommand
	faultKinds
)

func (k FaultKind) String() string {
	return [faultKinds]string{
		"unready node", "crashing node", "pod deleted by hand", "drain", "cordon", "dead host", "lost host",
		"claim deleted under its pod", "admission rules a host out", "template edited by hand", "added host", "quota cut", "silently stalled watch", "busy registry",
		"slow StatefulSet controller", "slow budget controller", "broken watch", "lost requests and replies", "API outage", "Ctrl-C", "kill", "kill that saves nothing",
		"the lead moves", "steps fail", "steps hang", "handOver does nothing", "volumes may not be changed",
		"scaled up by hand", "retention policy set to Delete", "another run acts", "renewals fail, and another run takes the network",
		"Kubernetes is upgraded", "someone tries a command meanwhile",
	}[k]
}
