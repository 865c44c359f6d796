package rollout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// trouble is why a node is not Ready.
type trouble struct {
	kind troubleKind
	// text quotes what Kubernetes says, and reads after the node's name.
	text string
	// patience is how long it may last before it counts as one that will not clear.
	patience time.Duration
}

type troubleKind int

const (
	starting troubleKind = iota
	missing
	terminating
	unschedulable
	failing
)

const (
	// untilTimeout is the patience with whatever may well clear by itself.
	untilTimeout = time.Duration(1<<63 - 1)
	// briefly gives a controller or the scheduler time to act on what has just changed.
	briefly = 5 * time.Second
	// aRetry spans the kubelet's first retry of a pull or a start, which comes after 10 seconds.
	aRetry = 20 * time.Second
	// cleanUp is what a kubelet may take, after the grace period, to remove a pod.
	cleanUp = 15 * time.Second
	// crashesToGiveUp lets a node crash once or twice while its peers come back.
	crashesToGiveUp = 3
)

func diagnose(pod *corev1.Pod, now time.Time) trouble {
	switch {
	case pod == nil:
		return trouble{missing, "has no pod", briefly}
	case pod.DeletionTimestamp != nil && now.Before(pod.DeletionTimestamp.Add(cleanUp)):
		return trouble{starting, "is shutting down", untilTimeout}
	case pod.DeletionTimestamp != nil:
		return trouble{terminating, fmt.Sprintf("is stuck Terminating on host %s, past its grace period", pod.Spec.NodeName), cleanUp}
	case isUnschedulable(pod):
		return trouble{unschedulable, "is Pending: " + condition(pod, corev1.PodScheduled).Message, briefly}
	case pod.Spec.NodeName == "":
		return trouble{starting, "is Pending, waiting for the scheduler", untilTimeout}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if found, ok := diagnoseContainer(container); ok {
			return found
		}
	}
	return trouble{starting, strings.TrimSuffix("is not Ready: "+condition(pod, corev1.PodReady).Message, ": "), untilTimeout}
}

func diagnoseContainer(container corev1.ContainerStatus) (trouble, bool) {
	waiting := container.State.Waiting
	if waiting == nil {
		return trouble{}, false
	}
	found := trouble{failing, fmt.Sprintf("cannot run container %s: %s: %s", container.Name, waiting.Reason, waiting.Message), aRetry}
	switch waiting.Reason {
	case "InvalidImageName", "ErrImageNeverPull":
		found.patience = 0
	case "ErrImagePull", "ImagePullBackOff":
		if strings.Contains(waiting.Message, "not found") || strings.Contains(waiting.Message, "manifest unknown") {
			found.patience = briefly
		}
	case "CrashLoopBackOff":
		if last := container.LastTerminationState.Terminated; last != nil {
			found.text += fmt.Sprintf(" (last exit: code %d, %s)", last.ExitCode, strings.TrimSpace(last.Reason+" "+last.Message))
		}
		found.patience = untilTimeout
		if container.RestartCount >= crashesToGiveUp {
			found.patience = briefly
		}
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
	default:
		return trouble{}, false
	}
	return found, true
}
