package rollout

import (
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
)

// Member is one node that a StatefulSet asks for.
type Member struct {
	Name    string
	Set     *appsv1.StatefulSet
	Ordinal int
	// Pod is nil while the node has none.
	Pod *corev1.Pod
}

// Members lists the nodes in rollout order. Within a StatefulSet that is Kubernetes' own: the highest ordinal first.
func Members(sets []*appsv1.StatefulSet, pods map[string]*corev1.Pod) []Member {
	var members []Member
	for _, set := range sets {
		for ordinal := int(*set.Spec.Replicas) - 1; ordinal >= 0; ordinal-- {
			name := render.NodeName(set.Name, ordinal)
			members = append(members, Member{Name: name, Set: set, Ordinal: ordinal, Pod: pods[name]})
		}
	}
	return members
}

// Present says whether the node has a pod that is not on its way out.
func (m Member) Present() bool { return m.Pod != nil && m.Pod.DeletionTimestamp == nil }

// Ready says whether the node is serving.
func (m Member) Ready() bool { return m.Pod != nil && isReady(m.Pod) }

// Host is where the node's pod is, or empty.
func (m Member) Host() string {
	if m.Pod == nil {
		return ""
	}
	return m.Pod.Spec.NodeName
}

// Revision names the template that the node's pod was made from.
func (m Member) Revision() string { return m.Pod.Labels[appsv1.StatefulSetRevisionLabel] }

// Wanted returns the pod and the claims that the StatefulSet controller would make for the node now.
func (m Member) Wanted(action placement.Action) placement.Node {
	template := m.Set.Spec.Template
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: m.Name, Namespace: m.Set.Namespace, Annotations: template.Annotations, Labels: map[string]string{
			appsv1.StatefulSetPodNameLabel:  m.Name,
			appsv1.PodIndexLabel:            strconv.Itoa(m.Ordinal),
			appsv1.StatefulSetRevisionLabel: m.Set.Status.UpdateRevision,
		}},
		Spec: template.Spec,
	}
	maps.Copy(pod.Labels, template.Labels)
	pod.Spec.Hostname, pod.Spec.Subdomain = m.Name, m.Set.Spec.ServiceName
	pod.Spec.Volumes = slices.Clone(pod.Spec.Volumes)

	node := placement.Node{Pod: pod, Action: action}
	for _, claim := range m.Set.Spec.VolumeClaimTemplates {
		volume := claim.Name
		claim.Name, claim.Namespace = render.ClaimName(volume, m.Set.Name, m.Ordinal), m.Set.Namespace
		node.Claims = append(node.Claims, &claim)
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}})
	}
	return node
}

// Replacement is the action that gives the node a new pod.
func (m Member) Replacement() placement.Action {
	if m.Ready() {
		return placement.Restart
	}
	return placement.Start
}

// AsTheyStand is the forecast's input for a network in which nothing is restarted.
func AsTheyStand(members []Member) []placement.Node {
	nodes := make([]placement.Node, len(members))
	for i, member := range members {
		if member.Present() {
			nodes[i] = member.Wanted(placement.Keep)
		} else {
			nodes[i] = member.Wanted(placement.Start)
		}
	}
	return nodes
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func isUnschedulable(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && pod.Spec.NodeName == "" &&
		condition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}
