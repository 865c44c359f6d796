package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Replacements has a line for each claim that the update gives up, since that is never to be missed among others.
// unknown says whether a preview has yet to learn a value of a StatefulSet's storage.
func Replacements(p *plan.Plan, unknown func(set string) bool) string {
	var named, unbound []string
	for _, n := range p.Queue {
		_, next := n.Submitted()
		for _, claim := range n.ClaimsToReplace {
			source := next[slices.IndexFunc(next, func(made *corev1.PersistentVolumeClaim) bool { return made.Name == claim.Name })].Spec.DataSource
			switch text := fmt.Sprintf("  %s: %s starts ", claim.Name, n.Name); {
			case claim.Spec.VolumeName == "":
				unbound = append(unbound, claim.Name)
			case unknown(n.Set.Name):
				named = append(named, fmt.Sprintf("%sempty unless storage, which is not wholly known yet, has a dataSource, and volume %s is kept.", text, claim.Spec.VolumeName))
			case source != nil:
				named = append(named, fmt.Sprintf("%sfrom %s %s, and volume %s is kept.", text, source.Kind, source.Name, claim.Spec.VolumeName))
			default:
				named = append(named, fmt.Sprintf("%sempty, and volume %s is kept.", text, claim.Spec.VolumeName))
			}
		}
	}
	if len(named) > 0 {
		named = slices.Insert(named, 0, Count(len(named), "claim")+" will be replaced, one node at a time:")
	}
	if len(unbound) > 0 {
		named = append(named, "These claims never got a volume, and will be replaced with what storage says now: "+List(unbound)+".")
	}
	return lines(named...)
}

// Retained says where the data of a claim is from now on.
func Retained(claim *corev1.PersistentVolumeClaim) string {
	return fmt.Sprintf("Volume %s is set to Retain, and keeps the data of claim %s once that is replaced.", claim.Spec.VolumeName, claim.Name)
}

// Unbound says that a claim with no volume has been deleted.
func Unbound(claim *corev1.PersistentVolumeClaim) string {
	return fmt.Sprintf("Claim %s never got a volume, and is replaced.", claim.Name)
}

// Unpinning is the way out for a node whose volumes keep it from every host, or nothing.
func Unpinning(pins []*corev1.PersistentVolumeClaim) string {
	if len(pins) == 0 {
		return ""
	}
	return "With a new disk, another host would do. " + ReplaceClaimsHint(pins)
}

// Recreations says which StatefulSets will be made anew, or nothing.
func Recreations(sets []string) string {
	if len(sets) == 0 {
		return ""
	}
	return fmt.Sprintf("%s will be created again to take the new storage settings, and no pod stops for that: %s.", Count(len(sets), "StatefulSet"), List(sets))
}

// StartsTooEarly is for the nodes that are added by the edit that removes a volume.
func StartsTooEarly(nodes []*plan.Node) string {
	return "These new nodes may still get a claim of the removed volume, and then restart once without it: " + list(nodes) + "."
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
func HasFinalizers(set *appsv1.StatefulSet) error {
	return fmt.Errorf("it has finalizers, which could keep it from coming back: %s", List(set.Finalizers))
}

// BehindMissingVolume warns of the nodes that an update leaves behind a pod that lacks a new volume, or is empty.
func BehindMissingVolume(p *plan.Plan) string {
	held := slices.DeleteFunc(p.BehindMissingVolume(), func(n *plan.Node) bool { return !n.Held || n.Leaving })
	if len(held) == 0 {
		return ""
	}
	return "Until the nodes before them have restarted with the new volume, Kubernetes does not replace a lost pod of these, and only `pulumi up` does: " + list(held) + "."
}

// NoPod says that the update could not stand in for the controller.
func NoPod(n *plan.Node, cause error) string {
	return fmt.Sprintf("Kubernetes has not created the pod of %s, and the update could not either: %s It goes on trying.", n.Name, sentence(cause.Error()))
}

// ReplaceClaimsHint ends a message that replaceClaims would answer. Its last line is both YAML and TypeScript, and is never cut short.
func ReplaceClaimsHint(claims []*corev1.PersistentVolumeClaim) string {
	var entries []string
	for _, claim := range claims {
		entries = append(entries, strconv.Quote(network.Entry(claim)))
	}
	slices.Sort(entries)
	return "Each node that these entries name restarts in its turn with a new, empty claim, and its old volume is kept:\n" +
		"  replaceClaims: [" + strings.Join(slices.Compact(entries), ", ") + "]"
}
