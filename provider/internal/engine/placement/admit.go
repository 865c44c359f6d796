package placement

import (
	"iter"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resources "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
)

// admitted is a copy of a pod as the scheduler will see it, after its controller and the API server have added
// their part. present is the node's present pod, or nil.
func admitted(wanted, present *corev1.Pod) *corev1.Pod {
	pod := wanted.DeepCopy()
	if !metav1.HasLabel(pod.ObjectMeta, appsv1.StatefulSetRevisionLabel) {
		// A revision that is not known yet is a new one, shared by the pods of one StatefulSet.
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetRevisionLabel, strings.TrimRight(pod.Name, "0123456789")+"next")
	}
	for container := range Containers(pod) {
		defaultContainer(container, pod.Spec.HostNetwork)
	}
	if own := pod.Spec.Resources; own != nil {
		RequestLimits(own, resources.AggregateContainerRequests(pod, resources.PodResourcesOptions{}))
	}
	for _, terms := range [][]corev1.PodAffinityTerm{affinityTerms(pod), antiAffinityTerms(pod)} {
		for _, term := range terms {
			narrow(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn, pod.Labels)
			narrow(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn, pod.Labels)
		}
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		narrow(constraint.LabelSelector, constraint.MatchLabelKeys, metav1.LabelSelectorOpIn, pod.Labels)
	}
	if present != nil {
		inheritAdmission(pod, present)
	}
	return pod
}

// Containers points to each container of a pod, the init containers first.
func Containers(pod *corev1.Pod) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
			for i := range containers {
				if !yield(&containers[i]) {
					return
				}
			}
		}
	}
}

func defaultContainer(container *corev1.Container, hostNetwork bool) {
	RequestLimits(&container.Resources, nil)
	for i := range container.Ports {
		if port := &container.Ports[i]; hostNetwork && port.HostPort == 0 {
			port.HostPort = port.ContainerPort
		}
	}
}

// RequestLimits lets a limit stand for a request that is made neither here nor elsewhere.
func RequestLimits(own *corev1.ResourceRequirements, elsewhere corev1.ResourceList) {
	if own.Requests == nil {
		own.Requests = corev1.ResourceList{}
	}
	for name, limit := range own.Limits {
		_, here := own.Requests[name]
		if _, there := elsewhere[name]; !here && !there {
			own.Requests[name] = limit
		}
	}
}

func narrow(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator, own map[string]string) {
	for _, key := range keys {
		if value, ok := own[key]; ok && selector != nil {
			selector.MatchExpressions = append(selector.MatchExpressions,
				metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
		}
	}
}

// inheritAdmission carries over what admission gave the present pod and will give the next.
func inheritAdmission(pod, present *corev1.Pod) {
	if !ptr.Equal(pod.Spec.RuntimeClassName, present.Spec.RuntimeClassName) {
		return
	}
	if pod.Spec.RuntimeClassName != nil {
		pod.Spec.Overhead = present.Spec.Overhead
	}
	if len(present.Spec.Tolerations) > 0 {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, admissionTolerations(&present.Spec, requests(pod))...)
	}
}

// admissionTolerations are those that may not be the template's: a RuntimeClass can add any, and many clusters add
// one for each extended resource that a pod asks for.
func admissionTolerations(spec *corev1.PodSpec, asked corev1.ResourceList) []corev1.Toleration {
	return filter(spec.Tolerations, func(toleration corev1.Toleration) bool {
		_, forResource := asked[corev1.ResourceName(toleration.Key)]
		return forResource || spec.RuntimeClassName != nil
	})
}

func requests(pod *corev1.Pod) corev1.ResourceList {
	// A pod that was resized in place holds the larger of what it asks for and what it has.
	return resources.PodRequests(pod, resources.PodResourcesOptions{UseStatusResources: len(pod.Status.ContainerStatuses) > 0})
}

func affinityTerms(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		return affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func antiAffinityTerms(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		return affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// hostPorts lists the ports that a pod holds for as long as it runs.
func hostPorts(pod *corev1.Pod) []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	onHost := func(port corev1.ContainerPort) bool { return port.HostPort > 0 }
	for i := range pod.Spec.InitContainers {
		if sidecar := &pod.Spec.InitContainers[i]; ptr.Deref(sidecar.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			ports = append(ports, filter(sidecar.Ports, onHost)...)
		}
	}
	for i := range pod.Spec.Containers {
		ports = append(ports, filter(pod.Spec.Containers[i].Ports, onHost)...)
	}
	return ports
}

// PodTerms lists the terms about other pods in an affinity, which may be nil: required or preferred, for or against.
func PodTerms(affinity *corev1.Affinity) (terms []corev1.PodAffinityTerm) {
	if affinity == nil {
		return nil
	}
	for _, kind := range []*corev1.PodAffinity{affinity.PodAffinity, (*corev1.PodAffinity)(affinity.PodAntiAffinity)} {
		if kind != nil {
			terms = append(terms, kind.RequiredDuringSchedulingIgnoredDuringExecution...)
			for _, weighted := range kind.PreferredDuringSchedulingIgnoredDuringExecution {
				terms = append(terms, weighted.PodAffinityTerm)
			}
		}
	}
	return terms
}
