package rollout

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The messages in this file are those of a real kubelet, unless they are said to be another's.

const pullFailed = `failed to pull and unpack image "registry.test/node:2": failed to resolve reference "registry.test/node:2": `

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func exited(code int32, reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, Message: message}}
}

var running = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}

func memberWith(containers ...corev1.ContainerStatus) Member {
	member := staleMember(corev1.ConditionFalse)
	member.Pod.Status.ContainerStatuses = containers
	return member
}

func TestOnlyTroubleThatWillNotClearEndsTheWaitEarly(t *testing.T) {
	const status = pullFailed + "pulling from host registry.test failed with status code [manifests 2]: "
	for _, test := range []struct {
		reason, message string
		want            time.Duration
	}{
		{"InvalidImageName", "", 0},
		{"ErrImagePull", pullFailed + "registry.test/node:2: not found", briefly},
		{"ImagePullBackOff", `Back-off pulling image "registry.test/node:2": ErrImagePull: ` + pullFailed + "registry.test/node:2: not found", briefly},
		{"ErrImagePull", status + "401 Unauthorized", aRetry},
		{"ErrImagePull", status + "403 Forbidden", aRetry},
		{"CreateContainerConfigError", "couldn't find key zz in Secret default/login", aRetry},

		{"ContainerCreating", "", untilTimeout},
		{"ErrImagePull", status + "429 Too Many Requests", untilTimeout},
		{"ErrImagePull", status + "503 Service Unavailable", untilTimeout},
		{"ErrImagePull", pullFailed + "failed to do request: dial tcp 10.0.2.101:443: connect: connection refused", untilTimeout},
		{"CreateContainerConfigError", `secret "login" not found`, untilTimeout},

		// Other runtimes, and what a busy host says.
		{"ErrImagePull", "(mirror: manifest unknown): registry.test: 503 Service Unavailable", untilTimeout},
		{"ErrImagePull", "pull QPS exceeded", untilTimeout},
		{"RegistryUnavailable", "image pull failed because the registry is unavailable", untilTimeout},
		{"CreateContainerError", "context deadline exceeded", untilTimeout},
		{"CreateContainerConfigError", "container has runAsNonRoot and image will run as root", aRetry},
		{"RunContainerError", `exec: "/start": stat /start: no such file or directory`, aRetry},
	} {
		pod := memberWith(corev1.ContainerStatus{State: waiting(test.reason, test.message)}).Pod
		assert.Equal(t, test.want, diagnose(pod, noon).patience, "%+v", test)
	}
}

func TestAnExitIsToldInEveryStateOfABackOffAndEndsNoWait(t *testing.T) {
	crash, backOff := exited(3, "Error", ""), waiting("CrashLoopBackOff", "back-off 10s")
	for want, container := range map[string]corev1.ContainerStatus{
		"has exited once, with code 3 (Error)":                                     {State: crash},
		"has exited once, with code 3 (Error), and is running again":               {State: running, LastTerminationState: crash, RestartCount: 1},
		"has exited 2 times, last with code 3 (Error)":                             {State: crash, LastTerminationState: exited(1, "Error", ""), RestartCount: 1},
		"has exited 9 times, last with code 3 (Error), and is in CrashLoopBackOff": {State: backOff, LastTerminationState: crash, RestartCount: 8},
		"has exited once, with code 0 (Completed)":                                 {State: exited(0, "Completed", "")},
		"has exited once, with code 137 (OOMKilled, at a memory limit of 24Mi)":    {State: exited(137, "OOMKilled", "")},
	} {
		container.Name = "node"
		pod := memberWith(container).Pod
		pod.Spec.Containers = []corev1.Container{{Name: "node", Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse("24Mi")}}}}
		found := diagnose(pod, noon)
		assert.Equal(t, "is not Ready: container node "+want, found.text)
		assert.Equal(t, untilTimeout, found.patience, want)
	}
}

func TestAMissingCommandIsOneTroubleWhateverReasonTheKubeletShows(t *testing.T) {
	const cause = "OCI runtime create failed: executable file `nope` not found in $PATH"
	for _, state := range []corev1.ContainerState{waiting("RunContainerError", cause), waiting("CrashLoopBackOff", "back-off 10s")} {
		found := diagnose(memberWith(corev1.ContainerStatus{Name: "node", State: state, LastTerminationState: exited(128, "StartError", cause)}).Pod, noon)
		assert.Equal(t, "cannot run container node: StartError: "+cause, found.text)
		assert.Equal(t, aRetry, found.patience)
	}
}

func TestTheContainerThatFailsIsNamedBeforeThoseThatWaitForIt(t *testing.T) {
	pod := memberWith(corev1.ContainerStatus{Name: "node", State: waiting("PodInitializing", "")}).Pod
	pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "done", State: exited(0, "Completed", "")}, {Name: "restore", State: running}}
	assert.Equal(t, "is not Ready: init container restore is running", diagnose(pod, noon).text)

	pod = memberWith(corev1.ContainerStatus{Name: "node", State: running}, corev1.ContainerStatus{Name: "exporter", State: exited(2, "Error", "")}).Pod
	assert.Contains(t, diagnose(pod, noon).text, "container exporter has exited once")
}

func TestAnOlderKubeletsBackOffKeepsTheCauseOfThePullBeforeIt(t *testing.T) {
	var n node
	n.observe(memberWith(corev1.ContainerStatus{State: waiting("ErrImagePull", "node:2: not found")}), guarded, noon)
	n.observe(memberWith(corev1.ContainerStatus{State: waiting("ImagePullBackOff", `Back-off pulling image "node:2"`)}), guarded, noon.Add(time.Second))

	assert.True(t, strings.HasSuffix(n.trouble.text, "not found"), n.trouble.text)
	assert.Equal(t, noon, n.troubleSince)
}

func TestTimeSpentOnAPassingTroubleDoesNotCountAgainstTheNext(t *testing.T) {
	var n node
	n.observe(memberWith(corev1.ContainerStatus{State: waiting("ErrImagePull", "503 Service Unavailable")}), guarded, noon)
	n.observe(memberWith(corev1.ContainerStatus{State: waiting("ErrImagePull", "401 Unauthorized")}), guarded, noon.Add(time.Minute))

	assert.Equal(t, noon.Add(time.Minute), n.troubleSince)
}
