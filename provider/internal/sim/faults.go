package sim

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// weather is the faults that are in force.
type weather struct {
	registryBusyUntil, watchesBrokenUntil, lossyUntil, outageUntil, stalledUntil, retainDeniedUntil time.Duration
	// quota is the namespace's CPUs, or 0 for no quota. shunned is a host that admission keeps new pods off.
	quota   int64
	shunned string
	// stopTakes is the least time that a pod needs to stop.
	stopTakes time.Duration
	// remedies end the others. Each may be called more than once.
	remedies  []func()
	hostsMade int
	struck    [faultKinds]int
	// held is Update.KillAt, and whenHeld kills the update.
	held     string
	whenHeld func()
}

// strike applies a fault. update is nil between two.
func (w *world) strike(fault Fault, update *session) {
	until, pod := w.now+fault.For, w.pods[fault.Node]
	switch fault.Kind {
	case Kill, KillUnsaved:
		update.kill()
		update.unsaved = fault.Kind == KillUnsaved
	case QuotaCut:
		w.setQuota(max(1, w.usedCPUs()+pick(w.dice, int64(-1), 0, 0, 1, 2)))
		w.mendAfter(fault.For, func() { w.setQuota(0) })
	case StalledWatch:
		w.stalledUntil = until
	case Interrupt:
		update.cancel()
	case BusyRegistry:
		w.registryBusyUntil = until
	case SlowController:
		w.setLoop.stalledUntil = until
	case SlowBudget:
		w.budgetLoop.stalledUntil = until
	case LostReplies:
		w.lossyUntil = until
	case Outage:
		w.outageUntil = until
		fallthrough
	case BrokenWatch:
		w.watchesBrokenUntil = max(w.watchesBrokenUntil, until)
		w.watch.interrupt()
	case LeadMoves:
		w.giveLead(fault.Node)
	case StepsFail:
		w.failingUntil = until
	case StepsHang:
		w.hangingUntil = until
	case HandOverIgnored:
		w.deafUntil = until
	case RetainDenied:
		w.retainDeniedUntil = until
	case OtherRunActs, OtherRunTakes:
		w.startOtherRun(fault)
	case RivalCommand:
		update.rivalDue = true
	case ClusterUpgraded:
		w.upgraded = true
	case HostAdded:
		w.addHost("")
	default:
		if pod == nil || pod.DeletionTimestamp != nil || !w.containers[pod.UID].running {
			return
		}
		w.tell("fault: %s, at %s on %s", fault.Kind, pod.Name, pod.Spec.NodeName)
		w.mendAfter(fault.For, w.strikeNode(fault.Kind, pod))
		w.probe()
	}
	if fault.Kind >= HostAdded {
		w.tell("fault: %s, for %s", fault.Kind, fault.For.Round(time.Millisecond))
	}
	w.struck[fault.Kind]++
	w.disturbed = true
}

func (w *world) strikeNode(kind FaultKind, pod *corev1.Pod) (mend func()) {
	c, host := w.containers[pod.UID], pod.Spec.NodeName
	switch kind {
	case Unready:
		c.unready++
		return func() { c.unready-- }
	case Crash:
		c.crashing = true
		return func() { c.crashing = imageOf(&pod.Spec) == CrashingImage }
	case ClaimDeleted:
		w.markClaim(pod.Name, new(w.stamp()))
		return func() { w.markClaim(pod.Name, nil) } // The operator saves it.
	case HostShunned:
		w.shun(host)
		return func() { w.shun("") }
	case HandEdit:
		w.editByHand(w.setOf(pod.Name))
		return func() {}
	case ScaledByHand:
		return w.scaleByHand(w.setOf(pod.Name))
	case RetentionByHand:
		w.deleteClaimsWith(w.setOf(pod.Name))
		return func() {}
	case PodDeleted:
		w.terminate(pod)
		return func() {}
	case HostDies:
		w.taint(host, corev1.TaintNodeUnreachable, true)
		return func() {
			w.taint(host, corev1.TaintNodeUnreachable, false)
			for _, pod := range w.podsOn(host) {
				if pod.DeletionTimestamp != nil {
					w.confirmStop(pod)
				}
			}
		}
	case HostLost:
		w.loseHost(host)
		return func() { w.addHost(host) }
	}
	w.taint(host, corev1.TaintNodeUnschedulable, true)
	if kind == Drain && w.charge(pod.Name) == nil {
		w.terminate(pod)
	}
	return func() { w.taint(host, corev1.TaintNodeUnschedulable, false) }
}

func (w *world) mendAfter(span time.Duration, mend func()) {
	remedy := sync.OnceFunc(func() {
		mend()
		w.disturbed = true
		w.probe()
	})
	if w.remedies = append(w.remedies, remedy); span > 0 {
		w.after(span, remedy)
	}
}

// clearUp ends every fault, and leaves a host for each node and one to spare.
func (w *world) clearUp() {
	w.tell("the faults stop")
	for _, remedy := range w.remedies {
		remedy()
	}
	// A node that is to leave, and runs on a claim that an update has deleted, is the operator's to stop.
	for _, node := range w.nodes {
		if pod := w.pods[node]; pod != nil && w.awaitsClaim(node) && !slices.Contains(w.history.Last.Nodes(), node) {
			w.terminate(pod)
		}
	}
	for len(w.hosts.Hosts) <= max(len(w.nodes), len(w.history.Last.Nodes())) {
		w.addHost("")
	}
	w.pass(retryUnschedulable + rest)
}
