package sim

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// This file plays `restart` and `drain`, and judges what they add to the promises.

// commanding is the command that runs, if any.
type commanding struct {
	command *network.Command
	// barred has the StatefulSets whose templates it may give to no node, and mustKeep the template that each node which it stops is to come back on.
	barred   sets.Set[string]
	mustKeep map[string]string
}

// withCommands puts a command after some updates, and has some of the runs meet one.
func (d *drawer) withCommands(h History) History {
	var updates []Update
	faults := &drawer{dice: *d.commands, extra: d.commands}
	for _, update := range h.Updates {
		nodes := update.Program.Nodes()
		if d.commands.oneIn(4) {
			update.Faults = append(update.Faults, Fault{Kind: RivalCommand, At: 1 + d.commands.IntN(16+16*len(nodes))})
		}
		if updates = append(updates, update); d.commands.oneIn(2) || len(nodes) == 0 {
			continue
		}
		one, other := pick(*d.commands, nodes...), pick(*d.commands, nodes...)
		command := pick(*d.commands, network.Command{}, network.Command{Nodes: []string{one}}, network.Command{Outdated: true},
			network.Command{Hosts: []string{one}}, network.Command{Hosts: []string{one, other}})
		for range pick(*d.commands, 1, 1, 2) {
			run := faults.update(update.Program)
			run.Command = &command
			if d.commands.oneIn(8) {
				run.Faults = append(run.Faults, Fault{Kind: OtherRunActs, For: run.Pause + time.Minute})
			}
			updates = append(updates, run)
		}
	}
	h.Updates = updates
	return h
}

func (s *session) Cordon(ctx context.Context, host string) error {
	return s.write(ctx, func() error {
		s.tell("the command cordons %s", host)
		s.taint(host, corev1.TaintNodeUnschedulable, true)
		s.remedies = append(s.remedies, func() { s.taint(host, corev1.TaintNodeUnschedulable, false) })
		return nil
	})
}

// terminal is the operator's screen during a command.
type terminal struct{ *world }

func (t terminal) Status(text string)  { t.show("status", text) }
func (t terminal) Info(text string)    { t.show("info", text) }
func (terminal) Secrets() mask.Secrets { return nil }

func (t terminal) Warn(text string) {
	t.show("warning", text)
	t.lastWarning, t.foretoldGaps = text, t.foretoldGaps+" "+text
}

func (w *world) runCommand(ctx context.Context, s *session, command network.Command, who string, dryRun bool) (Exit, report.Account, error) {
	job := update.Job{Spec: network.Spec{Network: networkName, Namespace: namespace}, Preview: dryRun, Who: who, Cluster: restorer{s, &state{}}, Clock: s, Reporter: terminal{w}, Account: &report.Account{}}
	err := update.RunCommand(ctx, command, []update.Job{job})[0]
	account := job.Account.Ended(dryRun, err, mask.Secrets(nil).Hide)
	switch {
	case s.killed:
		return Killed, account, nil
	case account.Outcome == report.Refused:
		return Refused, account, err
	case err != nil:
		return Failed, account, err
	}
	return Succeeded, account, nil
}

func (e *engine) playCommand(run Update) Exit {
	if len(e.visibleSets()) == 0 || !e.hasHeadless {
		return Refused // The command line would say that there is no such network.
	}
	command, program := *run.Command, e.program
	command.Hosts = slices.Clone(command.Hosts)
	for i, name := range command.Hosts {
		if pod := e.pods[name]; pod != nil && pod.Spec.NodeName != "" {
			command.Hosts[i] = pod.Spec.NodeName
		}
	}
	e.tell("the command %+v", command)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s := &session{world: e.world, faults: run.Faults, began: e.now, cancel: cancel}
	e.program = e.asItStands()
	e.noteUpdate()
	e.noteCommand(&command)
	wasSettled := e.isSettledFor(program)
	exit, account, err := e.runCommand(ctx, s, command, e.noteRun(), run.DryRun)
	if e.watch = nil; err != nil {
		e.show("error", err.Error())
	}
	e.tell("the command %s", exit)
	e.judgeHolding(exit, err)
	e.judgeEnd(exit, nil)
	if (exit == Refused || run.DryRun) && e.writes > 0 {
		e.breaks("promise 2: a command that was refused or a dry run has changed something")
	} else if exit == Succeeded && !run.DryRun {
		e.judgeCommand(account, wasSettled && !e.isSettledFor(program))
	}
	e.program, e.command = program, nil
	e.outcomes, e.moments = append(e.outcomes, e.outcome(exit)), append(e.moments, s.moments)
	return exit
}

// asItStands is the program that the judges hold a command to: what the cluster has, with nothing held back.
func (w *world) asItStands() *compiled {
	live := w.snapshot()
	stands := &compiled{Program: Program{Policy: network.AsItStands(live).Policy, Gibibytes: w.program.Gibibytes, Logs: w.program.Logs, Health: true}}
	stands.Paused, stands.StopAfterSeconds, stands.PrePull, stands.OnFailure = false, 0, false, ""
	stands.whole.Spec.Policy = stands.Policy
	for _, set := range live.Sets {
		stands.Health = stands.Health && strings.Contains(set.Annotations[lifecycle.Annotation], string(lifecycle.IsHealthy))
	}
	for _, name := range slices.Sorted(maps.Keys(w.services)) {
		stands.whole.Services = append(stands.whole.Services, w.services[name])
	}
	stands.nodes = slices.DeleteFunc(slices.Clone(w.nodes), func(node string) bool { return !w.isAskedFor(node) })
	return stands
}

