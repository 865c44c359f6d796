package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Partition gives a StatefulSet whose spec has not changed since it was read a partition, or OnDelete for network.NoPartition.
func (c *Client) Partition(ctx context.Context, set *appsv1.StatefulSet, partition int) (*appsv1.StatefulSet, error) {
	return c.patchUnchanged(ctx, set, drift.RolloutManager, operation{"add", "/spec/updateStrategy", network.StrategyOf(partition)})
}

// Revert gives such a StatefulSet the template of one of its revisions, and OnDelete. It writes under the Kubernetes provider's name,
// so that the provider meets no conflict, and so that the next update sees that Pulumi's state has another template.
func (c *Client) Revert(ctx context.Context, set *appsv1.StatefulSet, revision *appsv1.ControllerRevision) (*appsv1.StatefulSet, error) {
	// The structs would drop the fields of a newer Kubernetes.
	var stored struct {
		Spec struct {
			Template map[string]json.RawMessage `json:"template"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(revision.Data.Raw, &stored); err != nil {
		return nil, err
	}
	delete(stored.Spec.Template, "$patch")
	return c.patchUnchanged(ctx, set, drift.PlainManager,
		operation{"add", "/spec/updateStrategy", network.StrategyOf(network.NoPartition)},
		operation{"add", "/spec/template", stored.Spec.Template},
		operation{"add", "/metadata/annotations/" + strings.ReplaceAll(naming.DigestAnnotation, "/", "~1"), revision.Annotations[naming.DigestAnnotation]})
}

// operation is one of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func (c *Client) patchUnchanged(ctx context.Context, set *appsv1.StatefulSet, manager string, changes ...operation) (*appsv1.StatefulSet, error) {
	patch, err := json.Marshal(append([]operation{{"test", "/metadata/uid", set.UID}, {"test", "/metadata/generation", set.Generation}}, changes...))
	if err != nil {
		return nil, err
	}
	patched, err := c.api.AppsV1().StatefulSets(set.Namespace).Patch(ctx, set.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: manager})
	return patched, asConflict(err, set)
}

// asConflict is for a JSON patch. A failed test is answered like an invalid object, but with no cause.
func asConflict(err error, set *appsv1.StatefulSet) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsInvalid(err) && (status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0) {
		return apierrors.NewConflict(appsv1.Resource("statefulsets"), set.Name, errors.New("it has changed meanwhile"))
	}
	return err
}
