package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// lingerLimit bounds the wait for what the rollout can finish without.
const lingerLimit = time.Minute

// blockers returns the nodes that the rollout is waiting for. A node that is down for reasons of its own is
// one only while it holds up a restart.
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
	if heldUp {
		for _, pod := range r.foreignDown() {
			blockers = append(blockers, r.stranger(pod))
		}
	}
	return blockers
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
	n.trouble = trouble{starting, "has this network's labels and " + diagnose(pod, r.now).text, untilTimeout}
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

func (r *run) aboutToBeRepaired(n *node) bool {
	return n.stale && n.Present() && r.now.Sub(n.downSince) < longDown
}

// investigate adds what the pod's own status does not say, and tells whether the trouble will stay.
func (r *run) investigate(ctx context.Context, n *node) (detail string, hopeless bool) {
	switch n.trouble.kind {
	case missing:
		// Event times are cut to the second, and the controller may have failed just before this run began.
		detail = r.Client.LastWarning(ctx, r.Spec.Namespace, n.Set.UID, n.downSince.Add(-briefly))
		return detail, detail != "" && r.now.Sub(n.downSince) >= aRetry
	case unschedulable:
		return r.investigatePending(ctx, n)
	case starting:
		return r.Client.LastWarning(ctx, r.Spec.Namespace, n.Pod.UID, time.Time{}), false
	}
	return "", true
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
