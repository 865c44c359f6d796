package placement

import (
	"maps"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resources "k8s.io/component-helpers/resource"
)

// TrimPod returns a pod that holds only what the forecast reads. It must not be changed: it shares maps and
// lists with the original and with other trimmed pods. It does not keep the original, or its page, from being freed.
func TrimPod(pod *corev1.Pod) *corev1.Pod {
	spec := &pod.Spec
	total := resources.PodRequests(pod, resources.PodResourcesOptions{UseStatusResources: true, ExcludeOverhead: true})
	trimmed := &corev1.Pod{
		ObjectMeta: trimMeta(&pod.ObjectMeta),
		Spec: corev1.PodSpec{
			NodeName:          spec.NodeName,
			Containers:        summary(total, hostPorts(pod)),
			Overhead:          spec.Overhead,
			Priority:          spec.Priority,
			PriorityClassName: spec.PriorityClassName,
			RuntimeClassName:  spec.RuntimeClassName,
			SchedulerName:     spec.SchedulerName,
			ResourceClaims:    spec.ResourceClaims,
			SchedulingGroup:   spec.SchedulingGroup,
		},
		Status: corev1.PodStatus{Phase: pod.Status.Phase},
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		trimmed.OwnerReferences = controllerOfKind(owner.Kind)
	}
	if spec.NodeName == "" {
		keepSchedulingInputs(&trimmed.Spec, spec)
		return trimmed
	}
	trimmed.Spec.Tolerations = admissionTolerations(spec, total)
	if terms := antiAffinityTerms(pod); len(terms) > 0 {
		trimmed.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	}
	return trimmed
}

// PodTrimmer returns a function that trims one goroutine's pods. A list has a workload's pods side by side, so each
// shares its labels and terms with the one before it, where they are equal.
func PodTrimmer() func(*corev1.Pod) *corev1.Pod {
	previous := &corev1.Pod{}
	return func(pod *corev1.Pod) *corev1.Pod {
		trimmed := TrimPod(pod)
		if maps.Equal(trimmed.Labels, previous.Labels) {
			trimmed.Labels = previous.Labels
		}
		if reflect.DeepEqual(trimmed.Spec.Affinity, previous.Spec.Affinity) {
			trimmed.Spec.Affinity = previous.Spec.Affinity
		}
		previous = trimmed
		return trimmed
	}
}

// controllers has one entry for each kind of controller, which all its pods share.
var controllers sync.Map

func controllerOfKind(kind string) []metav1.OwnerReference {
	shared, known := controllers.Load(kind)
	if !known {
		shared, _ = controllers.LoadOrStore(kind, []metav1.OwnerReference{{Kind: kind, Controller: new(true)}})
	}
	return shared.([]metav1.OwnerReference)
}

// StaysWithItsHost is true of a DaemonSet's pod and of a static one, which no drain moves.
func StaysWithItsHost(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
}

// summaries has one entry for each size of pod. Pods are many and their sizes few, and sharing them saves two fifths
// of a trimmed pod.
var summaries sync.Map

// summary is one container that stands for all of a pod's.
func summary(requests corev1.ResourceList, ports []corev1.ContainerPort) []corev1.Container {
	containers := []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}, Ports: ports}}
	shared, _ := summaries.LoadOrStore(encoded(&containers[0]), containers)
	return shared.([]corev1.Container)
}

// summaryOf is the container that alone decides what a pod asks for, or nil.
func summaryOf(pod *corev1.Pod) *corev1.Container {
	spec := &pod.Spec
	if len(spec.Containers) != 1 || len(spec.InitContainers)+len(spec.Overhead)+len(pod.Status.ContainerStatuses) > 0 || spec.Resources != nil {
		return nil
	}
	return &spec.Containers[0]
}

// keepSchedulingInputs adds what matters only until a pod has a host.
func keepSchedulingInputs(trimmed, spec *corev1.PodSpec) {
	trimmed.Affinity = spec.Affinity
	trimmed.NodeSelector = spec.NodeSelector
	trimmed.Tolerations = spec.Tolerations
	trimmed.TopologySpreadConstraints = spec.TopologySpreadConstraints
	trimmed.SchedulingGates = spec.SchedulingGates
	trimmed.PreemptionPolicy = spec.PreemptionPolicy
	trimmed.Volumes = filter(spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil })
}

// TrimHost returns a host that holds only what the forecast reads. It shares maps and lists with the original.
func TrimHost(host *corev1.Node) *corev1.Node {
	trimmed := &corev1.Node{
		ObjectMeta: trimMeta(&host.ObjectMeta),
		Spec:       corev1.NodeSpec{Unschedulable: host.Spec.Unschedulable, Taints: host.Spec.Taints},
		Status:     corev1.NodeStatus{Allocatable: host.Status.Allocatable},
	}
	if key := markAmong(host.Annotations); key != "" {
		trimmed.Annotations = map[string]string{key: ""}
	}
	for _, condition := range host.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			trimmed.Status.Conditions = []corev1.NodeCondition{{Type: condition.Type, Status: condition.Status}}
		}
	}
	return trimmed
}

func trimMeta(meta *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:              meta.Name,
		Namespace:         meta.Namespace,
		UID:               meta.UID,
		Labels:            meta.Labels,
		DeletionTimestamp: meta.DeletionTimestamp,
	}
}
