package network_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
)

func specOf(t *testing.T, text string) (spec corev1.PodSpec) {
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &spec))
	return spec
}

// nodeGoing is a Ready node whose pod has one spec, and its template another.
func nodeGoing(t *testing.T, from, to string) network.Member {
	live := networktest.Live("old")
	member := network.Member{Name: "net-a-0", Set: live.Sets["net-a"], Pod: live.Pods["net-a-0"]}
	member.Pod.Spec, member.Set.Spec.Template.Spec = specOf(t, from), specOf(t, to)
	return member
}

func TestWhichResourcesChangeInPlace(t *testing.T) {
	const cpuOnly = `resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: RestartContainer}]`
	for _, test := range []struct{ name, from, to, want, refusal string }{
		{name: "a limit stands for its request, and an injected container stays as it is",
			from: `containers: [{name: a, resources: {requests: {cpu: 1}, limits: {cpu: 1}}}, {name: proxy, resources: {requests: {cpu: 1}}}]`,
			to:   `containers: [{name: a, resources: {limits: {cpu: 2}}, ` + cpuOnly + `}]`,
			want: `containers: [{name: a, resources: {requests: {cpu: 2}, limits: {cpu: 2}}}, {name: proxy, resources: {requests: {cpu: 1}}}]`},
		{name: "a sidecar",
			from: `initContainers: [{name: a, restartPolicy: Always, resources: {requests: {cpu: 1}}}]`,
			to:   `initContainers: [{name: a, restartPolicy: Always, resources: {requests: {cpu: 2}}, ` + cpuOnly + `}]`,
			want: `initContainers: [{name: a, restartPolicy: Always, resources: {requests: {cpu: 2}}}]`},
		{name: "an init container", refusal: "has run already",
			from: `initContainers: [{name: a, resources: {requests: {cpu: 1}}}]`, to: `initContainers: [{name: a, resources: {requests: {cpu: 2}}, ` + cpuOnly + `}]`},
		{name: "a resource that restarts its container", refusal: "NotRequired for memory",
			from: `containers: [{name: a, resources: {requests: {memory: 1Gi}}}]`, to: `containers: [{name: a, resources: {requests: {memory: 2Gi}}, ` + cpuOnly + `}]`},
		{name: "a container with no policy", refusal: "container b does not say",
			from: `containers: [{name: a}, {name: b}]`, to: `containers: [{name: a, ` + cpuOnly + `}, {name: b, resources: {requests: {cpu: 1}}}]`},
		{name: "a limit that is removed", refusal: "loses its request or limit",
			from: `containers: [{name: a, resources: {requests: {cpu: 1}, limits: {cpu: 2}}}]`, to: `containers: [{name: a, resources: {requests: {cpu: 1}}, ` + cpuOnly + `}]`},
	} {
		t.Run(test.name, func(t *testing.T) {
			resized, err := nodeGoing(t, test.from, test.to).Resized()
			if test.refusal != "" {
				assert.ErrorContains(t, err, test.refusal)
			} else if assert.NoError(t, err) {
				assert.Equal(t, specOf(t, test.want), resized.Spec)
			}
		})
	}
}

func TestOnlyCPUAndMemoryCountAsResources(t *testing.T) {
	template := func(rest string) *corev1.PodTemplateSpec {
		return &corev1.PodTemplateSpec{Spec: specOf(t, `containers: [{name: a, `+rest+`}]`)}
	}
	assert.True(t, network.OnlyResourcesDiffer(template(`resources: {}`), template(`resources: {limits: {cpu: 1, memory: 1Gi}}`)))
	assert.False(t, network.OnlyResourcesDiffer(template(`resources: {}`), template(`resources: {limits: {ephemeral-storage: 1Gi}}`)))
	assert.False(t, network.OnlyResourcesDiffer(template(`image: old`), template(`image: new`)))
	assert.False(t, network.OnlyResourcesDiffer(nil, template(`image: new`)))
}

func TestEachNewImageIsPulledOnceAndOnlyAStartedContainerCountsAsPulled(t *testing.T) {
	pod := nodeGoing(t, `containers: [{name: a, image: old}, {name: b, image: same}]`,
		`{initContainers: [{name: i, image: tool}, {name: j, image: new}], containers: [{name: a, image: new}, {name: b, image: same}]}`).PullPod("net", 0)
	require.Len(t, pod.Spec.Containers, 2)
	assert.Equal(t, "tool", network.Unpulled(pod).Image)

	ended := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason}}
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "pull-0", State: ended("StartError")}, {Name: "pull-1", State: ended("ContainerStatusUnknown")}}
	assert.Equal(t, "new", network.Unpulled(pod).Image)
	pod.Status.ContainerStatuses[1].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: "runs as root"}}
	assert.Nil(t, network.Unpulled(pod))
}
