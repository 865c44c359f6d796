package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CreatePod first creates the claims, as the StatefulSet controller does.
func (c *Client) CreatePod(ctx context.Context, pod *corev1.Pod, claims ...*corev1.PersistentVolumeClaim) error {
	for _, claim := range claims {
		if _, err := c.api.CoreV1().PersistentVolumeClaims(claim.Namespace).Create(ctx, claim, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	_, err := c.api.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
	return err
}

// DropPull deletes a pod that has only pulled images, at once. It need not have a UID.
func (c *Client) DropPull(ctx context.Context, pod *corev1.Pod) error {
	options := metav1.NewDeleteOptions(0)
	if pod.UID != "" {
		options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
	}
	return c.api.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options)
}
