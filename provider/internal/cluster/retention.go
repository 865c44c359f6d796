package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// retainClaims is the operation of a JSON patch that gives a StatefulSet the default retention policy.
const retainClaims = `{"op": "add", "path": "/spec/persistentVolumeClaimRetentionPolicy", "value": {"whenDeleted": "Retain", "whenScaled": "Retain"}}`

// RetainClaims sets a StatefulSet's retention policy to Retain. It writes under the Kubernetes provider's name, so as to cause that no conflict.
func (c *Client) RetainClaims(ctx context.Context, set *appsv1.StatefulSet) error {
	return c.patchRetention(ctx, set, nil)
}

// TryRetainClaims is RetainClaims in a dry run. A refusal is a *Rejection or ErrNoRight.
func (c *Client) TryRetainClaims(ctx context.Context, set *appsv1.StatefulSet) error {
	return c.classify(ctx, c.patchRetention(ctx, set, dryRun),
		authorizationv1.ResourceAttributes{Namespace: set.Namespace, Verb: "patch", Group: appsv1.GroupName, Resource: "statefulsets"})
}

func (c *Client) patchRetention(ctx context.Context, set *appsv1.StatefulSet, dryRun []string) error {
	patched, err := c.api.AppsV1().StatefulSets(set.Namespace).
		Patch(ctx, set.Name, types.JSONPatchType, fmt.Appendf(nil, "[%s]", retainClaims), metav1.PatchOptions{FieldManager: drift.PlainManager, DryRun: dryRun})
	if err == nil && network.DeletesClaims(patched) {
		return apierrors.NewBadRequest("admission has changed the policy back to Delete")
	}
	return err
}

// SetOwners writes the owner references of a claim that has not changed since it was read.
func (c *Client) SetOwners(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	owners, err := json.Marshal(claim.OwnerReferences)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata": {"resourceVersion": %q, "ownerReferences": %s}}`, claim.ResourceVersion, owners)
	_, err = c.api.CoreV1().PersistentVolumeClaims(claim.Namespace).Patch(ctx, claim.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	return err
}
