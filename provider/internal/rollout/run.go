package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

const (
	// tick is how often timeouts are looked at when the watches are quiet. It sends no request.
	tick = 250 * time.Millisecond
	// A refused request is sent again after a pause that doubles between these two. The first is short because
	// a disruption budget's status follows a node's readiness by some milliseconds.
	firstPause, longestPause = 20 * time.Millisecond, 2 * time.Second
)

// Reporter shows the operator what a rollout is doing.
type Reporter interface {
	Status(text string)
	Info(text string)
	Warn(text string)
}

// Job is one run of a rollout.
type Job struct {
	Spec    Spec
	Settled Settled
	// UIDs are those of Spec.Sets as the Kubernetes provider saw them. They prove that Client reaches the same cluster.
	UIDs     []types.UID
	Client   *cluster.Client
	Reporter Reporter
	// Secrets are kept out of what is quoted from containers.
	Secrets mask.Secrets
}

type run struct {
	Job
	view    *cluster.NetworkView
	changed chan struct{}

	now     time.Time
	network cluster.Network
	nodes   []*node
	others  Others
	// strangers are the foreign pods that have held the rollout up.
	strangers map[types.UID]*node
	// blindSince is when the view last stopped being usable.
	blindSince time.Time

	hosts    *cluster.HostsView
	hostsErr error
	// admitted holds the answer to each revision's dry run.
	admitted map[string]*corev1.PodSpec
	// grown holds the version at which each claim was patched.
	grown       map[string]string
	rebalancing rebalancing

	retryAt     time.Time
	pause       time.Duration
	lingerSince time.Time
	status      string
	// shown is the node that the status line says the rollout is waiting for.
	shown         *node
	toldOfCrashes bool
	warned        map[string]bool
}

// Run grows the claims, replaces the stale nodes and rebalances. It returns what to hand to the next run, also
// when it fails. Everything else that it goes by is in the cluster, so a rerun resumes.
func Run(ctx context.Context, job Job) (Settled, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &run{
		Job: job, changed: make(chan struct{}, 1), strangers: map[types.UID]*node{},
		admitted: map[string]*corev1.PodSpec{}, grown: map[string]string{}, warned: map[string]bool{},
		rebalancing: rebalancing{moved: map[string]bool{}},
	}
	if err := r.loop(ctx); err != nil {
		if ctx.Err() != nil {
			err = r.interruption(ctx)
		}
		return r.unsettled(), r.explain(err)
	}
	return r.settled(), nil
}

func (r *run) loop(ctx context.Context) (err error) {
	if r.view, err = r.Client.ReadNetwork(ctx, r.Spec.Namespace, r.Spec.Network); err != nil {
		return err
	}
	if err := r.view.Follow(ctx, r.wake); err != nil {
		return err
	}
	for {
		if done, err := r.step(ctx); done || err != nil {
			return err
		}
		pause := tick
		if untilRetry := time.Until(r.retryAt); untilRetry > 0 {
			pause = min(pause, untilRetry)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-r.changed:
		case <-time.After(pause):
		}
	}
}

func (r *run) wake() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// step looks at the network once, and restarts at most one node.
func (r *run) step(ctx context.Context) (done bool, err error) {
	r.shown = nil
	if usable, err := r.look(); !usable {
		return false, err
	}
	if err := r.growClaims(ctx); err != nil {
		return false, err
	}
	r.retryPending(ctx)

	quiet := !slices.ContainsFunc(r.nodes, func(n *node) bool { return n.inFlight(r.Spec) })
	var next *node
	if due := Next(r.states(quiet), r.Spec.MaxUnavailable); len(due) > 0 {
		next = r.nodes[due[0]]
	}
	blockers := r.blockers(quiet, next)
	// A node that has failed stops the rollout, also when the budget has room. Only repairs come before it.
	if next == nil || next.health != Down {
		if err := r.checkOn(ctx, blockers); err != nil {
			return false, err
		}
	}
	switch {
	case next != nil:
		return false, r.restart(ctx, next, quiet)
	case len(blockers) > 0:
		return false, r.waitFor(ctx, blockers[0])
	case r.linger(), r.rebalance(ctx):
		return false, nil
	}
	r.conclude()
	return true, nil
}

