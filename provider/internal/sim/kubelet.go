package sim

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

const gracePeriod = 30

// container is what a kubelet knows of a pod, and the API does not show.
type container struct {
	running, warm bool
	// passed means that Update.KillAt does not hold it back.
	passed bool
	// unready counts the faults that fail its probe. A crashing one stays so until it is replaced, or the fault ends.
	unready  int
	crashing bool
	// fell means that it has crashed late, and has yet to start again.
	fell      bool
	restarts  int32
	warmSince time.Duration
	// given are the resources that it runs with, and infeasible means that its pod asks for others in vain.
	given      *corev1.ResourceRequirements
	infeasible bool
}

func (c *container) describe(pod *corev1.Pod) {
	if pod.Status.ContainerStatuses[0].Resources = c.given; c.infeasible {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodResizePending, Reason: corev1.PodReasonInfeasible})
	}
}

var (
	runningState = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	crashed      = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error"}}
)

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func (w *world) start(pod *corev1.Pod) {
	image := imageOf(&pod.Spec)
	switch failure, fails := w.pullFailure(image); {
	case !w.isAlive(pod.Spec.NodeName):
		w.whileThere(pod, 10*time.Second, w.start)
	case fails:
		if w.report(pod, failure, false); image != InvalidImage && w.now < w.registryBusyUntil {
			w.whileThere(pod, w.registryBusyUntil-w.now, w.start)
		}
	default:
		c := w.containers[pod.UID]
		c.running, c.crashing = true, image == CrashingImage
		if c.passed = pod.Name != w.held; !c.passed {
			w.after(500*time.Millisecond+w.upTo(6*time.Second), w.whenHeld)
		}
		w.whileThere(pod, w.upTo(w.history.Pace), func(*corev1.Pod) {
			if c.warm, c.warmSince = image != NeverReadyImage, w.now; image == LateImage {
				w.crashLate(pod)
			}
			w.probe()
		})
		w.probe()
	}
}

func (w *world) pullFailure(image string) (state corev1.ContainerState, fails bool) {
	switch {
	case image == InvalidImage:
		return waiting("InvalidImageName", "invalid reference format"), true
	case w.now < w.registryBusyUntil:
		return waiting("ErrImagePull", "429 Too Many Requests"), true
	case image == MissingImage:
		return waiting("ErrImagePull", image+": not found"), true
	}
	return state, false
}

// probe brings each running pod's status up to date.
func (w *world) probe() {
	works := func(pod *corev1.Pod) bool {
		if pod == nil || pod.DeletionTimestamp != nil {
			return false
		}
		c := w.containers[pod.UID]
		return c.warm && c.passed && c.unready == 0 && !c.crashing && !c.fell && w.isAlive(pod.Spec.NodeName)
	}
	working := 0
	for _, node := range w.nodes {
		if works(w.pods[node]) {
			working++
		}
	}
	for _, node := range w.nodes {
		pod := w.pods[node]
		if pod == nil || pod.DeletionTimestamp != nil || !w.containers[pod.UID].running {
			continue
		}
		state, ready := runningState, works(pod) && (!w.history.Quorum || 2*working > len(w.nodes))
		if c := w.containers[pod.UID]; c.crashing || c.fell {
			state = crashed
		}
		if pod.Status.Phase != corev1.PodRunning || ready != isReady(pod) || state != pod.Status.ContainerStatuses[0].State {
			w.report(pod, state, ready)
		}
	}
}

func (w *world) report(pod *corev1.Pod, state corev1.ContainerState, ready bool) {
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: w.stamp()}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	if old := network.Condition(pod, corev1.PodReady); old.Status == condition.Status {
		condition = old
	}
	w.editPod(pod.Name, func(pod *corev1.Pod) {
		if state.Waiting == nil {
			pod.Status.Phase = corev1.PodRunning
		}
		pod.Status.Conditions = []corev1.PodCondition{condition}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "node", Ready: ready, State: state, RestartCount: w.containers[pod.UID].restarts}}
		w.containers[pod.UID].describe(pod)
	})
}

// terminate is what follows any deletion. A pod stays until its host confirms that it has stopped.
func (w *world) terminate(pod *corev1.Pod) {
	switch {
	case pod.DeletionTimestamp != nil:
	case pod.Spec.NodeName == "":
		w.putPod(pod.Name, nil)
	default:
		w.editPod(pod.Name, func(pod *corev1.Pod) {
			pod.DeletionTimestamp = new(metav1.NewTime(w.stamp().Add(time.Duration(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, gracePeriod)) * time.Second)))
		})
		w.confirmStop(pod)
		w.poke(&w.probeLoop, time.Second)
	}
}

func (w *world) confirmStop(pod *corev1.Pod) {
	w.after(w.stopTakes+w.upTo(w.history.Pace), func() {
		if now := w.pods[pod.Name]; now != nil && now.UID == pod.UID && w.isAlive(pod.Spec.NodeName) {
			w.putPod(pod.Name, nil)
		}
	})
}
