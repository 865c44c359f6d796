package cluster

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AllowResizes has KWOK's hosts resize pods in place. Without it, they are like kubelets that cannot.
// A resize is answered with Infeasible where the function, which may be nil, says so.
func (c *Cluster) AllowResizes(infeasible func(*corev1.Pod) bool) {
	control(c, "pods", &corev1.Pod{}, func(ctx context.Context, pods []*corev1.Pod) {
		for _, old := range pods {
			if !IsReady(old) {
				continue
			}
			pod := old.DeepCopy()
			pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool { return condition.Type == corev1.PodResizePending })
			for i, container := range pod.Spec.Containers {
				status := &pod.Status.ContainerStatuses[i]
				if status.Resources == nil || infeasible == nil || !infeasible(pod) {
					status.Resources = &container.Resources
				} else if !equality.Semantic.DeepEqual(*status.Resources, container.Resources) {
					pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
						Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible, Message: "the CPU manager's policy forbids it",
					})
				}
			}
			if !equality.Semantic.DeepEqual(old.Status, pod.Status) {
				_, _ = c.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{}) // The next round tries again.
			}
		}
	})
}
