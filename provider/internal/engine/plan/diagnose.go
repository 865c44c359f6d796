package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Trouble is why a node is not Ready, as far as its pod's status tells.
type Trouble struct {
	Kind TroubleKind
	// Text quotes what Kubernetes says, and reads after the node's name.
	Text string
	// Container is the one that holds the pod up, if one does.
	Container *corev1.ContainerStatus
	// patience is how long it may last before the rollout asks whether it will ever clear.
	patience time.Duration
}

// TroubleKind sorts troubles by what can be done about them.
type TroubleKind int

// The kinds of trouble.
const (
	// Starting has nothing wrong with it yet.
	Starting TroubleKind = iota
	Missing
	Terminating
	Unschedulable
	// Failing is a container that cannot start, or has stopped.
	Failing
)

// MayClear says whether the trouble gets the whole timeout.
func (t Trouble) MayClear() bool { return t.patience == untilTimeout }

const (
	// untilTimeout is the patience with whatever may clear by itself.
	untilTimeout = 100 * 365 * 24 * time.Hour
	// briefly gives a controller or the scheduler time to act on what has just changed.
	briefly = 5 * time.Second
	// aRetry spans the kubelet's first retry of a pull or a start, which comes after 10 seconds.
	aRetry = 20 * time.Second
	// cleanUp is what a kubelet usually takes at most, after the grace period, to remove a pod.
	cleanUp = 15 * time.Second
)

// The kubelet gives one reason for a registry that is busy and for one that says no, so only the words tell them
// apart. Words that are not listed here may describe something that passes.
var (
	noSuchImage  = regexp.MustCompile(`: not found|manifest unknown|name unknown|no match(ing)? (for platform|manifest)`)
	imageDenied  = regexp.MustCompile(`401 Unauthorized|403 Forbidden|pull access denied|unauthorized: |no basic auth credentials`)
	noSuchKey    = regexp.MustCompile(`couldn't find key |references non-existent (secret|config) key`)
	wrongUser    = regexp.MustCompile(`container has runAsNonRoot|breaks non-root policy`)
	noSuchScript = regexp.MustCompile(`no command specified|executable file .*not found|exec: ".*": .*(no such file or directory|permission denied)`)
	// registryBusy overrules the first two: a pull that tried several mirrors quotes them all.
	registryBusy = regexp.MustCompile(`\b(429|5\d\d) [A-Z]|toomanyrequests|timeout|deadline exceeded|connection (refused|reset)`)
)

// Diagnose says why a pod, which may be nil, is not Ready.
func Diagnose(pod *corev1.Pod, now time.Time) Trouble {
	switch {
	case pod == nil:
		return Trouble{Kind: Missing, Text: "has no pod", patience: briefly}
	case pod.DeletionTimestamp != nil && now.Before(pod.DeletionTimestamp.Add(cleanUp)):
		return passing("is shutting down")
	case pod.DeletionTimestamp != nil:
		return Trouble{Kind: Terminating, Text: fmt.Sprintf("is stuck Terminating on host %s, past its grace period", pod.Spec.NodeName), patience: cleanUp}
	case network.IsUnschedulable(pod):
		return Trouble{Kind: Unschedulable, Text: "is Pending: " + network.Condition(pod, corev1.PodScheduled).Message, patience: briefly}
	case pod.Spec.NodeName == "":
		return passing("is Pending, waiting for the scheduler")
	case isGivenUp(pod):
		return passing(fmt.Sprintf("is not Ready: its host %s has stopped reporting, and may be down", pod.Spec.NodeName))
	}

	// A container that fails says more than one that is only waiting for it.
	found := passing(strings.TrimSuffix("is not Ready: "+network.Condition(pod, corev1.PodReady).Message, ": "))
	for i, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		isInit := i < len(pod.Status.InitContainerStatuses)
		if ended := container.State.Terminated; container.Ready || isInit && ended != nil && ended.ExitCode == 0 {
			continue
		}
		own := diagnoseContainer(pod, container, isInit)
		if own.Container = &container; found.Container == nil || own.outranks(found) {
			found = own
		}
	}
	return found
}

