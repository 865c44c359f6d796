package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
)

var noon = networktest.Noon

// scene plays the driver to a cluster that changes only when the test says so.
type scene struct {
	Input
	hosts     HostsReading
	hostsTake time.Duration
	plan      *Plan
	// answer is the cluster's to a request. Unset, each succeeds.
	answer func(Request) error
	// requests are those of the last call to play.
	requests []Request
}

func newScene(nodes ...string) *scene {
	live := networktest.Live(nodes...)
	return &scene{
		Input: Input{Spec: network.AsItStands(live), Live: live, Now: noon},
		hosts: HostsReading{Hosts: networktest.Hosts("host-a", "host-b", "host-c", "host-d")},
	}
}

// play takes steps until the rollout waits or ends, and tells those that an operator would notice.
func (s *scene) play() string {
	var story []string
	s.requests = nil
	for range 100 {
		s.plan = Make(s.Input, s.plan)
		if rulesChange(s.plan) {
			return "a rule has changed the plan"
		}
		switch step := s.plan.Step.(type) {
		case ReadHosts:
			s.plan.Learn(ReadHosts{Hosts: &s.hosts}, nil, s.after(s.hostsTake).Now)
		case Confirm:
			s.plan.Learn(Confirm{Agrees: true, Hosts: s.plan.fresh.hosts}, nil, s.Now)
		case Listen, ReadRevisions:
			s.plan.Learn(step, nil, s.Now)
		case Request:
			if s.ask(step) == nil && !slices.Contains([]string{"plan.Record", "plan.Try"}, fmt.Sprintf("%T", step)) {
				story = append(story, describeGoal(step.Goal()))
			}
		case Moved:
			s.plan.Learn(step, nil, s.Now)
			story = append(story, "moved "+step.Node.Name)
		case Wait:
			s.plan.Learn(step, nil, s.Now)
			return strings.Join(append(story, describeWait(step)), ", ")
		case Fail:
			return strings.Join(append(story, describeFailure(step)), ", ")
		case Done:
			return strings.Join(append(story, "done"), ", ")
		}
	}
	return "no end"
}

// rulesChange asks every rule, also those that Make did not get to, and looks for a change other than to Until.
func rulesChange(made *Plan) bool {
	state := func(p Plan) (Plan, []Node) {
		var nodes []Node
		for _, n := range slices.Concat(p.Nodes, p.foreignDownPods) {
			nodes = append(nodes, *n)
		}
		p.Until = time.Time{}
		return p, nodes
	}
	p := *made
	planBefore, nodesBefore := state(p)
	for _, rule := range rules {
		if rule(&p); p.doubt != nil {
			break // The other rules rely on every StatefulSet being there.
		}
	}
	planAfter, nodesAfter := state(p)
	return !reflect.DeepEqual(planBefore, planAfter) || !reflect.DeepEqual(nodesBefore, nodesAfter)
}

func (s *scene) ask(request Request) (err error) {
	if s.requests = append(s.requests, request); s.answer != nil {
		err = s.answer(request)
	}
	if record, ok := request.(Record); ok && err == nil {
		s.Live.Journal = record.Journal
	}
	s.plan.Learn(request, err, s.Now)
	return err
}

func describeGoal(goal Goal) string {
	verb := map[Action]string{RestartNode: "restart", RescheduleNode: "reschedule", GrowClaim: "grow", DeleteOldBudget: "delete the old budget"}[goal.Action]
	return strings.TrimSpace(verb + " " + goal.Name + " " + goal.Detail)
}

func describeWait(wait Wait) string {
	switch {
	case wait.Node != nil:
		return "wait for " + wait.Node.Name
	case wait.Setback != nil:
		return "wait to " + describeGoal(wait.Setback.Goal)
	case wait.Outdated != nil:
		return "wait for the cluster"
	}
	return "wait for " + wait.Claim
}

func describeFailure(fail Fail) string {
	cause := [...]string{"unreadable", "refused", "rejected", "stranding", "timed out", "hopeless", "relapsed"}[fail.Cause]
	if fail.Node != nil {
		return "fail: " + fail.Node.Name + " " + cause
	}
	return "fail: " + cause
}

// set gives an instance another pod.
func (s *scene) set(instance, words string) *scene {
	s.Live.Pods = maps.Clone(s.Live.Pods)
	delete(s.Live.Pods, "net-"+instance+"-0")
	if pod := networktest.Pod(instance, words); pod != nil {
		s.Live.Pods[pod.Name] = pod
	}
	return s
}

func (s *scene) after(span time.Duration) *scene {
	s.Now = s.Now.Add(span)
	return s
}

// kill leaves only what is in the cluster.
func (s *scene) kill() *scene {
	s.plan = nil
	return s
}

func refusing[R Request](err error) func(Request) error {
	return func(request Request) error {
		if _, ok := request.(R); ok {
			return err
		}
		return nil
	}
}
