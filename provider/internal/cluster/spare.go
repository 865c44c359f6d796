package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// While a StatefulSet is gone for new claim templates, a spare copy of it stands by. That is a Secret, since a pod template
// may hold secrets. The copy stays the server's own JSON, so that no field is lost which this plugin does not know.

const spareKey = "statefulset.json"

func spareName(network string) string { return naming.HeadlessService(network) + "-spare" }

func newSpare(network string, set []byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: spareName(network)}, Type: naming.RecreatingAnnotation, Data: map[string][]byte{spareKey: set}}
}

// NoteRecreating names, on the headless Service, the StatefulSet that is about to be deleted. An empty name clears the note.
func (c *Client) NoteRecreating(ctx context.Context, namespace, network, set string) error {
	return c.annotateHeadless(ctx, namespace, network, naming.RecreatingAnnotation, set, "")
}

// SaveSpare copies a StatefulSet as it is now, and returns what it has copied.
func (c *Client) SaveSpare(ctx context.Context, set *appsv1.StatefulSet) (*appsv1.StatefulSet, error) {
	live, err := c.of("StatefulSet", set.Namespace).Get(ctx, set.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	text, err := live.MarshalJSON()
	if err != nil {
		return nil, err
	}
	network := naming.NetworkOf(set.Labels)
	if err := c.DropSpare(ctx, set.Namespace, network); err != nil {
		return nil, err
	}
	if _, err := c.api.CoreV1().Secrets(set.Namespace).Create(ctx, newSpare(network, text), metav1.CreateOptions{FieldManager: FieldManager}); err != nil {
		return nil, err
	}
	saved := &appsv1.StatefulSet{}
	return saved, json.Unmarshal(text, saved)
}

// Spare returns a network's spare copy, or nil.
func (c *Client) Spare(ctx context.Context, namespace, network string) (*appsv1.StatefulSet, error) {
	spare, err := c.spare(ctx, namespace, network)
	if spare == nil {
		return nil, err
	}
	set := &appsv1.StatefulSet{}
	return set, json.Unmarshal(spare.Data[spareKey], set)
}

// spare passes over someone else's Secret of the same name.
func (c *Client) spare(ctx context.Context, namespace, network string) (*corev1.Secret, error) {
	switch spare, err := c.api.CoreV1().Secrets(namespace).Get(ctx, spareName(network), metav1.GetOptions{}); {
	case err != nil && !apierrors.IsNotFound(err):
		return nil, err
	case err == nil && spare.Type == naming.RecreatingAnnotation:
		return spare, nil
	}
	return nil, nil
}

// DropSpare deletes the spare copy, if there is one.
func (c *Client) DropSpare(ctx context.Context, namespace, network string) error {
	spare, err := c.spare(ctx, namespace, network)
	if spare == nil {
		return err
	}
	return c.api.CoreV1().Secrets(namespace).Delete(ctx, spare.Name, *metav1.NewPreconditionDeleteOptions(string(spare.UID)))
}

// TrySpare finds out whether the account may keep a spare copy of a StatefulSet, and whether the API server would admit that.
// A refusal is a *Rejection or ErrNoRight.
func (c *Client) TrySpare(ctx context.Context, set *appsv1.StatefulSet) error {
	request := authorizationv1.ResourceAttributes{Namespace: set.Namespace, Resource: "secrets"}
	for _, request.Verb = range []string{"get", "delete", "create"} {
		if err := c.mayDo(ctx, request); err != nil {
			return err
		}
	}
	text, err := json.Marshal(set)
	if err != nil {
		return err
	}
	network := naming.NetworkOf(set.Labels)
	_, err = c.api.CoreV1().Secrets(set.Namespace).Create(ctx, newSpare(network, text), metav1.CreateOptions{DryRun: dryRun})
	if err != nil && passesButForItsLike(err) {
		// A copy that a killed update has left is deleted first, which frees its name and its share of a quota.
		if left, err := c.spare(ctx, set.Namespace, network); left != nil || err != nil {
			return err
		}
	}
	if apierrors.IsAlreadyExists(err) {
		return &Rejection{Message: err.Error()}
	}
	return c.classify(ctx, err, request)
}

// CreateFromSpare creates the spare copy, with the claim templates and the annotations of recreated.
func (c *Client) CreateFromSpare(ctx context.Context, recreated *appsv1.StatefulSet) error {
	spare, err := c.spare(ctx, recreated.Namespace, naming.NetworkOf(recreated.Labels))
	if spare == nil {
		return errors.Join(err, fmt.Errorf("the copy in Secret %s cannot be read", spareName(naming.NetworkOf(recreated.Labels))))
	}
	old := &unstructured.Unstructured{}
	if err := old.UnmarshalJSON(spare.Data[spareKey]); err != nil {
		return err
	}
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&recreated.Spec)
	if err != nil {
		return err
	}
	body := drift.Content(old)
	body.SetAnnotations(recreated.Annotations)
	body.SetOwnerReferences(old.GetOwnerReferences())
	if err := unstructured.SetNestedField(body.Object, spec["volumeClaimTemplates"], "spec", "volumeClaimTemplates"); err != nil {
		return err
	}
	_, err = c.of("StatefulSet", recreated.Namespace).Create(ctx, body, metav1.CreateOptions{FieldManager: drift.StorageManager})
	return err
}

// InheritFields gives the fields of a StatefulSet that has taken another's place back to the managers that owned them in the old one.
func (c *Client) InheritFields(ctx context.Context, old *appsv1.StatefulSet) error {
	entries, err := drift.Inherited(old)
	if err != nil {
		return err
	}
	ref, patch := drift.Ref{Kind: "StatefulSet", Name: old.Name}, metadataPatch{ManagedFields: entries}
	return c.patch(ctx, old.Namespace, ref, types.MergePatchType, patch.body(), metav1.PatchOptions{FieldManager: drift.StorageManager})
}
