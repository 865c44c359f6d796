package sim

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/preflight"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/rollout"
)

// engine takes Pulumi's steps in Pulumi's order: the checks, each object, and then the Rollout if its Diff says so.
type engine struct {
	*world
	// stored is the program whose Rollout the state holds, and unfinished marks one that has failed. A kill saves neither.
	stored     *compiled
	unfinished bool
	settled    network.Settled
	outcomes   []Outcome
}

// transcript collects what a rollout leaves on the screen.
type transcript struct {
	*world
	warnings []string
}

func (t *transcript) Status(string) {}

func (t *transcript) Info(text string) { t.tell("info: %s", text) }

func (t *transcript) Warn(text string) {
	t.tell("warning: %s", text)
	t.warnings = append(t.warnings, text)
}

func (e *engine) play(update Update) Exit {
	for _, fault := range update.Faults {
		if fault.At == 0 {
			e.strike(fault, nil)
		}
	}
	e.pass(update.Pause)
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
	exit, err := e.up(ctx, s)
	if s.killed {
		exit, err = Killed, nil
	}
	if e.watch = nil; err != nil {
		e.tell("the update %s: %v", exit, err)
	} else {
		e.tell("the update %s", exit)
	}
	e.judgeOrder(exit)
	e.release()
	e.outcomes = append(e.outcomes, e.outcome(exit))
	return exit
}

func (e *engine) up(ctx context.Context, s *session) (Exit, error) {
	program := e.program
	live, err := preflight.Read(ctx, s, s, program.settings, false)
	if err != nil {
		return Failed, err
	}
	// An update's checks are its preview's, so the report has what that would say.
	report, err := preflight.Check(ctx, preflight.Update{Edit: program.edit, Live: live, Cluster: s, Clock: s})
	switch e.judgeCheck(report); {
	case err != nil:
		return Failed, err
	case len(report.Refusals) > 0:
		return Refused, errors.New(strings.Join(report.Refusals, "\n"))
	}
	if err := e.applyObjects(ctx, s); err != nil {
		return Failed, err
	}

	screen := &transcript{world: e.world}
	job := rollout.Job{Spec: program.spec, Settled: e.settled, Cluster: s, Clock: s, Reporter: screen}
	runs := e.unfinished || e.stored == nil || !e.stored.equal(program.Program) || rollout.HasWork(ctx, job)
	if runs {
		job.Settled, err = rollout.Run(ctx, job)
	}
	if !s.killed {
		e.stored, e.unfinished, e.settled = program, err != nil, job.Settled
	}
	if err != nil || s.killed {
		return Failed, err
	}
	e.judgeSuccess(screen.warnings, runs)
	return Succeeded, nil
}

// applyObjects goes in any order, since Pulumi applies them side by side.
func (e *engine) applyObjects(ctx context.Context, s *session) error {
	sets := e.program.edit.Sets()
	for _, i := range e.Perm(len(sets) + 1) {
		var err error
		if i < len(sets) {
			if live := e.sets[sets[i].Name]; live == nil || revisionOf(live) != revisionOf(sets[i]) || *live.Spec.Replicas != *sets[i].Spec.Replicas {
				err = s.request(ctx, func() error { e.apply(sets[i]); return nil })
			}
		} else if least := max(0, len(e.program.Nodes())-e.program.MaxUnavailable); e.program.DisruptionBudget && (e.budget == nil || int(e.budget.Status.DesiredHealthy) != least) {
			err = s.request(ctx, func() error { e.applyBudget(least); return nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	// One case takes the operator's word: old pods that repel a node from the only host it can have. The failure
	// advises ignoreUnhealthy, and for a node that no finished rollout has had, no waitForNewNodes.
	if slices.ContainsFunc(e.nodes, func(node string) bool { return e.pods[node] != nil && e.pods[node].Spec.NodeName == "" }) {
		for _, ignore := range []bool{false, true} {
			advised := program
			advised.IgnoreUnhealthy, advised.WaitForNewNodes = ignore, false
			e.play(Update{Program: advised, Pause: rest})
		}
		e.pass(retryUnschedulable)
	}
	if exit := e.play(Update{Program: program}); exit != Succeeded {
		e.breaks("once the faults had stopped, the update %s", exit)
	}
	e.pass(rest)
	e.judgeSettled()
}
