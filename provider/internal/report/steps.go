package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

var foretold = map[lifecycle.Kind]string{
	lifecycle.IsHealthy:    "lifecycle.isHealthy is asked before each stop, and has to pass for each of these to count as up: ",
	lifecycle.IsLeader:     "lifecycle.isLeader is asked before each stop, and whichever of these leads goes last: ",
	lifecycle.HandOver:     "lifecycle.handOver runs on whichever of these still leads at its turn: ",
	lifecycle.CanStop:      "lifecycle.canStop has to pass just before each of these stops: ",
	lifecycle.BeforeRemove: "lifecycle.beforeRemove runs on each of these before it leaves: ",
	lifecycle.AfterRemove:  "lifecycle.afterRemove runs on a node that stays, once each of these has gone: ",
}

// ofSteps words the findings about the lifecycle steps.
func ofSteps(f finding.Finding) string {
	switch f.Kind {
	case finding.StepRuns:
		return foretold[lifecycle.Kind(f.Step)] + List(f.Nodes) + "."
	case finding.PendingAfterRemove:
		return "lifecycle.afterRemove is still owed for nodes that have gone, and runs first: " + List(f.Nodes) + "."
	case finding.StepForbidden:
		return fmt.Sprintf("cannot be run: %v. Grant that right in the network's namespace, or remove the step.", f.Cause)
	case finding.BeforeRemoveCannotRun:
		return unreleased(f.Node, Symptom(f.Symptom)) + "\n" + unreleasedAdvice
	case finding.BackAfterBeforeRemove:
		return "lifecycle.beforeRemove has passed on " + f.Node + ", and the program has that node again. No step undoes it: check that the node is still a member."
	}
	return ""
}

func unreleased(node, trouble string) string {
	return fmt.Sprintf("%s is to leave, and lifecycle.beforeRemove cannot run on it, because it %s", node, sentence(oneLine(trouble)))
}

const unreleasedAdvice = "Repair it first. To remove it without that step, set rollout.ignoreUnhealthy to true, and take it out of the application's membership yourself unless afterRemove does."

// Passed says that a step has.
func Passed(ask plan.Ask) string { return stepName(ask) + " has passed." }

func stepName(ask plan.Ask) string {
	if ask.About != ask.On.Name {
		return fmt.Sprintf("lifecycle.%s for %s on %s", ask.Kind, ask.About, ask.On.Name)
	}
	return fmt.Sprintf("lifecycle.%s on %s", ask.Kind, ask.On.Name)
}

// stepOutput quotes the end of what a step that has failed has printed.
func stepOutput(err error) string {
	if failure, ok := errors.AsType[*lifecycle.Failure](err); ok && len(failure.Output) > 0 {
		return "The end of its output:\n  | " + strings.Join(failure.Output, "\n  | ")
	}
	return ""
}

// lastWords is stepOutput for a progress line.
func lastWords(err error) string {
	if failure, ok := errors.AsType[*lifecycle.Failure](err); ok && len(failure.Output) > 0 {
		return ": " + failure.Output[len(failure.Output)-1]
	}
	return ""
}

func adviceOnStep(p *plan.Plan, failure *lifecycle.Failure) string {
	if failure.About != "" && !p.Spec.Has(network.SetOf(failure.About)) {
		return remedyOfStep(failure) + " A removed instance keeps the steps that it last had. To change them, put it back with the corrected step, and remove it in a later update."
	}
	return remedyOfStep(failure) + when(failure.Kind == lifecycle.CanStop && slices.ContainsFunc(p.Queue, p.GoesBack),
		" If the application is unwell because of the edit that this update undoes, leave lifecycle.canStop out for one update.")
}

func remedyOfStep(failure *lifecycle.Failure) string {
	switch {
	case apierrors.IsForbidden(failure):
		return remedy(failure)
	case failure.Kind == lifecycle.AfterRemove:
		return "The node has gone, and the step is still owed. Correct the step, or whatever makes it fail in the application, and run `pulumi up` again, which runs it first."
	case failure.Kind == lifecycle.CanStop:
		return "The node still runs. Run `pulumi up` again once the application is ready, or raise rollout.timeoutSeconds."
	}
	return "The node still runs. Correct the step, or whatever makes it fail in the application, and run `pulumi up` again."
}

func handOverFailure(p *plan.Plan, fail plan.Fail) *lifecycle.Failure {
	failure := &lifecycle.Failure{Kind: lifecycle.HandOver, Node: fail.Node.Name, About: fail.Node.Name}
	if unasked, ok := errors.AsType[*lifecycle.Failure](fail.Err); ok {
		failure.Cause, failure.Output = fmt.Sprintf("passed, and after %s it is not known who leads: %s", p.Spec.Timeout(), unasked), unasked.Output
	} else if fail.Cause == plan.StillLeads {
		failure.Cause = fmt.Sprintf("passed, and the node still leads after %s", p.Spec.Timeout())
	} else {
		failure.Cause = fmt.Sprintf("passed, and no other node leads after %s", p.Spec.Timeout())
	}
	return failure
}
