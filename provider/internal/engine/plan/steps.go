package plan

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
)

// Step is what the driver does next. Where it has an answer, the driver fills that in and hands the step to Learn.
type Step interface {
	learn(p *Plan, err error, now time.Time)
}

// step is embedded in a Step that has no answer.
type step struct{}

func (step) learn(*Plan, error, time.Time) {}

// transition is a step that needs no request. Make takes it, and plans again on the same reading. It has to keep its rule
// from giving it a second time.
type transition func()

func (t transition) learn(*Plan, error, time.Time) { t() }

// Request is a step that asks the cluster for something, and may be refused.
type Request interface {
	Step
	Goal() Goal
}

// Learn takes in the answer to a step, for the next plan to go by. No answer comes any other way.
func (p *Plan) Learn(answered Step, err error, now time.Time) { answered.learn(p, err, now) }

// Wait is for the cluster to change, or for Plan.Until. One of its fields says why.
type Wait struct {
	Node *Node
	// Claim has to be bound before it can grow.
	Claim   string
	Setback *Setback
	// Leader has been asked to hand over.
	Leader *Node
	// Resizing waits for its kubelet, and Pulling for their hosts to have their new images.
	Resizing *Node
	Pulling  []*Node
	// Outdated is why the reading cannot be acted on.
	Outdated *Doubt
	// Brief means that the wait is not worth a word yet.
	Brief bool
}

func (w Wait) learn(p *Plan, _ error, _ time.Time) {
	if p.answers = (answers{}); w.Node != nil {
		p.setback = nil // Whatever was refused is not asked for now, so its timeout starts afresh.
		for _, n := range p.due {
			n.opened = ""
		}
	}
}

// Fail ends the rollout.
type Fail struct {
	step
	Cause Cause
	Node  *Node
	// Err is set for Rejected, Setback for Refused, and Forecast where a node has no host.
	Err      error
	Setback  *Setback
	Forecast *placement.Outcome
	// Pins are the claims without which a node that has no host would have one.
	Pins []*corev1.PersistentVolumeClaim
	// Loss is the driver's to add, where Node is down.
	Loss *HostLoss
}

// Cause is why a rollout fails.
type Cause int

const (
	// Unreadable means that the plan's Doubt has not cleared, or never will.
	Unreadable Cause = iota
	// Refused means that a request has failed for good, or for too long.
	Refused
	// Rejected means that the API server would not admit the node's next pod.
	Rejected
	// Stranding means that the node's next pod would have no host.
	Stranding
	// TimedOut means that the node was not Ready in time.
	TimedOut
	// Hopeless means that the node is in trouble that will not clear.
	Hopeless
	// Relapsed means that the node had been up, and has failed within its trial or rollout.minReadySeconds.
	Relapsed
	// NotHealthy means that the node is Ready, and its isHealthy has not passed in time.
	NotHealthy
	// Unreleased means that the node is to leave, and is down, so that its beforeRemove cannot run.
	Unreleased
	// StillLeads and NoLeader mean that the node's handOver has passed, and no other node has taken the lead in time.
	// Err is set if a node could not be asked.
	StillLeads
	NoLeader
	// Unpulled means that the node's host cannot pull one of its new images, and PullTimedOut that it has not in time.
	Unpulled
	PullTimedOut
	// PullPodFailed and PullPodGone mean that the pod which was to pull them has ended early.
	PullPodFailed
	PullPodGone
	// Interrupted is the driver's own: the operator has pressed Ctrl-C.
	Interrupted
)

// Done ends a rollout that has done all that it can.
type Done struct {
	step
	// Ungrown are the claims that are not bound yet.
	Ungrown []string
}
