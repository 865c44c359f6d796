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

// Request is a step that asks the cluster for something, and may be refused.
type Request interface {
	Step
	Goal() Goal
}

// Learn takes in the answer to a step, for the next plan to go by. No answer comes any other way.
func (p *Plan) Learn(answered Step, err error, now time.Time) { answered.learn(p, err, now) }

// Wait is for the cluster to change, or for Plan.Until. One of its fields says why.
type Wait struct {
	step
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
	Outdated error
	// Brief means that the wait is not worth a word yet.
	Brief bool
}

// Fail ends the rollout.
type Fail struct {
	step
	Cause Cause
	Node  *Node
	// Err is set for Unreadable, Rejected and Unpulled, Setback for Refused, and Forecast where a node has no host.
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
	// Unreadable means that the cluster has no usable reading of the network.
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
	// Unreleased means that the node is to leave, and is down, so that its beforeRemove cannot run.
	Unreleased
	// StepFailed means that Err, a *lifecycle.Failure, is not worth another try.
	StepFailed
	// Unpulled means that the node's host cannot pull one of its new images.
	Unpulled
	// Interrupted is the driver's own: the operator has pressed Ctrl-C.
	Interrupted
)

// Done ends a rollout that has done all that it can.
type Done struct {
	step
	// Ungrown are the claims that are not bound yet.
	Ungrown []string
}
