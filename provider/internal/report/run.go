package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// ErrWorkLeft is the error of a rollout whose plan has ended too soon.
var ErrWorkLeft = errors.New("the rollout has ended with work left, which is a fault in this plugin. Nothing is deleted. Run `pulumi up` again")

// Refusal words what has stopped an update before anything changed.
func Refusal(causes ...string) error { return refusal(causes, nil) }

// RefusalOf has the refusals among some findings, and the line on the nodes that are down.
func RefusalOf(found finding.List) error {
	return refusal(Texts(found, finding.Refusal), wordsOf(found, func(f finding.Finding) bool { return f.Kind == finding.NodesDown }))
}

func refusal(causes, warnings []string) error {
	text := "refused, and nothing was changed:\n" + strings.TrimSpace(lines(slices.Concat(causes, warnings)...))
	return &ending{outcome: Refused, text: text, causes: causes, warnings: warnings}
}

// RefusedWrite is a refusal at one of the Kubernetes provider's steps, when other objects may have been written.
func RefusedWrite(cause string) error {
	return &ending{outcome: Refused, text: "refused, and no node was stopped for it:\n" + cause, causes: []string{cause}}
}

// Unreachable says that an update could not begin.
func Unreachable(cause error) error {
	what, advice := "the cluster cannot be read", "Check the Kubernetes provider's kubeconfig and context"
	switch _, answered := errors.AsType[*apierrors.StatusError](cause); {
	case isWebhookOutage(cause):
		what, advice = "an admission webhook does not answer", webhookAdvice
	case apierrors.IsForbidden(cause):
		advice = "Grant the account that right"
	case answered && !apierrors.IsUnauthorized(cause):
		advice = "The API server has answered so itself: run `pulumi up` again once it has recovered"
	}
	return fmt.Errorf("%s, so nothing was changed: %s. %s", what, describe(cause), advice)
}

const webhookAdvice = "Bring that webhook back, or remove its configuration, and run `pulumi up` again"

func isWebhookOutage(err error) bool { return strings.Contains(err.Error(), "failed calling webhook") }

// NoCluster is a preview's warning that it cannot read the cluster. It is empty where there is no cause.
func NoCluster(cause error) string {
	if cause == nil {
		return ""
	}
	return "The cluster cannot be read, so this preview does not forecast restarts or placement: " + cause.Error() + ". The update checks them before it changes anything."
}

// NoneLeaves is for an update that leaves the Guard out.
const NoneLeaves = "The program has fewer nodes than the cluster. Only an update of the whole NodeNetwork removes any."

func describeHolder(holder network.Holder) string {
	return fmt.Sprintf("%s, since %s", holder.Who, holder.Since.Format(time.RFC3339))
}

// HeldBy refuses a run while another is acting.
func HeldBy(holder network.Holder) string {
	return fmt.Sprintf("another run is acting on this network: %s.\nWait until it has ended, or stop it there with Ctrl-C. `pulumi cancel` does not stop it.", describeHolder(holder))
}

// MayBeHeld is a preview's warning of a holder, or empty. Only an update waits to see whether that is alive.
func MayBeHeld(holder network.Holder, preview bool) string {
	if holder.ID == "" || !preview {
		return ""
	}
	return fmt.Sprintf("Another run may be acting on this network: %s. The update is refused if it still is, and otherwise waits a few seconds to be sure.", describeHolder(holder))
}

// LostTo stops a run whose network has been taken by another, which may have ended since.
func LostTo(holder network.Holder) string {
	const rest = "This one stops, and may not have finished its edit. Once the other has ended, run `pulumi up` again."
	if holder.ID == "" {
		return "another run has acted on this network, or someone has removed this one's mark from the headless Service. " + rest
	}
	return fmt.Sprintf("another run has taken this network: %s. %s", describeHolder(holder), rest)
}

// NotHeld says that a run could not make sure that it is the only one.
func NotHeld(cause error) string {
	return "this run could not mark the network as its own, and so has stopped no node: " + sentence(cause.Error()) + " Run `pulumi up` again."
}
