package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// restart takes the node's pod away, if its successor will be admitted and placed. quiet says that no other
// restart is under way, so that waiting would change nothing.
func (r *run) restart(ctx context.Context, n *node, quiet bool) error {
	if r.now.Before(r.retryAt) {
		return nil
	}
	if n.refusal == nil {
		n.awaitedSince = r.now
	}
	err := r.tryPod(ctx, n)
	if err == nil {
		err = r.checkPlacement(ctx, n, quiet)
	}
	if err == nil {
		n.awaited = true // Also if the answer is lost: the eviction may have happened.
		err = r.evict(ctx, n)
	}
	if err != nil {
		return r.retryLater(n, err)
	}
	n.restarted, n.onTrial, n.moving, n.refusal = n.Pod.UID, n.health == Down, false, nil
	n.awaitedSince, r.pause, r.lingerSince = time.Now(), 0, time.Time{}
	r.report("restarting " + n.Name)
	r.wake()
	return nil
}

// retryLater returns the error if it is final, and otherwise schedules another try.
func (r *run) retryLater(n *node, err error) error {
	n.refusal = err
	notRestarted := fmt.Sprintf("%s could not be restarted: %s.", n.Name, strings.TrimSuffix(describe(err), "."))
	switch {
	case errors.As(err, &failure{}):
		return err
	case apierrors.IsForbidden(err):
		return failure{cause: notRestarted, advice: "docs/rollouts.md lists the rights that a rollout needs."}
	case apierrors.IsInternalError(err) && strings.Contains(err.Error(), "more than one PodDisruptionBudget"):
		return failure{cause: notRestarted, advice: "Set disruptionBudget to false, or remove the other budget."}
	case r.now.Sub(n.awaitedSince) > r.timeout():
		return failure{cause: notRestarted, advice: "Run `pulumi up` again once that has cleared, or raise rollout.timeoutSeconds."}
	}
	r.backOff()
	if r.pause > tick {
		r.report(fmt.Sprintf("waiting to restart %s: %s", n.Name, describe(err)))
	}
	return nil
}

func (r *run) backOff() {
	r.pause = min(max(2*r.pause, firstPause), longestPause)
	r.retryAt = time.Now().Add(r.pause)
}

func (r *run) evict(ctx context.Context, n *node) error {
	err := r.Client.Evict(ctx, n.Pod, n.Ready())
	// A pod has one budget at most, so this is ours. It may count nodes that the operator has excused, or that are back.
	if r.Spec.DisruptionBudget && apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) && (r.anyExcused() || r.budgetIsBehind(ctx)) {
		return r.Client.Delete(ctx, n.Pod)
	}
	return err
}

// budgetIsBehind says whether our budget refuses only for evictions that are long over. Kubernetes notes them by
// the pod's name, so if a successor appears before it has seen the old pod go, that counts as down for two minutes.
func (r *run) budgetIsBehind(ctx context.Context) bool {
	if r.pause <= tick {
		return false
	}
	budget, err := r.Client.Budget(ctx, r.Spec.Namespace, r.Spec.Network)
	if err != nil {
		return false
	}
	var back int32
	for name, evicted := range budget.Status.DisruptedPods {
		if pod := r.network.Pods[name]; pod != nil && isReady(pod) && !pod.CreationTimestamp.Before(&evicted) {
			back++
		}
	}
	return back > 0 && budget.Status.CurrentHealthy+back > budget.Status.DesiredHealthy
}

func (r *run) anyExcused() bool {
	return slices.ContainsFunc(r.nodes, func(n *node) bool { return n.excused(r.Spec) })
}

// tryPod has the API server check a StatefulSet's new pod before the first of its old ones goes.
func (r *run) tryPod(ctx context.Context, n *node) error {
	if _, tried := r.admitted[n.Set.Status.UpdateRevision]; tried {
		return nil
	}
	pod, _ := n.Submitted()
	admitted, err := r.Client.TryPod(ctx, pod)
	var rejection *cluster.Rejection
	switch {
	case errors.Is(err, cluster.ErrNoRight):
		r.warnOnce(NoDryRun)
	case errors.As(err, &rejection):
		return failure{cause: Rejected(n.Name, rejection), advice: "Correct the template, or revert it: until then a pod that goes cannot come back."}
	case err != nil:
		return err
	}
	r.admitted[n.Set.Status.UpdateRevision] = admitted
	return nil
}

// checkPlacement repeats the forecast for one restart, since hosts come and go during a rollout.
func (r *run) checkPlacement(ctx context.Context, n *node, quiet bool) error {
	if r.Spec.PlacementCheck == settings.NoCheck || n.Host() == "" {
		return nil
	}
	if !r.seesHosts(ctx) {
		return r.hostsTrouble()
	}
	outcome := r.forecast(r.network, n, n.Replacement())
	switch {
	case outcome.Verdict != placement.Stranded || !outcome.Displaced:
		return nil
	case r.Spec.PlacementCheck == settings.Warn:
		r.warnOnce(Stranding("Restarting it", outcome))
		return nil
	case !quiet:
		return errors.New(outcome.Cause)
	}
	return failure{cause: Stranding("Restarting it", outcome), advice: StrandingAdvice}
}

// retryPending deletes an unschedulable pod that a restart may have made room for. Some schedulers miss that
// a repelling pod has gone and wait five minutes, but they try a new pod at once.
func (r *run) retryPending(ctx context.Context) {
	for _, n := range r.nodes {
		if !n.deservesRetry || n.stale || !isUnschedulable(n.Pod) || !n.awaited && !r.anyUnfinished() && n.restarted == "" {
			continue
		}
		if r.seesHosts(ctx) && r.forecast(r.network, n, placement.Keep).Verdict == placement.Stranded {
			n.deservesRetry = false
		} else if err := r.Client.Evict(ctx, n.Pod, false); !apierrors.IsConflict(err) {
			n.deservesRetry, n.troubleSince = false, r.now
		}
	}
}

func (r *run) anyUnfinished() bool {
	return slices.ContainsFunc(r.nodes, func(n *node) bool { return n.unfinished(r.Spec) })
}

// describe adds the details of an API error, where the name of the refusing budget is.
func describe(err error) string {
	if cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok {
		return err.Error() + " " + cause.Message
	}
	return err.Error()
}
