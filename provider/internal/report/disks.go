package report

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// Retained says where the data of a claim is from now on.
func Retained(claim *corev1.PersistentVolumeClaim) string {
	return fmt.Sprintf("Volume %s is set to Retain, and keeps the data of claim %s once that is replaced.", claim.Spec.VolumeName, claim.Name)
}

// Unbound says that a claim with no volume has been deleted.
func Unbound(claim *corev1.PersistentVolumeClaim) string {
	return fmt.Sprintf("Claim %s never got a volume, and is replaced.", claim.Name)
}

// unpinning is the way out for a node whose volumes keep it from every host.
func unpinning(entries []string) string {
	return "With a new disk, another host would do. " + ReplaceClaimsHint(entries)
}

// Recreated says that they have been.
func Recreated(sets []string) string {
	return fmt.Sprintf("The update created %s again, and stopped no pod for that: %s.", Count(len(sets), "StatefulSet"), List(sets))
}

// NotRecreated says that one could not be.
func NotRecreated(set string, cause error) string {
	return fmt.Sprintf("StatefulSet %s could not be created again with its new storage settings: %s\nIts pods run on, but one that is lost may not be replaced. Correct what that error names and run `pulumi up` again, which goes on from here.",
		set, sentence(cause.Error()))
}

// HasFinalizers is why a StatefulSet is not deleted.
func HasFinalizers(finalizers []string) error {
	return fmt.Errorf("it has finalizers, which could keep it from coming back: %s", List(finalizers))
}

// NoPod says that the update could not stand in for the controller.
func NoPod(n *plan.Node, cause error) string {
	return fmt.Sprintf("Kubernetes has not created the pod of %s, and the update could not either: %s It goes on trying.", n.Name, sentence(cause.Error()))
}

// ReplaceClaimsHint ends a message that replaceClaims would answer. Its last line is both YAML and TypeScript, and is never cut short.
func ReplaceClaimsHint(entries []string) string {
	return "Each node that these entries name restarts in its turn with a new, empty claim, and its old volume is kept:\n" +
		`  replaceClaims: ["` + strings.Join(entries, `", "`) + `"]`
}
