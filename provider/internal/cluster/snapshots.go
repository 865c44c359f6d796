package cluster

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// SnapshotGroup is the API group of a VolumeSnapshot.
const SnapshotGroup = "snapshot.storage.k8s.io"

// VolumeSnapshot has the part of one that says whether a claim can start from it.
type VolumeSnapshot struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		ReadyToUse  bool              `json:"readyToUse"`
		RestoreSize resource.Quantity `json:"restoreSize"`
		Error       struct {
			Message string `json:"message"`
		} `json:"error"`
	} `json:"status"`
}

// VolumeSnapshot returns nil for one that does not exist, and ErrNoRight where the account may not read it.
func (c *Client) VolumeSnapshot(ctx context.Context, namespace, name string) (*VolumeSnapshot, error) {
	kind := schema.GroupVersionResource{Group: SnapshotGroup, Version: "v1", Resource: "volumesnapshots"}
	if err := c.mayDo(ctx, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "get", Group: kind.Group, Resource: kind.Resource, Name: name}); err != nil {
		return nil, err
	}
	object, err := c.objects.Resource(kind).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	snapshot := &VolumeSnapshot{}
	return snapshot, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, snapshot)
}
