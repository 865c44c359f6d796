package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// ofCommands words what `restart` and `drain` find.
func ofCommands(f finding.Finding) string {
	nodes := List(f.Nodes)
	// A network that render has made has no program to run.
	goOn := cmp.Or(when(f.Uncertain, "`restart --outdated`"), "`pulumi up`")
	switch f.Kind {
	case finding.UpdateIsHalfway:
		return fmt.Sprintf("An earlier run has left %s in the middle of a removal, a revert or a change of disks. Finish that with %s first.", f.Network, goOn)
	case finding.NodesBarred:
		return barredBy(network.Freeze(f.Count), nodes, f.Uncertain)
	case finding.BudgetUsedUp:
		return fmt.Sprintf("No Ready node can stop while these are down, since maxUnavailable is %d: %s. Bring them back first. `restart` takes a node that is down at any time.", f.Count, nodes)
	case finding.RestartResumes:
		return "This goes on with a restart that was cut short. Restarted since that began, and left alone now: " + nodes + "."
	case finding.BackAsTheyWere:
		return "These come back as they were, without the edit that awaits them: " + nodes + "."
	case finding.GetNewTemplate:
		return "These are out of date, and come back on their StatefulSet's present template: " + nodes + "."
	case finding.HostPathsStay:
		return "What these have written to a hostPath volume stays on the old host: " + nodes + "."
	case finding.NoSettings:
		return "Neither an update nor render has left settings on this network, so the defaults apply, with maxUnavailable 1."
	}
	return ""
}

func barredBy(freeze network.Freeze, nodes string, rendered bool) string {
	const lead = "These are not stopped, since they would get a template that "
	switch freeze {
	case network.HasFailed:
		return lead + "has failed: " + nodes + ". Correct the edit or revert it, and " + cmp.Or(when(rendered, "run `restart --outdated`."), "run `pulumi up`.")
	case network.HeldBack:
		return lead + "is held back: " + nodes + ". Let the edit go on or revert it, " + cmp.Or(when(rendered, "with rollout.paused and rollout.only taken out."), "with `pulumi up`.")
	case network.RolledByKubernetes:
		return lead + `Kubernetes is rolling out itself, under rollout.strategy "kubernetes": ` + nodes + ". Wait until it has."
	}
	return lead + "is older than the one they have: " + nodes + ". First finish the rollout, with " + cmp.Or(when(rendered, "`restart --outdated`."), "`pulumi up`.")
}

// commandWords turns the plugin's own sentences about an update into those about a command.
var commandWords = strings.NewReplacer(
	"`pulumi up` again", "this command again", "`pulumi up` goes on", "The same command goes on", "`pulumi up` would try", "once it is applied again, this command would try",
	"The program still has the edit. Correct it or take it out: ", "Your files still have the edit. Correct it or take it out: ",
	"This update", "This command", "this update", "this command", "The update ", "The command ", "the update ", "the command ", ", in the same stack", "",
	"eligible: cordoned", "eligible: cordoned, or to be drained",
)

// AsCommand is for a text that quotes no container.
func AsCommand(text string) string { return commandWords.Replace(text) }

// inRun is AsCommand where the plan is a command's.
func inRun(p *plan.Plan, text string) string {
	if p.Command != nil {
		return AsCommand(text)
	}
	return text
}

// OfCommand words a command's findings. It has no preview, and so tells what it is about to do.
func OfCommand(found finding.List) (warnings, notes []string) {
	for _, note := range Notes(found, true) {
		notes = append(notes, AsCommand(note))
	}
	return append([]string{Health(found)}, Warnings(found)...), notes
}

// RefusalOfCommand is RefusalOf for a command.
func RefusalOfCommand(found finding.List) error {
	causes, health := Texts(found, finding.Refusal), wordsOf(found, func(f finding.Finding) bool { return f.Kind == finding.NodesDown })
	for _, texts := range [][]string{causes, health} {
		for i, text := range texts {
			texts[i] = AsCommand(text)
		}
	}
	return refusal(causes, health)
}

// Declined ends a command whose question has not had a yes.
const Declined = "The answer was not yes."

// ChangedMeanwhile ends a command whose checks are out of date.
func ChangedMeanwhile(name string) string {
	return "Someone has changed " + name + " since this command checked it, so no further node is stopped. Run it again."
}

// Unread is the error of a command that could not read or check a network, and so has changed nothing.
type Unread struct{ Err error }

func (u *Unread) Error() string { return describe(u.Err) }
func (u *Unread) Unwrap() error { return u.Err }

// editAdvice is for a node that has not come back. A command brings an edit only to a node that is out of date.
func editAdvice(p *plan.Plan, n *plan.Node, rest string) string {
	switch {
	case p.Command == nil:
		return "Correct the edit or revert it, and run `pulumi up` again: " + rest
	case !p.Command.Outdated && !n.OnTrial:
		return "Its template has not changed. Repair it, and run this command again."
	case p.Command.Rendered:
		return "Correct the edit or revert it, apply that, and run `restart --outdated`: " + rest
	}
	return "Correct the edit or revert it, and run `pulumi up`: " + rest
}

// ErrNotReached is the error of a network that a drain has left alone because of another.
var ErrNotReached = &ending{outcome: Held, text: "left alone, because of another network"}

// NotCordoned ends a drain before it has stopped a node.
func NotCordoned(host string, cause error) string {
	return fmt.Sprintf("host %s could not be cordoned, so no node was stopped: %s", host, sentence(cause.Error()))
}

// Drain is how `drain` has left some hosts. Fine means that no network's run has failed.
type Drain struct {
	Hosts, Cordoned, NodesLeft, OtherPods []string
	DryRun, Fine                          bool
}

// Drained is the last words of a drain.
func Drained(d Drain) string {
	hosts, isOne := few(d.Hosts), len(d.Hosts) == 1
	others := when(len(d.OtherPods) > 0, fmt.Sprintf("Other pods are left to `kubectl drain %s --ignore-daemonsets`: %s.", strings.Join(d.Hosts, " "), List(d.OtherPods)))
	switch {
	case !d.Fine && (d.DryRun || len(d.Cordoned) == 0):
		return "No host was cordoned."
	case d.DryRun:
		return lines("This would cordon "+hosts+"."+when(len(d.NodesLeft) == 0, " No network has a node there.")+" Nothing was changed.", others)
	case d.Fine && len(d.NodesLeft) == 0:
		return lines(hosts+cmp.Or(when(isOne, " is cordoned, and has"), " are cordoned, and have")+" no node of any network.", cmp.Or(others, "No other pod is left to `kubectl drain`."))
	}
	return lines(when(len(d.NodesLeft) > 0, "Still on "+hosts+": "+List(d.NodesLeft)+"."),
		when(d.Fine, "A node that tolerates a cordon can come back on its host. For any other, run this command again."),
		when(len(d.Cordoned) > 0, "To take pods there again, run `kubectl uncordon "+strings.Join(d.Cordoned, " ")+"`."))
}
