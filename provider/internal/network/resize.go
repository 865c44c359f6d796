package network

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
)

// ResizingAnnotation is on a pod from before its resources change until it has its new revision. It keeps the pod out of date
// also if the edit is reverted in between.
const ResizingAnnotation = "nodenetwork/resizing"

var resizable = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// MayResize says whether a node is running on an old template, and its new one allows some resource to change in place.
func (m Member) MayResize() bool {
	allows := func(container corev1.Container) bool {
		return slices.ContainsFunc(container.ResizePolicy, func(policy corev1.ContainerResizePolicy) bool { return policy.RestartPolicy == corev1.NotRequired })
	}
	spec := &m.Set.Spec.Template.Spec
	return (slices.ContainsFunc(spec.Containers, allows) || slices.ContainsFunc(spec.InitContainers, allows)) &&
		m.Ready() && m.Stale() && !m.Requested && len(m.ClaimsToReplace) == 0 && !m.hasOtherVolumes() && !m.runsOtherImage()
}

// OnlyResourcesDiffer takes two templates as the API server stores them. Either may be nil, for one that is not known.
func OnlyResourcesDiffer(old, next *corev1.PodTemplateSpec) bool {
	without := func(template *corev1.PodTemplateSpec) *corev1.Pod {
		template = template.DeepCopy()
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		for container := range placement.Containers(pod) {
			for _, name := range resizable {
				delete(container.Resources.Requests, name)
				delete(container.Resources.Limits, name)
			}
		}
		return pod
	}
	return old != nil && next != nil && equality.Semantic.DeepEqual(without(old), without(next))
}

// Resized returns the node's pod with the CPU and memory of its next one, or else why that takes a restart.
func (m Member) Resized() (*corev1.Pod, error) {
	next, _ := m.Next()
	resized, wanted := m.Pod.DeepCopy(), byName(next.DeepCopy())
	own := byName(&corev1.Pod{Spec: m.Set.Spec.Template.Spec})
	for container := range placement.Containers(resized) {
		template := own[container.Name]
		if template == nil || wanted[container.Name] == nil {
			continue // Admission has added it.
		}
		has, wants := &container.Resources, &wanted[container.Name].Resources
		placement.RequestLimits(wants, nil)
		for _, name := range resizable {
			_, requested := has.Requests[name]
			_, limited := has.Limits[name]
			switch {
			case sameAmount(*has, *wants, name):
				continue
			case requested && !hasKey(wants.Requests, name), limited && !hasKey(wants.Limits, name):
				return nil, fmt.Errorf("container %s loses its request or limit of %s", container.Name, name)
			case !slices.Contains(template.ResizePolicy, corev1.ContainerResizePolicy{ResourceName: name, RestartPolicy: corev1.NotRequired}):
				return nil, fmt.Errorf("the resizePolicy of container %s does not say NotRequired for %s", container.Name, name)
			case isOneOff(resized, container):
				return nil, fmt.Errorf("init container %s has run already", container.Name)
			}
			has.Requests, has.Limits = withAmount(has.Requests, wants.Requests, name), withAmount(has.Limits, wants.Limits, name)
		}
	}
	return resized, nil
}

// AsksAs says whether two versions of a pod ask for the same CPU and memory.
func AsksAs(pod, resized *corev1.Pod) bool {
	wanted := byName(resized)
	for container := range placement.Containers(pod) {
		if other := wanted[container.Name]; other != nil && !sameAmounts(container.Resources, other.Resources) {
			return false
		}
	}
	return true
}

// HasWhatItAsks says whether the kubelet has carried out every resize of a pod.
func HasWhatItAsks(pod *corev1.Pod) bool {
	asked := byName(pod)
	return Condition(pod, corev1.PodResizePending).Type == "" && Condition(pod, corev1.PodResizeInProgress).Type == "" &&
		!slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(status corev1.ContainerStatus) bool {
			container := asked[status.Name]
			return container != nil && status.State.Running != nil && !sameAmounts(container.Resources, ptr.Deref(status.Resources, corev1.ResourceRequirements{}))
		})
}

func byName(pod *corev1.Pod) map[string]*corev1.Container {
	containers := map[string]*corev1.Container{}
	for container := range placement.Containers(pod) {
		containers[container.Name] = container
	}
	return containers
}

func isOneOff(pod *corev1.Pod, container *corev1.Container) bool {
	return ptr.Deref(container.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways &&
		slices.ContainsFunc(pod.Spec.InitContainers, func(init corev1.Container) bool { return init.Name == container.Name })
}

func sameAmounts(a, b corev1.ResourceRequirements) bool {
	return !slices.ContainsFunc(resizable, func(name corev1.ResourceName) bool { return !sameAmount(a, b, name) })
}

func sameAmount(a, b corev1.ResourceRequirements, name corev1.ResourceName) bool {
	return a.Requests[name].Equal(b.Requests[name]) && a.Limits[name].Equal(b.Limits[name])
}

func hasKey(list corev1.ResourceList, name corev1.ResourceName) bool {
	_, has := list[name]
	return has
}

func withAmount(list, from corev1.ResourceList, name corev1.ResourceName) corev1.ResourceList {
	if !hasKey(from, name) {
		return list
	}
	changed := corev1.ResourceList{}
	maps.Copy(changed, list)
	changed[name] = from[name]
	return changed
}
