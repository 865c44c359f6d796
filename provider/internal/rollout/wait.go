package rollout

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

const (
	// lingerLimit bounds the wait for what the rollout can finish without.
	lingerLimit = time.Minute
	// exitsToWarn lets a node crash twice, while its peers come back, before its log is shown.
	exitsToWarn = 3
)

// refusedForGood tells the API server's own no to a pod from a webhook that cannot be reached just now.
var refusedForGood = regexp.MustCompile(`is forbidden|is invalid|denied the request`)

// blockers returns the nodes that the rollout is waiting for. A node that is down for reasons of its own is
// one only while it holds up a restart. Those in trouble come first, since the others may only be waiting for them.
func (r *run) blockers(quiet bool, next *node) []*node {
	heldUp := quiet && next == nil && r.anyUnfinished()
	var blockers []*node
	for _, n := range r.nodes {
		if n.inFlight(r.Spec) || heldUp && n.health != Up && !n.excused(r.Spec) {
			blockers = append(blockers, n)
		} else if n.refusal == nil {
			n.awaitedSince = time.Time{}
		}
	}
	slices.SortStableFunc(blockers, func(a, b *node) int { return b.urgency() - a.urgency() })
	if heldUp {
		for _, pod := range r.foreignDown() {
			blockers = append(blockers, r.stranger(pod))
		}
	}
	return blockers
}

func (n *node) urgency() int {
	switch {
	case n.health != Down:
		return 0
	case n.trouble.kind != starting:
		return 3
	case n.trouble.container == nil || n.trouble.container.State.Running == nil:
		return 2
	}
	return 1
}

func (r *run) foreignDown() []*corev1.Pod {
	if r.Spec.IgnoreUnhealthy {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.others.Foreign), isReady)
}

// stranger stands for a foreign pod that is down. The rollout waits for it as long as the timeout allows.
func (r *run) stranger(pod *corev1.Pod) *node {
	n := r.strangers[pod.UID]
	if n == nil {
		n = &node{foundDown: true, troubleSince: r.now}
		r.strangers[pod.UID] = n
	}
	n.Member = Member{Name: pod.Name, Pod: pod}
	n.trouble = passing("has this network's labels and " + diagnose(pod, r.now).text)
	return n
}

// checkOn fails the rollout if a blocker has run out of time, or is in trouble that will not clear.
func (r *run) checkOn(ctx context.Context, blockers []*node) error {
	for _, n := range blockers {
		if n.awaitedSince.IsZero() {
			n.awaitedSince = r.now
		}
		switch {
		case n.health != Down:
		case r.now.Sub(n.awaitedSince) > r.timeout():
			detail, _ := r.investigate(ctx, n)
			return r.nodeFailure(n, detail, true)
		case r.now.Sub(n.troubleSince) >= n.trouble.patience && !r.aboutToBeRepaired(n):
			if detail, hopeless := r.investigate(ctx, n); hopeless {
				return r.nodeFailure(n, detail, false)
			}
			n.troubleSince = r.now
		}
	}
	return nil
}

// waitFor tells what holds a node up. It fails the rollout if the node's events show that this will not clear.
func (r *run) waitFor(ctx context.Context, n *node) error {
	r.shown = n
	line, heard := n.Name+" "+n.waitingFor(r.Spec), r.listen(ctx, n)
	if heard != "" {
		line += ". " + heard
	}
	r.report(line)
	if n.health != Down || r.aboutToBeRepaired(n) {
		return nil
	}
	container := n.trouble.container
	switch {
	case container == nil:
	case container.State.Waiting != nil && noSuchKey.MatchString(heard) && r.now.Sub(n.troubleSince) >= aRetry:
		return r.nodeFailure(n, heard, false)
	case n.trouble.kind == failing && n.trouble.patience == untilTimeout && exits(*container) >= exitsToWarn && !r.toldOfCrashes:
		r.toldOfCrashes = true
		r.Reporter.Warn(fmt.Sprintf("%s\nIt may yet come up, so it gets the whole timeout of %s. If you know that it will not, it is safe to press Ctrl-C.",
			account(n, r.testimony(ctx, n)), r.timeout()))
	}
	return nil
}

func (r *run) aboutToBeRepaired(n *node) bool {
	return n.stale && n.Present() && r.now.Sub(n.downSince) < longDown
}

// investigate adds what the pod's own status does not say, and tells whether the trouble will stay.
func (r *run) investigate(ctx context.Context, n *node) (detail string, hopeless bool) {
	switch n.trouble.kind {
	case missing:
		// Event times are cut to the second, and the controller may have failed just before this run began.
		for _, event := range r.Client.Events(ctx, r.Spec.Namespace, n.Set.UID, n.downSince.Add(-briefly)) {
			if event.Type == corev1.EventTypeWarning {
				n.heard = hearsay{text: event.Message}
				return event.Message, refusedForGood.MatchString(event.Message) && r.now.Sub(n.downSince) >= aRetry
			}
		}
		return "", false
	case unschedulable:
		return r.investigatePending(ctx, n)
	case terminating:
		// A live host that is slow to stop a container, or to unmount a volume, gets there in the end.
		return "", r.seesHosts(ctx) && r.hosts.IsUnreachable(n.Host())
	}
	return r.testimony(ctx, n), n.trouble.kind == failing
}

func (r *run) investigatePending(ctx context.Context, n *node) (detail string, hopeless bool) {
	if !r.seesHosts(ctx) {
		return "", false
	}
	outcome := r.forecast(r.network, n, placement.Keep)
	if outcome.Verdict != placement.Stranded {
		return "", false
	}
	if len(r.others.Leaving) > 0 && n.awaited && n.restarted == "" &&
		r.forecast(Without(r.network, r.others.Leaving), n, placement.Keep).Verdict != placement.Stranded {
		n.awaited = false // Its host is freed when Pulumi deletes the removed instance, which is after this run.
		return "", false
	}
	// The other settings are for clusters where an autoscaler may yet add a host.
	return "It has no host: " + outcome.Cause + ".\n" + outcome.Hosts, r.Spec.PlacementCheck == settings.Refuse
}

// linger waits a little for excused nodes that were given a new pod, and for new claims that are still to grow.
func (r *run) linger() bool {
	if r.lingerSince.IsZero() {
		r.lingerSince = r.now
	}
	if r.now.Sub(r.lingerSince) > min(lingerLimit, r.timeout()) {
		return false
	}
	for _, n := range r.nodes {
		if n.health == Down && r.now.Sub(n.troubleSince) >= n.trouble.patience {
			continue
		}
		if n.health == Down && n.restarted != "" {
			r.report(n.Name + " " + n.waitingFor(r.Spec))
			return true
		}
		if claim := r.ungrownClaim(n); claim != "" {
			r.report(fmt.Sprintf("waiting for claim %s to be bound, to grow it", claim))
			return true
		}
	}
	return false
}

func (n *node) waitingFor(spec Spec) string {
	if n.health == Warming {
		return fmt.Sprintf("is Ready, and has to stay so for %ds", spec.MinReadySeconds)
	}
	return n.trouble.text
}
