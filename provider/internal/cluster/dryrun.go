package cluster

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrNoRight means that the account or a webhook does not allow the dry run, which therefore shows nothing.
var ErrNoRight = errors.New("the dry run is not allowed")

// A Rejection is the API server's refusal of an object's content, by validation or by admission.
type Rejection struct {
	Message string
	// Missing is true when the object only refers to something that does not exist, or not yet.
	Missing bool
}

func (r *Rejection) Error() string { return r.Message }

const dryRunsAtOnce = 8

var dryRun = []string{metav1.DryRunAll}

// Trial is the answer to the dry run of a pod.
type Trial struct {
	// Admitted is its spec as admission has changed it, if the server shows that.
	Admitted *corev1.PodSpec
	// Err is a *Rejection, ErrNoRight, or a failure to ask.
	Err error
}

// TryPods creates the pods in dry runs.
func (c *Client) TryPods(ctx context.Context, pods ...*corev1.Pod) []Trial {
	trials := make([]Trial, len(pods))
	var group errgroup.Group
	group.SetLimit(dryRunsAtOnce)
	for i, pod := range pods {
		group.Go(func() error {
			trials[i].Admitted, trials[i].Err = c.tryPod(ctx, pod)
			return nil
		})
	}
	_ = group.Wait() // Each trial has its own error.
	return trials
}

func (c *Client) tryPod(ctx context.Context, pod *corev1.Pod) (*corev1.PodSpec, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	trial := *pod
	trial.Name += "-dry-run" // The old pod still has the name.
	admitted, err := c.api.CoreV1().Pods(pod.Namespace).Create(ctx, &trial, metav1.CreateOptions{DryRun: dryRun})
	switch {
	case err == nil:
		return &admitted.Spec, nil
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota"):
		return nil, nil // Quota is the last check of all, and the old pod frees its share.
	}
	return nil, c.classify(ctx, err, authorizationv1.ResourceAttributes{Namespace: pod.Namespace, Verb: "create", Resource: "pods"})
}

// TryGrow grows the claim in a dry run. Its errors are those of a Trial.
func (c *Client) TryGrow(ctx context.Context, claim *corev1.PersistentVolumeClaim, size resource.Quantity) error {
	anyVersion := claim.DeepCopy()
	anyVersion.ResourceVersion = ""
	err := c.patchSize(ctx, anyVersion, size, dryRun)
	return c.classify(ctx, err, authorizationv1.ResourceAttributes{Namespace: claim.Namespace, Verb: "patch", Resource: "persistentvolumeclaims"})
}

func (c *Client) classify(ctx context.Context, err error, request authorizationv1.ResourceAttributes) error {
	switch {
	case apierrors.IsNotFound(err):
		return &Rejection{Message: err.Error(), Missing: true}
	case apierrors.IsInvalid(err):
		return &Rejection{Message: err.Error()}
	case apierrors.IsBadRequest(err) && strings.Contains(err.Error(), "does not support dry run"):
		return ErrNoRight
	case apierrors.IsBadRequest(err):
		return &Rejection{Message: err.Error()} // A webhook's denial, unless it picks another code.
	case !apierrors.IsForbidden(err):
		return err
	}
	// RBAC and admission both answer 403.
	review, reviewErr := c.api.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx,
		&authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &request}}, metav1.CreateOptions{})
	if reviewErr != nil {
		return reviewErr
	}
	if !review.Status.Allowed {
		return ErrNoRight
	}
	return &Rejection{Message: err.Error(), Missing: refersToMissingObject(err.Error())}
}

// The built-in admission plugins give no structured cause for a missing ServiceAccount, PriorityClass or RuntimeClass.
func refersToMissingObject(message string) bool {
	return strings.Contains(message, "error looking up service account") ||
		strings.Contains(message, "no PriorityClass with name") ||
		strings.Contains(message, "pod rejected: RuntimeClass")
}
