package sim

import (
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// forgetEviction is how long a budget counts an evicted pod that its controller has not seen go.
const forgetEviction = 2 * time.Minute

var errBudget = func() error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: "The disruption budget net allows none."}}
	return err
}()

func (w *world) applyBudget(minAvailable int) {
	if w.budget == nil {
		w.budget = &policyv1.PodDisruptionBudget{}
	}
	w.budget.Status.DesiredHealthy, w.budget.Status.DisruptionsAllowed = int32(max(0, minAvailable)), 0
	w.poke(&w.budgetLoop, 100*time.Millisecond)
}

// syncBudget is the disruption controller. It knows an evicted pod by its name alone.
func (w *world) syncBudget() {
	if w.budget == nil {
		return
	}
	status := &w.budget.Status
	maps.DeleteFunc(status.DisruptedPods, func(name string, evicted metav1.Time) bool {
		return w.pods[name] == nil || w.pods[name].DeletionTimestamp != nil || w.Now().Sub(evicted.Time) >= forgetEviction
	})
	status.CurrentHealthy = 0
	for name, pod := range w.pods {
		if _, disrupted := status.DisruptedPods[name]; isReady(pod) && !disrupted {
			status.CurrentHealthy++
		}
	}
	status.DisruptionsAllowed = max(0, status.CurrentHealthy-status.DesiredHealthy)
}

// charge takes an eviction out of the budget. As in Kubernetes, that comes before the check of any precondition.
func (w *world) charge(name string) error {
	if w.budget == nil || !isReady(w.pods[name]) {
		return nil
	}
	status := &w.budget.Status
	if status.DisruptionsAllowed == 0 {
		return errBudget
	}
	if status.DisruptionsAllowed--; status.DisruptedPods == nil {
		status.DisruptedPods = map[string]metav1.Time{}
	}
	status.DisruptedPods[name] = w.stamp()
	w.poke(&w.budgetLoop, 100*time.Millisecond)
	w.after(forgetEviction, func() { w.poke(&w.budgetLoop, 100*time.Millisecond) })
	return nil
}

// stop is the update's request for a pod to go.
func (w *world) stop(read *corev1.Pod, ifUnchanged bool) error {
	pod := w.pods[read.Name]
	switch {
	case pod == nil:
		return apierrors.NewNotFound(corev1.Resource("pods"), read.Name)
	case pod.UID != read.UID || ifUnchanged && pod.ResourceVersion != read.ResourceVersion:
		return apierrors.NewConflict(corev1.Resource("pods"), read.Name, errChanged)
	case pod.DeletionTimestamp == nil && !w.isAskedFor(pod.Name):
		w.terminate(pod) // Its dismissal has been judged.
	case pod.DeletionTimestamp == nil:
		w.judgeStop(pod)
		w.terminate(pod)
	}
	return nil
}

var errChanged = errors.New("the object has been modified")
