// Package networktest writes small networks for tests, a few words to a node.
package networktest

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// Noon is the time at which every network here is read. Each pod has been as it is for an hour.
var Noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// Live returns the network net, with a one-node instance for each description: a, b and so on. Each StatefulSet
// wants the revision "new", and the journal has it settled on "old". See Pod for the words.
func Live(nodes ...string) network.Snapshot {
	live := network.Snapshot{Name: "net", Namespace: "ns", Sets: map[string]*appsv1.StatefulSet{}, Pods: map[string]*corev1.Pod{}}
	var marks []network.Mark
	for i, words := range nodes {
		instance := string(rune('a' + i))
		name, selector := "net-"+instance, naming.Plain.InstanceSelector("net", instance)
		live.Sets[name] = &appsv1.StatefulSet{
			ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "ns", UID: types.UID(name), Labels: selector, Annotations: map[string]string{naming.DigestAnnotation: "new"}},
			Spec: appsv1.StatefulSetSpec{
				Replicas: new(int32(1)), Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector}},
				UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
			},
			Status: appsv1.StatefulSetStatus{UpdateRevision: name + "-new"},
		}
		if pod := Pod(instance, words); pod != nil {
			live.Pods[pod.Name] = pod
		}
		marks = append(marks, network.Mark{Name: name, Revision: "old", Replicas: 1})
	}
	live.Journal = network.NewJournal(policy.Policy{
		Strategy: policy.Guarded, MaxUnavailable: 1, DisruptionBudget: true, TimeoutSeconds: 600, WaitForNewNodes: true, PlacementCheck: policy.Refuse,
		TrialSeconds: policy.NoTrial,
	}, marks, nil)
	return live
}

// Pod returns an instance's pod. The first word is its revision, or "missing" for no pod. It is Ready on a host of its
// own, unless another word is unready, crashing, misnamed (its image), pending, terminating or the name of a host.
func Pod(instance, description string) *corev1.Pod {
	words, name := strings.Fields(description), "net-"+instance+"-0"
	if words[0] == "missing" {
		return nil
	}
	earlier := metav1.NewTime(Noon.Add(-time.Hour))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "ns", UID: types.UID(name + "-" + words[0]), Labels: naming.Plain.InstanceSelector("net", instance), CreationTimestamp: earlier},
		Spec:       corev1.PodSpec{NodeName: "host-" + instance},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: earlier}}},
	}
	pod.Labels[appsv1.StatefulSetRevisionLabel], pod.Labels[appsv1.StatefulSetPodNameLabel] = "net-"+instance+"-"+words[0], name
	down := func(state corev1.ContainerState) {
		pod.Status.Conditions[0].Status, pod.Status.ContainerStatuses = corev1.ConditionFalse, []corev1.ContainerStatus{{Name: "node", State: state}}
	}
	for _, word := range words[1:] {
		switch word {
		case "unready":
			down(corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
		case "crashing":
			down(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error"}})
		case "misnamed":
			down(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "InvalidImageName", Message: "must be lowercase"}})
		case "pending":
			pod.Spec.NodeName = ""
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: "no host is free"}}
		case "terminating":
			pod.DeletionTimestamp = new(metav1.NewTime(Noon))
		default:
			pod.Spec.NodeName = word
		}
	}
	return pod
}

// Hosts returns hosts with room for any pod.
func Hosts(names ...string) (hosts network.Hosts) {
	for _, name := range names {
		hosts.Hosts = append(hosts.Hosts, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
			Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("100")}},
		})
	}
	return hosts
}
