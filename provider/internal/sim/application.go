package sim

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
)

// application is what runs on the nodes: it has a leader, and answers lifecycle steps.
type application struct {
	leader    string
	leadSince time.Duration
	electing  bool
	// stepsPassed has each step but isLeader that has passed, as in "canStop net-a-0".
	stepsPassed []string
	// These are when its faults end.
	failingUntil, hangingUntil, deafUntil time.Duration
}

const (
	longestStep, longestDecommission = time.Second, 40 * time.Second
	// stepTimeout is longer than a decommission takes, and also than rollout.timeoutSeconds may be.
	stepTimeout = 70
)

// stepOf gives a step its kind and its node as the command.
func stepOf(kind lifecycle.Kind) property.Value {
	command := []property.Value{property.New(string(kind)), property.New("$(node.name)")}
	if kind == lifecycle.HandOver {
		command = append(command, property.New("$(peer.name)"))
	}
	return tree.Set(property.Value{}, tree.List(command...), "exec", "command")
}

// everyStep has all but isHealthy.
var everyStep = func() property.Value {
	steps := tree.Fields{}
	for _, kind := range lifecycle.Kinds[1:] {
		steps[string(kind)] = stepOf(kind)
	}
	return tree.Set(tree.Map(steps), tree.Int(stepTimeout), string(lifecycle.BeforeRemove), "timeoutSeconds")
}()

func (w *world) giveLead(node string) {
	if isReady(w.pods[node]) && w.leader != node {
		w.tell("%s leads", node)
		w.leader, w.leadSince = node, w.now
		w.leadChanges++
	}
}

// watchLead has the Ready nodes elect one when the leader is down. Only the histories with steps spend time on that.
func (w *world) watchLead(changed string) {
	if changed == w.leader && !isReady(w.pods[changed]) {
		w.leader = ""
	}
	if w.leader != "" || w.electing || !w.program.Steps {
		return
	}
	w.electing = true
	w.after(w.upTo(3*time.Second), func() {
		ready := slices.DeleteFunc(slices.Clone(w.nodes), func(node string) bool { return !isReady(w.pods[node]) })
		if w.electing = false; w.leader == "" && len(ready) > 0 {
			w.giveLead(pick(w.dice, ready...))
		}
	})
}

func (s *session) MayRun(ctx context.Context, _, _ string) error {
	return s.request(ctx, func() error { return nil })
}

func (s *session) Run(ctx context.Context, pod *corev1.Pod, step lifecycle.Step, timeout time.Duration) (answer lifecycle.Answer, err error) {
	kind, about := lifecycle.Kind(step.Exec.Command[0]), step.Exec.Command[1]
	if kind == lifecycle.IsHealthy {
		return s.checkHealth(ctx, pod, timeout)
	}
	err = s.write(ctx, func() error {
		if s.now < s.hangingUntil {
			s.pass(timeout)
			return context.DeadlineExceeded
		}
		if s.pass(s.upTo(longestStep)); s.pods[pod.Name] == nil || !s.containers[s.pods[pod.Name].UID].running {
			return errUnreachable
		}
		if kind != lifecycle.IsLeader {
			s.tell("%s runs on %s", strings.Join(step.Exec.Command, " "), pod.Name)
		}
		switch {
		case kind == lifecycle.IsLeader && s.leader != about, kind != lifecycle.IsLeader && s.now < s.failingUntil:
			answer.Code = 1
			_, _ = answer.Err.Write([]byte("the application is busy")) // An Output takes whatever it is given.
		case kind == lifecycle.HandOver && s.now >= s.deafUntil:
			s.after(s.upTo(5*time.Second), func() { s.passLead(about, step.Exec.Command[2]) })
		case kind == lifecycle.BeforeRemove:
			s.pass(s.upTo(longestDecommission))
		}
		if answer.Code == 0 {
			s.judgeStep(kind, about)
		}
		if answer.Code == 0 && kind != lifecycle.IsLeader {
			s.stepsPassed = append(s.stepsPassed, string(kind)+" "+about)
		}
		return nil
	})
	return answer, err
}

func (s *session) checkHealth(ctx context.Context, asked *corev1.Pod, timeout time.Duration) (answer lifecycle.Answer, err error) {
	err = s.write(ctx, func() error {
		switch pod := s.pods[asked.Name]; {
		case s.now < s.hangingUntil:
			s.pass(timeout)
			return context.DeadlineExceeded
		case pod == nil || !s.containers[pod.UID].running || s.now < s.failingUntil:
			return errUnreachable
		case s.isUnhealthy(pod):
			answer.Code, s.disturbed = 1, true
			_, _ = answer.Out.Write([]byte("far behind its peers")) // An Output takes whatever it is given.
		}
		return nil
	})
	return answer, err
}

func (w *world) passLead(from, to string) {
	if w.leader == from {
		w.giveLead(to)
	}
}