func (w *world) noteCommand(command *network.Command) {
	w.command, w.barred, w.mustKeep = command, sets.New[string](), map[string]string{}
	w.updateBegan, w.foretoldGaps, w.unrecorded = w.now, "", nil
	for name, set := range w.sets {
		mark := w.journal.MarkOf(name)
		failed := mark.Failed && mark.LastGood != "" && strings.TrimSuffix(network.RevisionName(name, mark.LastGood), upgradeMark) != revisionOf(set)
		if failed || w.journal.Policy.Paused || mark.Held || network.PartitionOf(set) > 0 && !command.Outdated {
			w.barred.Insert(name)
		}
	}
}

// nextSpec is that of a node's next pod, once it has been stopped.
func (w *world) nextSpec(node string) corev1.PodSpec {
	if w.command != nil && w.barred.Has(network.SetOf(node)) {
		return w.templates[w.nextRevision(node)].Spec
	}
	return w.setOf(node).Spec.Template.Spec
}

// judgeCommandsStop is judgeStop for a command.
func (w *world) judgeCommandsStop(pod *corev1.Pod) {
	r, next, c := w.records[pod.Name], new(w.nextSpec(pod.Name)), w.command
	w.tell("the command stops %s", pod.Name)
	asked := slices.Contains(c.Hosts, pod.Spec.NodeName) || len(c.Hosts) == 0 && (len(c.Nodes) == 0 || slices.Contains(c.Nodes, pod.Name))
	switch claim := w.claims[claimOf(pod.Name)]; {
	case pod.Spec.NodeName == "" || !w.isCurrent(pod) && slices.Contains(w.stopped, pod.Name) && !w.barred.Has(network.SetOf(pod.Name)):
	case !asked:
		w.breaks("%s was stopped, and the command is not for it", pod.Name)
	case slices.Contains(w.restarted, pod.Name):
		w.breaks("the command has stopped %s twice", pod.Name)
	case claim != nil && claim.DeletionTimestamp != nil && claim.Spec.VolumeName != "" && w.now-r.claimDeleted > notice:
		w.breaks("promise 2: %s was stopped, and its deleted claim goes with it", pod.Name)
	}
	if w.stopped, r.stoppedAt = append(w.stopped, pod.Name), w.now; pod.Spec.NodeName != "" {
		w.restarted = append(w.restarted, pod.Name)
	}
	if w.commanded++; w.barred.Has(network.SetOf(pod.Name)) {
		w.mustKeep[pod.Name] = contentOf(pod)
	} else {
		r.hadTurn = true
	}
	if w.judgeManners(pod); isReady(pod) {
		w.judgeBudget(pod.Name)
		w.judgeReturn(pod.Name, next)
		r.ours, r.lost = true, w.program.IgnoreUnhealthy
	}
	if w.failsInTime(imageOf(next)) && imageOf(next) != imageOf(&pod.Spec) && !w.accepted[revisionOf(w.setOf(pod.Name))] {
		w.judgeCost(pod)
	}
}

// judgeComeback is called as a pod is created.
func (w *world) judgeComeback(node, revision string) {
	if kept := w.mustKeep[node]; w.command != nil && kept != "" && kept != strings.TrimSuffix(revision, upgradeMark) {
		w.breaks("promise 6: the command has given %s a template that is held back, has failed or awaits its turn", node)
	}
	delete(w.mustKeep, node)
}

// judgeCommand takes one that has succeeded.
func (w *world) judgeCommand(account report.Account, hasUnsettled bool) {
	if w.disturbed && hasUnsettled || w.program.IgnoreUnhealthy {
		return
	}
	if hasUnsettled {
		w.breaks("the command has succeeded, and the next preview would show a change")
	}
	for _, node := range w.program.nodes {
		pod := w.pods[node]
		if pod != nil && pod.DeletionTimestamp == nil && slices.Contains(w.command.Hosts, pod.Spec.NodeName) && !slices.Contains(account.HeldNodes, node) && !w.disturbed {
			w.breaks("the drain has succeeded, and %s is still on %s", node, pod.Spec.NodeName)
		} else if w.records[node].ours {
			w.breaks("the command has succeeded, and %s has not come back", node)
		}
	}
}

// isSettledFor says whether an update with no edit would find no work.
func (w *world) isSettledFor(program *compiled) bool {
	live := w.snapshot()
	live.Revisions = network.NewRevisions(w.revisions)
	return !plan.Make(plan.Input{Spec: program.whole.Spec, Shrinks: live.Journal.Shrinks, Live: live.Journaled(), Now: w.Now()}, nil).HasWork()
}

// contend tries a command while a run holds the network, which has to refuse it.
func (w *world) contend(command network.Command) {
	w.asRival(func(ctx context.Context, s *session) (Exit, error) {
		exit, _, err := w.runCommand(ctx, s, command, "a colleague's command", false)
		return exit, err
	})
}

// asRival leaves the judges' notes on the run that holds the network as they were. That run stands still meanwhile, but for its renewals.
func (w *world) asRival(run func(context.Context, *session) (Exit, error)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	writes, first, holder := w.writes, w.session, w.holding
	exit, err := run(ctx, &session{world: w, began: w.now, cancel: cancel})
	if w.disturbed = true; err != nil {
		w.show("the other's error", err.Error())
	}
	if w.writes > writes || exit != Refused || !strings.Contains(err.Error(), "another run is acting on this network: "+holder.who) {
		w.breaks("promise 9: a second run was not refused while %s held the network", holder.who)
	}
	w.writes, w.session, w.who, w.runBegan, w.holderAtStart = writes, first, holder.who, holder.runBegan, holder.holderAtStart
}
