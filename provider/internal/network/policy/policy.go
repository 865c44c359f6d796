// Package policy has the inputs that say how nodes are restarted. It stands apart from package network so that
// settings, and with it a user's mocked tests, need no Kubernetes client.
package policy

import (
	"cmp"
	"time"
)

// Policy says how a rollout goes about it. It is stored in Pulumi state and the journal, so fields are only ever added.
type Policy struct {
	Strategy         Strategy       `json:"strategy"`
	MaxUnavailable   int            `json:"maxUnavailable"`
	DisruptionBudget bool           `json:"disruptionBudget"`
	TimeoutSeconds   int            `json:"timeoutSeconds"`
	MinReadySeconds  int            `json:"minReadySeconds"`
	WaitForNewNodes  bool           `json:"waitForNewNodes"`
	IgnoreUnhealthy  bool           `json:"ignoreUnhealthy"`
	PlacementCheck   PlacementCheck `json:"placementCheck"`
	Rebalance        bool           `json:"rebalance"`
	// Canary means that rollout.only is set. It holds back the removed instances too, which it cannot name.
	Canary           bool `json:"canary,omitempty"`
	Paused           bool `json:"paused,omitempty"`
	StopAfterSeconds int  `json:"stopAfterSeconds,omitempty"`
	ByZone           bool `json:"byZone,omitempty"`
	PrePull          bool `json:"prePull,omitempty"`
	// TrialSeconds is 0 for the default and NoTrial for none, and OnFailure is empty for Stop. So the defaults change no stored policy.
	TrialSeconds int       `json:"trialSeconds,omitempty"`
	OnFailure    OnFailure `json:"onFailure,omitempty"`
}

// Guarded says whether the rollout restarts the nodes, and not the StatefulSet controller.
func (p Policy) Guarded() bool { return p.Strategy == Guarded }

// Timeout is how long any one thing is waited for.
func (p Policy) Timeout() time.Duration { return time.Duration(p.TimeoutSeconds) * time.Second }

// MinReady is how long a node has to be Ready before it counts as up.
func (p Policy) MinReady() time.Duration { return time.Duration(p.MinReadySeconds) * time.Second }

// DefaultTimeoutSeconds is rollout.timeoutSeconds when the program gives none.
const DefaultTimeoutSeconds = 600

// The trial's length when the program gives none, and the TrialSeconds that turns it off.
const (
	DefaultTrialSeconds = 60
	NoTrial             = -1
)

// Trial is how long the first node on a new template has to stay up, or 0.
func (p Policy) Trial() time.Duration {
	if !p.Guarded() {
		return 0
	}
	return time.Duration(max(0, cmp.Or(p.TrialSeconds, DefaultTrialSeconds))) * time.Second
}

// Reverts says whether a failure puts the last good template back.
func (p Policy) Reverts() bool { return p.OnFailure == Revert }

// OnFailure says what follows a node's failure.
type OnFailure string

// The values of rollout.onFailure.
const (
	Stop   OnFailure = "stop"
	Revert OnFailure = "revert"
)

// Strategy says who restarts the nodes.
type Strategy string

// The values of rollout.strategy.
const (
	Guarded    Strategy = "guarded"
	Kubernetes Strategy = "kubernetes"
)

// PlacementCheck says what becomes of an edit that would strand a node.
type PlacementCheck string

// The values of placementCheck.
const (
	Refuse  PlacementCheck = "refuse"
	Warn    PlacementCheck = "warn"
	NoCheck PlacementCheck = "off"
	// Provision is Refuse, but for a node to which an autoscaler could give a host. That one runs on until the host is there.
	Provision PlacementCheck = "provision"
)

// Binds says whether a running node is never stopped while it would have no host.
func (c PlacementCheck) Binds() bool { return c == Refuse || c == Provision }