// isGivenUp recognizes what Kubernetes does to the pods of a silent host. It marks them unready with no reason, and
// leaves the kubelet's last word, that the containers are ready. A kubelet itself always gives a reason.
func isGivenUp(pod *corev1.Pod) bool {
	ready := network.Condition(pod, corev1.PodReady)
	return ready.Status == corev1.ConditionFalse && ready.Message == "" && network.Condition(pod, corev1.ContainersReady).Status == corev1.ConditionTrue
}

func passing(text string) Trouble { return Trouble{Kind: Starting, Text: text, patience: untilTimeout} }

func (t Trouble) outranks(other Trouble) bool {
	return t.patience < other.patience || t.Kind != Starting && other.Kind == Starting
}

func diagnoseContainer(pod *corev1.Pod, container corev1.ContainerStatus, isInit bool) Trouble {
	name := "container " + container.Name
	if isInit {
		name = "init " + name
	}
	waiting, ended := container.State.Waiting, LastExit(container)
	switch {
	case ended != nil && ended.Reason == "StartError" && container.State.Running == nil:
		// The kubelet shows this as RunContainerError and as CrashLoopBackOff in turn.
		return cannotRun(name, ended.Reason, ended.Message)
	case waiting != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff"}, waiting.Reason):
		return cannotRun(name, waiting.Reason, waiting.Message)
	case ended != nil:
		// No crash is known to be the last: a node may need its peers, or get further each time.
		return Trouble{Kind: Failing, Text: "is not Ready: " + name + " " + describeExits(pod, container), patience: untilTimeout}
	case container.State.Running != nil && isInit:
		return passing("is not Ready: " + name + " is running")
	case container.State.Running != nil:
		return passing("is not Ready: " + name + " is running, but does not pass its probe")
	}
	return passing("is not Ready: " + name + " has yet to start")
}

func cannotRun(container, reason, message string) Trouble {
	found := Trouble{Kind: Failing, Text: fmt.Sprintf("cannot run %s: %s: %s", container, reason, message), patience: untilTimeout}
	switch reason {
	case "InvalidImageName", "ErrImageNeverPull":
		found.patience = 0
	case "ErrImagePull", "ImagePullBackOff":
		switch {
		case registryBusy.MatchString(message):
		case noSuchImage.MatchString(message):
			found.patience = briefly
		case imageDenied.MatchString(message):
			found.patience = aRetry
		}
	default:
		if noSuchKey.MatchString(message) || wrongUser.MatchString(message) || noSuchScript.MatchString(message) {
			found.patience = aRetry
		}
	}
	return found
}

// hidesItsCause is true of a pause between two pulls before Kubernetes 1.32, which does not say why the last one failed.
func (t Trouble) hidesItsCause() bool {
	return t.Container != nil && t.Container.State.Waiting != nil &&
		t.Container.State.Waiting.Reason == "ImagePullBackOff" && strings.HasSuffix(t.Container.State.Waiting.Message, `"`) &&
		!strings.Contains(t.Container.State.Waiting.Message, "ErrImagePull")
}

// LastExit looks at the present state too, since a container stays terminated for a part of each back-off.
func LastExit(container corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if container.State.Terminated != nil {
		return container.State.Terminated
	}
	return container.LastTerminationState.Terminated
}

func exits(container corev1.ContainerStatus) int32 {
	if LastExit(container) == nil || container.State.Running != nil {
		return container.RestartCount
	}
	return container.RestartCount + 1
}

func describeExits(pod *corev1.Pod, container corev1.ContainerStatus) string {
	ended := LastExit(container)
	cause := ended.Reason
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if limit := spec.Resources.Limits.Memory(); spec.Name == container.Name && cause == "OOMKilled" && !limit.IsZero() {
			cause += ", at a memory limit of " + limit.String()
		}
	}
	text := fmt.Sprintf("has exited once, with code %d (%s)", ended.ExitCode, cause)
	if count := exits(container); count > 1 {
		text = fmt.Sprintf("has exited %d times, last with code %d (%s)", count, ended.ExitCode, cause)
	}
	switch {
	case container.State.Running != nil:
		text += ", and is running again"
	case container.State.Waiting != nil && container.State.Waiting.Reason == "CrashLoopBackOff":
		text += ", and is in CrashLoopBackOff"
	}
	return text
}
