package component

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// rehearse has the API server check the objects for which the Kubernetes provider's own request would do harm. It
// returns the refusals, and may change an object of a preview.
//
// The provider prints and stores the server's answer as it is, with any secret that it quotes. And until its first
// update, its preview of an object that it has created by a plain request fails on any field that gives way to another.
func (v *inventory) rehearse(ctx context.Context, objects []*render.Object) ([]string, error) {
	refusals := make([]string, len(objects))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(rehearsalsAtOnce)
	for i, object := range objects {
		live, body := v.live[refOf(*object)], property.New(object.Body)
		unapplied := v.ctx.DryRun() && live != nil && drift.NeverApplied(live)
		if v.listed[object.Kind] && (unapplied || body.HasSecrets()) && !body.HasComputed() {
			group.Go(func() (err error) {
				refusals[i], err = v.rehearseOne(ctx, object, live, unapplied)
				return err
			})
		}
	}
	err := group.Wait()
	// Objects that fail for one input fail alike.
	first := slices.IndexFunc(refusals, func(text string) bool { return text != "" })
	if first < 0 {
		return nil, err
	}
	return refusals[first : first+1], nil
}

const rehearsalsAtOnce = 8

func (v *inventory) rehearseOne(ctx context.Context, object *render.Object, live metav1.Object, unapplied bool) (refusal string, err error) {
	body, wanted := property.New(object.Body), &unstructured.Unstructured{}
	if _, err := settings.Decode(body, wanted); err != nil || live != nil && hasAll(live, wanted) {
		return "", err
	}
	previewFails := unapplied && apierrors.IsInvalid(v.client.TryOverlay(ctx, wanted))
	if !previewFails && !body.HasSecrets() {
		return "", nil
	}
	var answer *apierrors.StatusError
	switch err := v.client.TryObject(ctx, wanted, live); {
	case err == nil && previewFails:
		object.Body = withAnUnknown(body).AsMap()
	case !errors.As(err, &answer) || answer.Status().Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err):
		return "", err
	// Any other answer is left to the provider, since a transform may yet mend the object.
	case !apierrors.IsNotFound(err) && !apierrors.IsAlreadyExists(err) && v.quotesSecret(err.Error(), object.Name):
		return fmt.Sprintf("The API server would reject %s: %v\nCorrect the value, or the policy that rejects it.", refOf(*object), err), nil
	}
	return "", nil
}

// quotesSecret passes over the object's name and namespace, which are in most answers.
func (v *inventory) quotesSecret(text, name string) bool {
	text = strings.NewReplacer(strconv.Quote(name), "", strconv.Quote(v.namespace), "").Replace(text)
	return v.reporter.secrets.Hide(text) != text
}

// hasAll says whether an object has all that is wanted of it. A StatefulSet's digest speaks for its template.
func hasAll(live metav1.Object, wanted *unstructured.Unstructured) bool {
	within := equality.Semantic.DeepDerivative
	whole, hasSpec := live.(*unstructured.Unstructured)
	return within(wanted.GetLabels(), live.GetLabels()) && within(wanted.GetAnnotations(), live.GetAnnotations()) &&
		(!hasSpec || within(wanted.Object["spec"], whole.Object["spec"]))
}

// withAnUnknown makes the provider skip its dry run.
func withAnUnknown(body property.Value) property.Value {
	if !tree.Get(body, "metadata", "annotations", naming.DigestAnnotation).IsNull() {
		return tree.Set(body, tree.Unknown, "metadata", "annotations", naming.DigestAnnotation)
	}
	return tree.Set(body, tree.Unknown, "metadata", "labels", slices.Min(slices.Collect(tree.Get(body, "metadata", "labels").AsMap().Keys())))
}
