package report

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
)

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
		found := plan.Diagnose(pod, networktest.Noon)
		assert.Equal(t, "is not Ready: container node "+want, Symptom(found.Symptom))
		assert.True(t, found.MayClear(), want)
	}
}

func TestAPodThatOnlyKubernetesHasMarkedUnreadyIsOnASilentHost(t *testing.T) {
	pod := podWith(corev1.ContainerStatus{Name: "node", State: running, Ready: true})
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}, {Type: corev1.ContainersReady, Status: corev1.ConditionTrue}}
	assert.Equal(t, "is not Ready: its host "+pod.Spec.NodeName+" has stopped reporting, and may be down", Symptom(plan.Diagnose(pod, networktest.Noon).Symptom))

	pod.Status.Conditions[0].Message = `the status of pod readiness gate "balancer" is not "True"`
	assert.Equal(t, "is not Ready: "+pod.Status.Conditions[0].Message, Symptom(plan.Diagnose(pod, networktest.Noon).Symptom))
}

func TestTheContainerThatFailsIsNamedBeforeThoseThatWaitForIt(t *testing.T) {
	pod := podWith(corev1.ContainerStatus{Name: "node", State: waiting("PodInitializing", "")})
	pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "done", State: exited(0, "Completed", "")}, {Name: "restore", State: running}}
	assert.Equal(t, "is not Ready: init container restore is running", Symptom(plan.Diagnose(pod, networktest.Noon).Symptom))

	pod = podWith(corev1.ContainerStatus{Name: "node", State: running}, corev1.ContainerStatus{Name: "exporter", State: exited(2, "Error", "")})
	assert.Contains(t, Symptom(plan.Diagnose(pod, networktest.Noon).Symptom), "container exporter has exited once")
}

func TestAPodThatTheKubeletIsRemovingIsNotCalledStuck(t *testing.T) {
	pod := networktest.Pod("a", "old terminating")
	assert.Equal(t, "is shutting down", Symptom(plan.Diagnose(pod, networktest.Noon.Add(time.Second)).Symptom))
	assert.Contains(t, Symptom(plan.Diagnose(pod, networktest.Noon.Add(time.Minute)).Symptom), "stuck Terminating on host host-a")
}
