package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
)

// The messages in this file are those of a real kubelet, unless they are said to be another's.

const pullFailed = `failed to pull and unpack image "registry.test/node:2": failed to resolve reference "registry.test/node:2": `

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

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

func TestAMissingCommandIsOneTroubleWhateverReasonTheKubeletShows(t *testing.T) {
	const cause = "OCI runtime create failed: executable file `nope` not found in $PATH"
	failed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 128, Reason: "StartError", Message: cause}}
	for _, state := range []corev1.ContainerState{waiting("RunContainerError", cause), waiting("CrashLoopBackOff", "back-off 10s")} {
		found := Diagnose(podWith(corev1.ContainerStatus{Name: "node", State: state, LastTerminationState: failed}), noon)
		assert.Equal(t, Symptom{Sign: CannotRun, ContainerName: "node", Reason: "StartError", Message: cause}, found.Symptom)
		assert.Equal(t, aRetry, found.patience)
	}
}

func (s *scene) waitingAs(reason, message string) *scene {
	s.set("a", "new unready").Live.Pods["net-a-0"].Status.ContainerStatuses[0].State = waiting(reason, message)
	return s
}

func TestAnOlderKubeletsBackOffKeepsTheCauseOfThePullBeforeIt(t *testing.T) {
	s := newScene("new")
	s.waitingAs("ErrImagePull", "node:2: not found").play()

	assert.Equal(t, "fail: net-a-0 hopeless", s.waitingAs("ImagePullBackOff", `Back-off pulling image "node:2"`).after(briefly).play())
	assert.Contains(t, s.plan.Nodes[0].Trouble.Message, "not found")
}

func TestTimeSpentOnAPassingTroubleDoesNotCountAgainstTheNext(t *testing.T) {
	s := newScene("new")
	s.waitingAs("ErrImagePull", "503 Service Unavailable").play()

	assert.Equal(t, "wait for net-a-0", s.waitingAs("ErrImagePull", "401 Unauthorized").after(time.Minute).play())
	assert.Equal(t, "fail: net-a-0 hopeless", s.after(aRetry).play())
}

func TestAMissingKeyIsHopelessInAVolumesEventAndNotInAProbesWords(t *testing.T) {
	for want, s := range map[string]*scene{"fail: net-a-0 hopeless": newScene("new").waitingAs("ContainerCreating", ""), "wait for net-a-0": newScene("new unready")} {
		s.play()
		s.plan.Learn(Listen{Node: s.plan.Nodes[0], Summary: "couldn't find key peers"}, nil, s.after(aRetry).Now)
		assert.Equal(t, want, s.play())
	}
}
