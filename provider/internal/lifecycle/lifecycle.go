// Package lifecycle holds the steps by which a rollout asks the application, and judges their answers. It is pure.
package lifecycle

import (
	"encoding/json"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Annotation, on a StatefulSet, holds its Steps as JSON. So `status` knows them, and a removed instance keeps them.
const Annotation = "nodenetwork/lifecycle"

// Kind says when a step runs.
type Kind string

// The kinds of step.
const (
	IsHealthy    Kind = "isHealthy"
	IsLeader     Kind = "isLeader"
	HandOver     Kind = "handOver"
	CanStop      Kind = "canStop"
	BeforeRemove Kind = "beforeRemove"
	AfterRemove  Kind = "afterRemove"
)

// IsQuestion is true of the steps that only ask, and change nothing.
func (k Kind) IsQuestion() bool { return k == IsHealthy || k == IsLeader || k == CanStop }

// Kinds are in the order in which one node meets them.
var Kinds = []Kind{IsHealthy, IsLeader, HandOver, CanStop, BeforeRemove, AfterRemove}

// Steps are the lifecycle steps of one instance.
type Steps map[Kind]*Step

// Step is a command or a request. It is stored in the cluster, so fields are only ever added.
type Step struct {
	Exec           *corev1.ExecAction    `json:"exec,omitempty"`
	HTTPGet        *corev1.HTTPGetAction `json:"httpGet,omitempty"`
	Container      string                `json:"container,omitempty"`
	Match          string                `json:"match,omitempty"`
	TimeoutSeconds int                   `json:"timeoutSeconds,omitempty"`
}

// Parse reads the Annotation, which may be empty.
func Parse(annotation string) (steps Steps, err error) {
	if annotation == "" {
		return nil, nil
	}
	// Its message might quote a secret.
	if json.Unmarshal([]byte(annotation), &steps) != nil {
		return nil, errDamaged
	}
	for _, step := range steps {
		if step == nil || (step.Exec == nil) == (step.HTTPGet == nil) {
			return nil, errDamaged
		}
	}
	return steps, nil
}

var errDamaged = errors.New("its annotation " + Annotation + " is damaged. Remove that, and run `pulumi up --refresh`")

// questionTimeout is the default for the steps that only ask.
const questionTimeout = 30 * time.Second

// Timeout is how long one run of a step may take, given rollout.timeoutSeconds. It is 0 for no limit.
func (s Step) Timeout(kind Kind, rollout time.Duration) time.Duration {
	switch {
	case s.TimeoutSeconds > 0:
		return time.Duration(s.TimeoutSeconds) * time.Second
	case kind == BeforeRemove:
		return 0
	case kind.IsQuestion():
		return min(questionTimeout, rollout)
	}
	return rollout
}

// Subresource is the part of a pod that the step needs the right to create.
func (s Step) Subresource() string {
	if s.Exec != nil {
		return "exec"
	}
	return "portforward"
}
