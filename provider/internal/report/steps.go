package report

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

var foretold = map[lifecycle.Kind]string{
	lifecycle.IsLeader:     "lifecycle.isLeader is asked before each stop, and whichever of these leads goes last: %s.",
	lifecycle.HandOver:     "lifecycle.handOver runs on whichever of these still leads at its turn: %s.",
	lifecycle.CanStop:      "lifecycle.canStop has to pass just before each of these stops: %s.",
	lifecycle.BeforeRemove: "lifecycle.beforeRemove runs on each of these before it leaves: %s.",
	lifecycle.AfterRemove:  "lifecycle.afterRemove runs on a node that stays, once each of these has gone: %s.",
}

// Steps says which lifecycle steps will run, a sentence to each.
func Steps(p *plan.Plan, steps map[lifecycle.Kind][]*plan.Node) (sentences []string) {
	for _, kind := range lifecycle.Kinds {
		if nodes := steps[kind]; len(nodes) > 0 {
			sentences = append(sentences, fmt.Sprintf(foretold[kind], list(nodes)))
		}
	}
	var owed []string
	for _, pending := range p.PendingAfterRemoves {
		owed = append(owed, pending.Name)
	}
	if len(owed) > 0 {
		sentences = append(sentences, "lifecycle.afterRemove is still owed for nodes that have gone, and runs first: "+List(owed)+".")
	}
	return sentences
}

// Asking is the progress line of a step that runs.
func Asking(ask plan.Ask) string { return "running " + stepName(ask) }

// Passed says that a step has.
func Passed(ask plan.Ask) string { return stepName(ask) + " has passed." }

func stepName(ask plan.Ask) string {
	if ask.About != ask.On.Name {
		return fmt.Sprintf("lifecycle.%s for %s on %s", ask.Kind, ask.About, ask.On.Name)
	}
	return fmt.Sprintf("lifecycle.%s on %s", ask.Kind, ask.On.Name)
}

// NoStepRight says that the account may not run a step.
func NoStepRight(kind lifecycle.Kind, cause error) string {
	return fmt.Sprintf("lifecycle.%s: cannot be run: %v. Grant that right in the network's namespace, or remove the step.", kind, cause)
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
	return remedyOfStep(failure)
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