// look refreshes the nodes. It returns false while the view cannot be acted on.
func (r *run) look() (usable bool, err error) {
	r.now, r.network = time.Now(), r.view.Now()
	members, err := r.Spec.members(r.network)
	if blind := r.view.Err(); blind != nil || errors.Is(err, errLagging) {
		if blind == nil {
			blind = err
		}
		if r.blindSince.IsZero() {
			r.blindSince = r.now
		}
		if r.now.Sub(r.blindSince) > r.timeout() {
			return false, blind
		}
		if r.now.Sub(r.blindSince) > time.Second {
			r.report("waiting for the cluster: " + blind.Error())
		}
		return false, nil
	}
	if err != nil {
		return false, err
	}
	for i, uid := range r.UIDs {
		if name := r.Spec.Sets[i].Name; r.network.Sets[name].UID != uid {
			return false, fmt.Errorf("StatefulSet %s is not the one that Pulumi knows. If it was made again by hand, run `pulumi up --refresh`. "+
				"If a transform gives it another provider, give that provider to the NodeNetwork instead", name)
		}
	}
	r.blindSince = time.Time{}
	r.track(members)
	return true, nil
}

// track carries what the run remembers of each node over to its latest state.
func (r *run) track(members []Member) {
	known := make(map[string]*node, len(r.nodes))
	for _, n := range r.nodes {
		known[n.Name] = n
	}
	var vacated []*node
	r.nodes = r.nodes[:0]
	for _, member := range members {
		n := known[member.Name]
		if n == nil {
			n = r.meet(member)
		} else {
			if n.Host() != "" && (member.Pod == nil || member.Pod.UID != n.Pod.UID) {
				vacated = append(vacated, n)
			}
			n.observe(member, r.Spec, r.now)
		}
		r.nodes = append(r.nodes, n)
	}
	for _, n := range r.nodes {
		byAnother := len(vacated) > 1 || len(vacated) == 1 && vacated[0] != n
		n.deservesRetry = n.Host() == "" && (n.deservesRetry || byAnother)
	}
	r.others = r.Spec.Others(r.network, members)
}

// meet decides whether a node that the run has not seen before is one to wait for.
func (r *run) meet(member Member) *node {
	n := &node{}
	n.observe(member, r.Spec, r.now)
	if r.Spec.Strategy != settings.Guarded {
		return n
	}
	mark := r.Settled[member.Set.Name]
	n.lost = r.Spec.IgnoreUnhealthy && n.foundDown && slices.Contains(mark.Lost, member.Ordinal)
	if isNew := member.Ordinal >= mark.Replicas; isNew {
		n.awaited = r.Spec.WaitForNewNodes
		n.foundDown = n.foundDown && (n.stale || !n.awaited) // ignoreUnhealthy does not switch off waitForNewNodes.
	} else {
		n.awaited = mark.Revision != member.Set.Status.UpdateRevision
		n.onTrial = n.awaited && n.health == Down
	}
	n.deservesRetry = isUnschedulable(n.Pod) && r.now.Sub(n.Pod.CreationTimestamp.Time) > briefly
	return n
}

// states is the input of Next: the nodes, then any foreign pods that are down.
func (r *run) states(quiet bool) []State {
	states := make([]State, len(r.nodes))
	for i, n := range r.nodes {
		states[i] = n.state(r.Spec, quiet, r.now)
	}
	for range r.foreignDown() {
		states = append(states, State{Health: Down})
	}
	return states
}

func (r *run) timeout() time.Duration { return time.Duration(r.Spec.TimeoutSeconds) * time.Second }
