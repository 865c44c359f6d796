package sim

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// engine plays the operator, and keeps Pulumi's state from one update to the next.
type engine struct {
	*world
	state    state
	outcomes []Outcome
	moments  []int
	// entries are those that the operator has put in replaceClaims.
	entries []string
	// refusals are those of the last update.
	refusals finding.List
}

// startUp is the least time between two updates.
const startUp = time.Second

func (e *engine) play(update Update) Exit {
	e.pass(startUp)
	for _, fault := range update.Faults {
		if fault.At == 0 {
			e.strike(fault, nil)
		}
	}
	e.pass(update.Pause)
	if update.Command != nil {
		return e.playCommand(update)
	}
	e.entries = append(slices.Clip(e.entries), e.entriesFor(update.Replace)...)
	update.Program.Replace = slices.DeleteFunc(slices.Clone(e.entries), func(entry string) bool { return !update.Program.hasVolumeOf(entry) })
	if e.program == nil || !e.program.equal(update.Program) {
		program, err := compile(update.Program)
		if err != nil {
			e.breaks("the program is refused: %v", err)
			return Refused
		}
		e.noteEdit(program)
	}
	e.tell("pulumi up, with %s", update.Program)

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s := &session{world: e.world, faults: update.Faults, began: e.now, cancel: cancel}
	e.held, e.whenHeld = update.KillAt, func() { e.strike(Fault{Kind: Kill}, s) }
	e.noteUpdate()
	before := e.state
	exit, err := e.runUpdate(ctx, s, e.program, false)
	if s.unsaved {
		e.state = before
	}
	if s.killed {
		exit, err = Killed, nil
	}
	if e.watch = nil; err != nil {
		e.show("error", err.Error())
	}
	e.tell("the update %s", exit)
	e.judgeOrder(exit)
	e.judgeHolding(exit, err)
	e.judgeEnd(exit, err)
	// After Ctrl-C the hosts may not be read any more.
	if ctx.Err() == nil {
		e.judgeBlame(err)
	}
	e.release()
	e.outcomes, e.moments = append(e.outcomes, e.outcome(exit)), append(e.moments, s.moments)
	return exit
}

func (e *engine) release() {
	e.held, e.whenHeld = "", func() {}
	for _, c := range e.containers {
		c.passed = true
	}
	e.probe()
}

func (e *engine) outcome(exit Exit) Outcome {
	outcome := Outcome{Exit: exit, Restarts: e.stopped}
	if e.history.Plain {
		e.pass(rest)
		outcome.Images = map[string]string{}
		for _, node := range slices.Sorted(slices.Values(e.nodes)) {
			if outcome.Images[node] = imageOf(&e.pods[node].Spec); !isReady(e.pods[node]) {
				outcome.Down = append(outcome.Down, node)
			}
		}
	}
	return outcome
}

// settle requires that one update of a sound program mends the network, once the faults have stopped.
func (e *engine) settle(program Program) {
	e.clearUp()
	e.addFirst(program)
	// A node that comes back to a local volume may be one of the first case below.
	if slices.ContainsFunc(program.Nodes(), func(node string) bool {
		return !e.isAskedFor(node) && e.records[node] != nil && e.records[node].pinnedTo != ""
	}) {
		e.playAdvised(Update{Program: program})
		e.pass(rest)
	}
	// Two cases take the operator's word: old pods that repel a node from the only host it can have, and a node that is down
	// and is to leave. So do several that are Ready and unwell. The failure advises ignoreUnhealthy, and for a node that no finished rollout has had, no waitForNewNodes.
	if slices.ContainsFunc(e.nodes, func(node string) bool {
		return e.pods[node] != nil && e.pods[node].Spec.NodeName == "" || e.pods[node] == nil && e.isBehindMissingVolume(node) || !isReady(e.pods[node]) && !slices.Contains(program.Nodes(), node) ||
			e.pods[node] != nil && isBad(imageOf(&e.pods[node].Spec)) && e.containers[e.pods[node].UID].warm && imageOf(&e.pods[node].Spec) != CrashingImage
	}) {
		for _, ignore := range []bool{false, true} {
			advised := program
			advised.IgnoreUnhealthy, advised.WaitForNewNodes = ignore, false
			if ignore {
				advised.TrialSeconds, advised.MinReadySeconds = policy.NoTrial, 0
			}
			e.playAdvised(Update{Program: advised, Pause: rest})
		}
		e.pass(retryUnschedulable)
	}
	exit := e.playAdvised(Update{Program: program})
	// The hosts may be too few for the nodes that come and those that have yet to leave together. The failure advises another.
	if exit == Failed && e.isAnyPending() && len(e.hosts.Hosts) < len(e.nodes) {
		for len(e.hosts.Hosts) <= len(e.nodes) {
			e.addHost("")
		}
		exit = e.playAdvised(Update{Program: program, Pause: rest})
	}
	if exit != Succeeded {
		e.breaks("once the faults had stopped, the update %s", exit)
	}
	e.deleteStrayFiles()
	e.pass(rest)
	e.judgeSettled()
}

// addFirst follows the refusal of an edit that would keep no node with a claim.
func (e *engine) addFirst(program Program) {
	if program.Gibibytes == 0 || slices.ContainsFunc(program.Nodes(), func(node string) bool {
		return e.isAskedFor(node) && e.claims[claimOf(node)] != nil && e.claims[claimOf(node)].Spec.VolumeName != ""
	}) {
		return
	}
	both := program
	both.WaitForNewNodes, both.Paused, both.Instances = false, true, slices.Clone(both.Instances)
	for _, name := range slices.Sorted(maps.Keys(e.sets)) {
		old := instanceOf(e.sets[name])
		if at := slices.IndexFunc(both.Instances, func(instance Instance) bool { return instance.Name == old.Name }); at >= 0 {
			both.Instances[at].Replicas = max(both.Instances[at].Replicas, old.Replicas)
		} else {
			both.Instances = append(both.Instances, old)
		}
	}
	for len(e.hosts.Hosts) <= len(both.Nodes())+len(e.nodes) {
		e.addHost("")
	}
	e.playAdvised(Update{Program: both})
	e.pass(rest)
}

func (e *engine) isAnyPending() bool {
	return slices.ContainsFunc(e.nodes, func(node string) bool { return e.pods[node] != nil && e.pods[node].Spec.NodeName == "" })
}
