package cluster

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
)

// ErrNoRight means that the account or a webhook does not allow a check, which therefore shows nothing.
var ErrNoRight = errors.New("that is not allowed")

// A Rejection is the API server's refusal of an object's content, by validation or by admission.
type Rejection struct {
	Message string
	// Missing is true when the object only refers to something that does not exist, or not yet.
	Missing bool
}

func (r *Rejection) Error() string { return r.Message }

var dryRun = []string{metav1.DryRunAll}

// Trial is the answer to the dry run of a pod.
type Trial struct {
	// Admitted is the pod as admission has changed it, if the server shows that.
	Admitted *corev1.Pod
	// Excess is set if a quota has no room for it beside the pod that it is to replace. Quota is the last check of all.
	Excess *quota.Excess
	// Err is a *Rejection, ErrNoRight, or a failure to ask.
	Err error
}

// TryPods creates the pods in dry runs, as the StatefulSet controller where the account may.
func (c *Client) TryPods(ctx context.Context, pods ...*corev1.Pod) []Trial {
	trials, controller := make([]Trial, len(pods)), c.asController(ctx)
	WallClock{}.Together(len(pods), func(i int) {
		if controller != nil {
			trials[i] = controller.tryPod(ctx, pods[i])
		}
		if controller == nil || errors.Is(trials[i].Err, ErrNoRight) {
			trials[i] = c.tryPod(ctx, pods[i])
		}
	})
	return trials
}

func (c *Client) tryPod(ctx context.Context, pod *corev1.Pod) Trial {
	trial := *pod
	trial.Name += "-dry-run" // The old pod still has the name.
	admitted, err := c.api.CoreV1().Pods(pod.Namespace).Create(ctx, &trial, metav1.CreateOptions{DryRun: dryRun})
	if err == nil {
		admitted.ManagedFields = nil
		return Trial{Admitted: admitted}
	}
	if excess := quota.ParseExcess(err.Error()); excess != nil {
		return Trial{Admitted: c.admittedAskingNothing(ctx, &trial), Excess: excess}
	}
	return Trial{Err: c.classify(ctx, err, authorizationv1.ResourceAttributes{Namespace: pod.Namespace, Verb: "create", Resource: "pods"})}
}

// admittedAskingNothing shows what admission adds to a pod although a quota is full, unless that counts the pods themselves.
func (c *Client) admittedAskingNothing(ctx context.Context, pod *corev1.Pod) *corev1.Pod {
	weightless, asked := pod.DeepCopy(), map[string]corev1.ResourceRequirements{}
	for container := range placement.Containers(weightless) {
		nothing := corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}}
		// Admission may go by which resources a pod names, as it does for the taints of GPUs.
		for name := range container.Resources.Limits {
			if strings.Contains(string(name), "/") {
				nothing[name] = resource.Quantity{}
			}
		}
		asked[container.Name], container.Resources = container.Resources, corev1.ResourceRequirements{Requests: nothing, Limits: nothing}
	}
	admitted, err := c.api.CoreV1().Pods(pod.Namespace).Create(ctx, weightless, metav1.CreateOptions{DryRun: dryRun})
	if err != nil {
		return nil // The caller says that admission's part is not known.
	}
	for container := range placement.Containers(admitted) {
		if resources, own := asked[container.Name]; own {
			container.Resources = resources
		}
	}
	return admitted
}

// TryClaim creates a claim in a dry run. A refusal is a *Rejection or ErrNoRight.
func (c *Client) TryClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	request := authorizationv1.ResourceAttributes{Namespace: claim.Namespace, Verb: "create", Resource: "persistentvolumeclaims"}
	if err := c.mayDo(ctx, request); err != nil {
		return err
	}
	_, err := c.api.CoreV1().PersistentVolumeClaims(claim.Namespace).Create(ctx, claim, metav1.CreateOptions{DryRun: dryRun})
	return c.classify(ctx, err, request)
}

// TryGrow grows the claim in a dry run. A refusal is a *Rejection or ErrNoRight.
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
	case apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err):
		return &Rejection{Message: err.Error()}
	case apierrors.IsBadRequest(err) && strings.Contains(err.Error(), "does not support dry run"):
		return noRight(err.Error())
	case apierrors.IsBadRequest(err):
		return &Rejection{Message: err.Error()} // A webhook's denial, unless it picks another code.
	case !apierrors.IsForbidden(err):
		return err
	}
	// RBAC and admission both answer 403.
	if denied := c.mayDo(ctx, request); denied != nil {
		return denied
	}
	return &Rejection{Message: err.Error(), Missing: refersToMissingObject(err.Error())}
}

// mayDo returns ErrNoRight if the account lacks a right. Asking first keeps denials of an optional one out of the audit log.
func (c *Client) mayDo(ctx context.Context, request authorizationv1.ResourceAttributes) error {
	review, err := c.api.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx,
		&authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &request}}, metav1.CreateOptions{})
	if err == nil && !review.Status.Allowed {
		return noRight(fmt.Sprintf("this account may not %s %s", request.Verb, path.Join(request.Resource, request.Subresource)))
	}
	return err
}

// noRight is ErrNoRight in other words.
type noRight string

func (e noRight) Error() string { return string(e) }

func (noRight) Is(target error) bool { return target == ErrNoRight }

// LacksRight says whether an error is the answer to a request that the account may not make.
func LacksRight(err error) bool { return errors.Is(err, ErrNoRight) || apierrors.IsForbidden(err) }

// IsDenial says whether the error of a dry run is the cluster's verdict, and no mishap on the way.
func IsDenial(err error) bool { return errors.As(err, new(*Rejection)) || errors.Is(err, ErrNoRight) }

// The built-in admission plugins give no structured cause for a missing ServiceAccount, PriorityClass or RuntimeClass.
func refersToMissingObject(message string) bool {
	return strings.Contains(message, "error looking up service account") ||
		strings.Contains(message, "no PriorityClass with name") ||
		strings.Contains(message, "pod rejected: RuntimeClass")
}
