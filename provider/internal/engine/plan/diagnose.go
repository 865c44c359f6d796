package plan

import (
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
	Symptom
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

// Symptom is what Kubernetes shows of a trouble.
type Symptom struct {
	Sign Sign
	// Foreign means that the pod only has the network's labels, and is none of its nodes.
	Foreign bool
	Host    string
	// Reason and Message quote Kubernetes.
	Reason, Message string
	// ContainerName is set from the sign CannotRun on, and the rest for the last three signs.
	ContainerName   string
	Init            bool
	Exits, ExitCode int32
	// MemoryLimit is set where the container was killed for its memory.
	MemoryLimit string
}

// Sign is the kind of a Symptom.
type Sign int

// The signs of a pod, and then those of one container.
const (
	NoPod Sign = iota
	ShuttingDown
	StuckTerminating
	NoHost
	AwaitsScheduler
	SilentHost
	Unready
	CannotRun
	NotStarted
	NotPassing
	Exited
	RunningAgain
	BackingOff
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
		return Trouble{Kind: Missing, Symptom: Symptom{Sign: NoPod}, patience: briefly}
	case pod.DeletionTimestamp != nil && now.Before(pod.DeletionTimestamp.Add(cleanUp)):
		return passing(Symptom{Sign: ShuttingDown})
	case pod.DeletionTimestamp != nil:
		return Trouble{Kind: Terminating, Symptom: Symptom{Sign: StuckTerminating, Host: pod.Spec.NodeName}, patience: cleanUp}
	case network.IsUnschedulable(pod):
		return Trouble{Kind: Unschedulable, Symptom: Symptom{Sign: NoHost, Message: network.Condition(pod, corev1.PodScheduled).Message}, patience: briefly}
	case pod.Spec.NodeName == "":
		return passing(Symptom{Sign: AwaitsScheduler})
	case isGivenUp(pod):
		return passing(Symptom{Sign: SilentHost, Host: pod.Spec.NodeName})
	}
	// A container that fails says more than one that is only waiting for it.
	found := passing(Symptom{Sign: Unready, Message: network.Condition(pod, corev1.PodReady).Message})
	for i, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		isInit := i < len(pod.Status.InitContainerStatuses)
		if ended := container.State.Terminated; container.Ready || isInit && ended != nil && ended.ExitCode == 0 {
			continue
		}
		own := diagnoseContainer(pod, container)
		if own.Container, own.ContainerName, own.Init = &container, container.Name, isInit; found.Container == nil || own.outranks(found) {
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

func passing(symptom Symptom) Trouble {
	return Trouble{Kind: Starting, Symptom: symptom, patience: untilTimeout}
}

func (t Trouble) outranks(other Trouble) bool {
	return t.patience < other.patience || t.Kind != Starting && other.Kind == Starting
}

func diagnoseContainer(pod *corev1.Pod, container corev1.ContainerStatus) Trouble {
	waiting, ended := container.State.Waiting, LastExit(container)
	switch {
	case ended != nil && ended.Reason == "StartError" && container.State.Running == nil:
		// The kubelet shows this as RunContainerError and as CrashLoopBackOff in turn.
		return cannotRun(ended.Reason, ended.Message)
	case waiting != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff"}, waiting.Reason):
		return cannotRun(waiting.Reason, waiting.Message)
	case ended != nil:
		// No crash is known to be the last: a node may need its peers, or get further each time.
		return Trouble{Kind: Failing, Symptom: symptomOfExit(pod, container), patience: untilTimeout}
	case container.State.Running != nil:
		return passing(Symptom{Sign: NotPassing})
	}
	return passing(Symptom{Sign: NotStarted})
}

func cannotRun(reason, message string) Trouble {
	found := Trouble{Kind: Failing, Symptom: Symptom{Sign: CannotRun, Reason: reason, Message: message}, patience: untilTimeout}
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

func symptomOfExit(pod *corev1.Pod, container corev1.ContainerStatus) Symptom {
	ended := LastExit(container)
	symptom := Symptom{Sign: Exited, Reason: ended.Reason, ExitCode: ended.ExitCode, Exits: container.RestartCount + 1}
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if limit := spec.Resources.Limits.Memory(); spec.Name == container.Name && ended.Reason == "OOMKilled" && !limit.IsZero() {
			symptom.MemoryLimit = limit.String()
		}
	}
	switch {
	case container.State.Running != nil:
		symptom.Sign, symptom.Exits = RunningAgain, container.RestartCount
	case container.State.Waiting != nil && container.State.Waiting.Reason == "CrashLoopBackOff":
		symptom.Sign = BackingOff
	}
	return symptom
}
