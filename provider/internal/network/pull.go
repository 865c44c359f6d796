package network

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PullLabel is on each pod that pulls images, a stand-in included, and names its network. No selector of a node's matches such a pod.
const PullLabel = "nodenetwork/pre-pull"

// noProgram is a command that no image has. A container fails to start once its image is there, so none of the image's code runs.
const noProgram = "/nodenetwork-pre-pull"

// smallLimits satisfy a quota or a policy that demands resources. The requests are 0, since the host may be full.
var smallLimits = corev1.ResourceRequirements{
	Requests: corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}},
	Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
}

// PullName is that of the pod that pulls the node's new images.
func (m Member) PullName() string { return m.Name + "-pull" }

// NewImages returns a container of the template for each image that the node's pod lacks.
func (m Member) NewImages() (containers []corev1.Container) {
	spec, known := &m.Set.Spec.Template.Spec, slices.Concat(m.Pod.Spec.InitContainers, m.Pod.Spec.Containers)
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		if !slices.ContainsFunc(known, func(other corev1.Container) bool { return other.Image == container.Image }) {
			containers, known = append(containers, container), append(known, container)
		}
	}
	return containers
}

// helperPod has no container yet. It has the credentials of the node's next pod, and belongs to its present one, so it goes with that at the latest.
func (m Member) helperPod(name, network string, next *corev1.PodSpec, lasts time.Duration) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: m.Set.Namespace, Labels: map[string]string{PullLabel: network},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: m.Name, UID: m.Pod.UID, Controller: new(true)}},
		},
		Spec: corev1.PodSpec{
			Tolerations: next.Tolerations, ImagePullSecrets: next.ImagePullSecrets, ServiceAccountName: next.ServiceAccountName, RuntimeClassName: next.RuntimeClassName,
			PriorityClassName: next.PriorityClassName, SecurityContext: next.SecurityContext, OS: next.OS,
			AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			ActiveDeadlineSeconds: new(int64((lasts + time.Minute).Seconds())), TerminationGracePeriodSeconds: new(int64(0)),
		},
	}
}

// PullPod returns a pod that has the node's host pull its NewImages.
func (m Member) PullPod(network string, timeout time.Duration) *corev1.Pod {
	pod := m.helperPod(m.PullName(), network, &m.Set.Spec.Template.Spec, timeout)
	pod.Spec.NodeName, pod.Spec.RestartPolicy = m.Host(), corev1.RestartPolicyNever
	pod.Spec.Tolerations = slices.Concat(pod.Spec.Tolerations, m.Pod.Spec.Tolerations)
	for i, container := range m.NewImages() {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name: fmt.Sprint("pull-", i), Image: container.Image, ImagePullPolicy: container.ImagePullPolicy,
			Command: []string{noProgram}, SecurityContext: container.SecurityContext, Resources: smallLimits,
		})
	}
	return pod
}

// afterPull are the reasons for which a container waits only once its image is there.
var afterPull = []string{"CreateContainerConfigError", "CreateContainerError", "RunContainerError", "CrashLoopBackOff"}

// Unpulled returns the status of a container of a PullPod whose image has yet to come, or nil. One that fails comes first.
func Unpulled(pod *corev1.Pod) (unpulled *corev1.ContainerStatus) {
	for _, container := range pod.Spec.Containers {
		status := corev1.ContainerStatus{Name: container.Name}
		if at := slices.IndexFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.Name == container.Name }); at >= 0 {
			status = pod.Status.ContainerStatuses[at]
		}
		status.Image = container.Image
		switch state := status.State; {
		case !slices.Contains(container.Command, noProgram): // Admission has added it.
		case state.Running != nil, state.Terminated != nil && state.Terminated.Reason != "ContainerStatusUnknown":
		case state.Waiting != nil && slices.Contains(afterPull, state.Waiting.Reason):
		case state.Waiting != nil && state.Waiting.Message != "":
			return &status
		case unpulled == nil:
			unpulled = &status
		}
	}
	return unpulled
}
