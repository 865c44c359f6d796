package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
)

// Texts that the check before an update and the rollout share.
const (
	StrandingAdvice = `Add a host, relax the constraint (spreadHosts instead of spreadHostsRequired), or set placementCheck to "warn" if an autoscaler will add one.`
	NoDryRun        = "The new pods were not checked with a dry run, because this account may not create pods, or a webhook allows no dry run. docs/rollouts.md lists the rights."
	overrideAdvice  = "To go on while it is down, set rollout.ignoreUnhealthy to true."
	lostAdvice      = "rollout.ignoreUnhealthy does not cover it, because an update took it down while that was set. To go on even so, run one update without the setting, and set it again."
)

// namesShown bounds a list of names in a message.
const namesShown = 20

// Stranding says that a node would be left with no host, and why.
func Stranding(what string, outcome placement.Outcome) string {
	return strings.TrimRight(fmt.Sprintf("%s would leave %s with no host: %s.\n%s", what, outcome.Node, outcome.Cause, outcome.Hosts), "\n")
}

// Rejected says that the API server refuses a node's new pod.
func Rejected(node string, cause error) string {
	return fmt.Sprintf("The API server would reject the new pod of %s: %v", node, cause)
}

// NoForecast says why placement is not checked.
func NoForecast(cause error) string {
	return fmt.Sprintf("Placement is not checked, because the hosts cannot be read: %v. docs/rollouts.md lists the rights.", cause)
}

// List joins names, and counts those that do not fit a message.
func List(names []string) string {
	if len(names) <= namesShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown], ", "), len(names)-namesShown)
}

// failure ends a rollout.
type failure struct {
	cause, advice string
}

func (f failure) Error() string { return f.cause }

// account says what is wrong with a node.
func account(n *node, detail string) string {
	return strings.TrimRight(n.Name+" "+strings.TrimSuffix(n.trouble.text, ".")+".\n"+detail, "\n")
}

// interruption also tells of the node that was being waited for, which may be why the operator gave up.
func (r *run) interruption(ended context.Context) failure {
	f := failure{cause: "The rollout was interrupted.", advice: "Run `pulumi up` again to go on from here."}
	if n := r.shown; n != nil && n.health == Down {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ended), briefly)
		defer cancel()
		f.cause += "\n" + account(n, r.testimony(ctx, n))
	}
	return f
}

func (r *run) nodeFailure(n *node, detail string, timedOut bool) failure {
	f := failure{cause: account(n, detail)}
	if timedOut {
		f.cause = fmt.Sprintf("%s was not Ready within %s.\n%s", n.Name, r.timeout(), f.cause)
	}
	isNew := n.awaited && n.restarted == "" && n.Ordinal >= r.Settled[n.Set.Name].Replicas
	switch {
	case n.trouble.kind == terminating:
		f.advice = fmt.Sprintf("It is never force-deleted, because it may still be running. Once you are sure that the host is off, "+
			"run `kubectl delete node %s`, and then `pulumi up` again.", n.Host())
	case isNew:
		f.advice = "Remove the cause and run `pulumi up` again. To finish without waiting for new nodes, set rollout.waitForNewNodes to false."
	case n.awaited:
		f.advice = "Correct the edit or revert it, and run `pulumi up` again: a node that is down is repaired first."
	default:
		f.advice = fmt.Sprintf("This update did not take it down, but it counts against maxUnavailable (%d). Repair it and run `pulumi up` again.", r.Spec.MaxUnavailable)
	}
	if timedOut && n.trouble.patience == untilTimeout {
		f.advice += " If it only needs longer, raise rollout.timeoutSeconds."
	}
	if n.lost {
		f.advice += " " + lostAdvice
	} else if n.foundDown && !isNew {
		f.advice += " " + overrideAdvice
	}
	return f
}

// explain turns any error into the whole story: the cause, the nodes left untouched, and what to do.
func (r *run) explain(err error) error {
	f := failure{cause: "The rollout has stopped: " + err.Error()}
	errors.As(err, &f)
	lines := []string{f.cause}
	if names := r.names(func(n *node) bool { return n.restarted != "" }); len(names) > 0 {
		lines = append(lines, "Restarted: "+List(names)+".")
	}
	if names := r.names(func(n *node) bool { return n.stale && n.Present() }); len(names) > 0 {
		lines = append(lines, "Left untouched: "+List(names)+".")
	}
	return errors.New(strings.TrimSpace(strings.Join(append(lines, f.advice), "\n")))
}

func (r *run) names(matches func(*node) bool) []string {
	var names []string
	for _, n := range r.nodes {
		if matches(n) {
			names = append(names, n.Name)
		}
	}
	return names
}

// report sets the status line, with the count of restarts in front.
func (r *run) report(doing string) {
	total := len(r.names(func(n *node) bool { return n.restarted != "" || n.unfinished(r.Spec) }))
	if total > 0 {
		done := len(r.names(func(n *node) bool { return n.restarted != "" && n.health == Up && !n.unfinished(r.Spec) }))
		doing = fmt.Sprintf("[%d/%d done] %s", done, total, doing)
	}
	if doing != r.status {
		r.status = doing
		r.Reporter.Status(doing)
	}
}

func (r *run) warnOnce(text string) {
	if !r.warned[text] {
		r.warned[text] = true
		r.Reporter.Warn(text)
	}
}

// conclude says what a finished rollout did, and what it went on without.
func (r *run) conclude() {
	if names := r.names(func(n *node) bool { return n.restarted != "" }); len(names) > 0 {
		r.Reporter.Info("Restarted " + List(names) + ".")
	}
	if names := r.names(func(n *node) bool { return n.awaited && n.excused(r.Spec) }); len(names) > 0 {
		r.Reporter.Warn("Still down, and passed over because of rollout.ignoreUnhealthy: " + List(names) + ".")
	}
	var claims []string
	for _, n := range r.nodes {
		claims = append(claims, r.ungrownClaim(n))
	}
	if claims = slices.DeleteFunc(claims, func(name string) bool { return name == "" }); len(claims) > 0 {
		r.Reporter.Warn("These claims are not bound yet, so the first update after they are will grow them: " + List(claims) + ".")
	}
}

// ClaimsLeft says that claims outlive their nodes.
func ClaimsLeft(claims []string) string {
	return "These claims are left behind with their data, for a node of the same name or for `kubectl delete pvc`: " + List(claims) + "."
}
