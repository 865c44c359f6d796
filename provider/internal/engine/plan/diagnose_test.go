package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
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

func podWith(containers ...corev1.ContainerStatus) *corev1.Pod {
	pod := networktest.Pod("a", "new unready")
	pod.Status.ContainerStatuses = containers
	return pod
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
		pod := podWith(corev1.ContainerStatus{State: waiting(test.reason, test.message)})
		assert.Equal(t, test.want, Diagnose(pod, noon).patience, "%+v", test)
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
		pod := podWith(container)
		pod.Spec.Containers = []corev1.Container{{Name: "node", Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": resource.MustParse("24Mi")}}}}
		found := Diagnose(pod, noon)
		assert.Equal(t, "is not Ready: container node "+want, found.Text)
		assert.Equal(t, untilTimeout, found.patience, want)
	}
}

func TestAMissingCommandIsOneTroubleWhateverReasonTheKubeletShows(t *testing.T) {
	const cause = "OCI runtime create failed: executable file `nope` not found in $PATH"
	for _, state := range []corev1.ContainerState{waiting("RunContainerError", cause), waiting("CrashLoopBackOff", "back-off 10s")} {
		found := Diagnose(podWith(corev1.ContainerStatus{Name: "node", State: state, LastTerminationState: exited(128, "StartError", cause)}), noon)
		assert.Equal(t, "cannot run container node: StartError: "+cause, found.Text)
		assert.Equal(t, aRetry, found.patience)
	}
}

func TestAPodThatOnlyKubernetesHasMarkedUnreadyIsOnASilentHost(t *testing.T) {
	pod := podWith(corev1.ContainerStatus{Name: "node", State: running, Ready: true})
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}, {Type: corev1.ContainersReady, Status: corev1.ConditionTrue}}
	assert.Equal(t, "is not Ready: its host "+pod.Spec.NodeName+" has stopped reporting, and may be down", Diagnose(pod, noon).Text)

	pod.Status.Conditions[0].Message = `the status of pod readiness gate "balancer" is not "True"`
	assert.Equal(t, "is not Ready: "+pod.Status.Conditions[0].Message, Diagnose(pod, noon).Text)
}

func TestTheContainerThatFailsIsNamedBeforeThoseThatWaitForIt(t *testing.T) {
	pod := podWith(corev1.ContainerStatus{Name: "node", State: waiting("PodInitializing", "")})
	pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "done", State: exited(0, "Completed", "")}, {Name: "restore", State: running}}
	assert.Equal(t, "is not Ready: init container restore is running", Diagnose(pod, noon).Text)

	pod = podWith(corev1.ContainerStatus{Name: "node", State: running}, corev1.ContainerStatus{Name: "exporter", State: exited(2, "Error", "")})
	assert.Contains(t, Diagnose(pod, noon).Text, "container exporter has exited once")
}

func (s *scene) waitingAs(reason, message string) *scene {
	s.set("a", "new unready").Live.Pods["net-a-0"].Status.ContainerStatuses[0].State = waiting(reason, message)
	return s
}

func TestAnOlderKubeletsBackOffKeepsTheCauseOfThePullBeforeIt(t *testing.T) {
	s := newScene("new")
	s.waitingAs("ErrImagePull", "node:2: not found").play()

	assert.Equal(t, "fail: net-a-0 hopeless", s.waitingAs("ImagePullBackOff", `Back-off pulling image "node:2"`).after(briefly).play())
	assert.Contains(t, s.plan.Nodes[0].Trouble.Text, "not found")
}

func TestTimeSpentOnAPassingTroubleDoesNotCountAgainstTheNext(t *testing.T) {
	s := newScene("new")
	s.waitingAs("ErrImagePull", "503 Service Unavailable").play()

	assert.Equal(t, "wait for net-a-0", s.waitingAs("ErrImagePull", "401 Unauthorized").after(time.Minute).play())
	assert.Equal(t, "fail: net-a-0 hopeless", s.after(aRetry).play())
}

func TestAPodThatTheKubeletIsRemovingIsNotCalledStuck(t *testing.T) {
	pod := networktest.Pod("a", "old terminating")
	assert.Equal(t, "is shutting down", Diagnose(pod, noon.Add(time.Second)).Text)
	assert.Contains(t, Diagnose(pod, noon.Add(time.Minute)).Text, "stuck Terminating on host host-a")
}

func TestAMissingKeyIsHopelessInAVolumesEventAndNotInAProbesWords(t *testing.T) {
	for want, s := range map[string]*scene{"fail: net-a-0 hopeless": newScene("new").waitingAs("ContainerCreating", ""), "wait for net-a-0": newScene("new unready")} {
		s.play()
		s.plan.Learn(Listen{Node: s.plan.Nodes[0], Summary: "couldn't find key peers"}, nil, s.after(aRetry).Now)
		assert.Equal(t, want, s.play())
	}
}
