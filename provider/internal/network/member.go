package network

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// uidToCome stands for the UID of a StatefulSet that has yet to be created.
const uidToCome = "00000000-0000-0000-0000-000000000000"

// Member is one node that a StatefulSet asks for.
type Member struct {
	Name    string
	Set     *appsv1.StatefulSet
	Ordinal int
	// Pod is nil while the node has none.
	Pod *corev1.Pod
	// Admitted is what a dry run of a new pod of Set gave, if there was one.
	Admitted *corev1.Pod
	// Alike means that Pod is of another revision than Set, with an equal template.
	Alike bool
	// Former is the template that Pod was made from, where that is known.
	Former *corev1.PodSpec
	// ClaimsToReplace are its claims that are to be replaced.
	ClaimsToReplace []*corev1.PersistentVolumeClaim
	// Requested means that a command asks for Pod to go, whatever its template.
	Requested bool
}

// Members lists the nodes in rollout order. Within a StatefulSet that is Kubernetes' own: the highest ordinal first.
func Members(sets []*appsv1.StatefulSet, pods map[string]*corev1.Pod) []Member {
	members := make([]Member, 0, len(pods))
	for _, set := range sets {
		for ordinal := int(*set.Spec.Replicas) - 1; ordinal >= 0; ordinal-- {
			name := naming.NodeName(set.Name, ordinal)
			members = append(members, Member{Name: name, Set: set, Ordinal: ordinal, Pod: pods[name]})
		}
	}
	return members
}

// Party is the node as a lifecycle step names it.
func (m Member) Party() lifecycle.Party {
	return lifecycle.Party{Name: m.Name, Address: naming.Address(m.Name+"."+m.Set.Spec.ServiceName, m.Set.Namespace)}
}

// Present says whether the node has a pod that is not on its way out.
func (m Member) Present() bool { return m.Pod != nil && m.Pod.DeletionTimestamp == nil }

// Ready says whether the node is serving.
func (m Member) Ready() bool { return m.Pod != nil && IsReady(m.Pod) }

// Host is where the node's pod is, or empty.
func (m Member) Host() string {
	if m.Pod == nil {
		return ""
	}
	return m.Pod.Spec.NodeName
}

// Revision names the template that the node's pod was made from, or is empty.
func (m Member) Revision() string {
	if m.Pod == nil {
		return ""
	}
	return m.Pod.Labels[appsv1.StatefulSetRevisionLabel]
}

// HasOtherTemplate says whether the node has a pod that was not made from its StatefulSet's pod template.
func (m Member) HasOtherTemplate() bool {
	return m.Pod != nil && !m.Alike && (m.Revision() == "" || m.Revision() != m.Set.Status.UpdateRevision)
}

// Stale says whether the node has a pod that is not what its StatefulSet would make now.
func (m Member) Stale() bool {
	return m.HasOtherTemplate() || m.Pod != nil && (m.Pod.Annotations[ResizingAnnotation] != "" || m.hasOtherVolumes() || m.runsOtherImage())
}

// NeedsNewPod says whether the node is Stale or Requested, or has a claim to give up.
func (m Member) NeedsNewPod() bool { return m.Requested || len(m.ClaimsToReplace) > 0 || m.Stale() }

// Wanted returns the node as the scheduler will see it.
func (m Member) Wanted(action placement.Action) placement.Node {
	pod, claims := m.Next()
	return placement.Node{Pod: pod, Claims: claims, Action: action, Admitted: m.Admitted != nil}
}

// Submitted returns the pod and the claims that the StatefulSet controller would make for the node now.
func (m Member) Submitted() (*corev1.Pod, []*corev1.PersistentVolumeClaim) {
	template := m.Set.Spec.Template
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: m.Name, Namespace: m.Set.Namespace, Annotations: template.Annotations, Labels: map[string]string{
			appsv1.StatefulSetPodNameLabel: m.Name,
			appsv1.PodIndexLabel:           strconv.Itoa(m.Ordinal),
		}},
		Spec: template.Spec,
	}
	maps.Copy(pod.Labels, template.Labels)
	// Policies often forbid a pod with no controller.
	pod.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: "apps/v1", Kind: "StatefulSet", Name: m.Set.Name, UID: cmp.Or(m.Set.UID, uidToCome), Controller: new(true),
	}}
	if revision := m.Set.Status.UpdateRevision; revision != "" {
		pod.Labels[appsv1.StatefulSetRevisionLabel] = revision
	}
	pod.Spec.Hostname, pod.Spec.Subdomain, pod.Spec.Volumes = m.Name, m.Set.Spec.ServiceName, m.nextVolumes()
	return pod, m.SubmittedClaims()
}

// SubmittedClaims returns the claims that the StatefulSet controller would make for the node now.
func (m Member) SubmittedClaims() (claims []*corev1.PersistentVolumeClaim) {
	for _, claim := range m.Set.Spec.VolumeClaimTemplates {
		claim.Name, claim.Namespace = m.claimName(claim.Name), m.Set.Namespace
		claim.Labels = labels.Merge(claim.Labels, ptr.Deref(m.Set.Spec.Selector, metav1.LabelSelector{}).MatchLabels)
		claims = append(claims, &claim)
	}
	return claims
}

func (m Member) claimName(volume string) string {
	return naming.ClaimName(volume, m.Set.Name, m.Ordinal)
}

// nextVolumes are those of the node's next pod. A claim takes the place of a volume of its name.
func (m Member) nextVolumes() []corev1.Volume {
	volumes := slices.Clone(m.Set.Spec.Template.Spec.Volumes)
	for i := range m.Set.Spec.VolumeClaimTemplates {
		name := m.Set.Spec.VolumeClaimTemplates[i].Name
		volumes = append(slices.DeleteFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == name }), corev1.Volume{
			Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: m.claimName(name)}},
		})
	}
	return volumes
}

// Replacement is the action that gives the node a new pod.
func (m Member) Replacement() placement.Action {
	if m.Ready() {
		return placement.Restart
	}
	return placement.Start
}

// IsReady says whether a pod is serving.
func IsReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// IsUnschedulable says whether the scheduler has tried a pod, which may be nil, and found no host.
func IsUnschedulable(pod *corev1.Pod) bool {
	if pod == nil || pod.DeletionTimestamp != nil || pod.Spec.NodeName != "" {
		return false
	}
	scheduled := Condition(pod, corev1.PodScheduled)
	return scheduled.Reason == corev1.PodReasonUnschedulable || strings.Contains(scheduled.Message, VolumesHostIsGone)
}

// VolumesHostIsGone is what the scheduler of Kubernetes 1.29 says, as an error of its own, of a local volume on a host that has gone.
const VolumesHostIsGone = "nodeinfo not found"

// Condition returns one of a pod's conditions, which is empty if the pod lacks it.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// Manages says whether a NodeNetwork rendered the StatefulSet.
func Manages(set *appsv1.StatefulSet) bool {
	_, ok := set.Annotations[naming.DigestAnnotation]
	return ok
}
