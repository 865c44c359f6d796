package cluster

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Retain has a volume outlive its claim. One that no longer exists has nothing to lose.
func (c *Client) Retain(ctx context.Context, volume string) error {
	return c.retain(ctx, volume, nil)
}

func (c *Client) retain(ctx context.Context, name string, dryRun []string) error {
	patch := fmt.Appendf(nil, `{"spec": {"persistentVolumeReclaimPolicy": %q}}`, corev1.PersistentVolumeReclaimRetain)
	volume, err := c.api.CoreV1().PersistentVolumes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager, DryRun: dryRun})
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	case volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return apierrors.NewBadRequest(fmt.Sprintf("admission has changed the policy back to %s", volume.Spec.PersistentVolumeReclaimPolicy))
	case volume.DeletionTimestamp != nil:
		return apierrors.NewBadRequest(fmt.Sprintf("volume %s has been deleted, and only its claim still keeps it", name))
	}
	return nil
}

// TryDiscard finds out whether a claim's volume can be retained, and whether the claim may then be deleted. A refusal is a *Rejection or ErrNoRight.
func (c *Client) TryDiscard(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	err := c.mayDo(ctx, authorizationv1.ResourceAttributes{Namespace: claim.Namespace, Verb: "delete", Resource: "persistentvolumeclaims", Name: claim.Name})
	if err != nil || claim.Spec.VolumeName == "" {
		return err
	}
	return c.classify(ctx, c.retain(ctx, claim.Spec.VolumeName, dryRun), authorizationv1.ResourceAttributes{Verb: "patch", Resource: "persistentvolumes", Name: claim.Spec.VolumeName})
}

// Discard deletes the very claim that was read. One that had no volume then goes only if it has not changed since.
func (c *Client) Discard(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	options := metav1.NewPreconditionDeleteOptions(string(claim.UID))
	if claim.Spec.VolumeName == "" {
		options.Preconditions.ResourceVersion = &claim.ResourceVersion
	}
	return c.api.CoreV1().PersistentVolumeClaims(claim.Namespace).Delete(ctx, claim.Name, *options)
}
