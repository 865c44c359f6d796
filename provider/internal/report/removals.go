package report

import (
	"fmt"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file has the words for what would stop or go with a write or a deletion that is not the rollout's.

// ofWrites words the findings about counts, update strategies and retention policies that are not the program's.
func ofWrites(f finding.Finding) string {
	switch f.Kind {
	case finding.WriteRollsNodes:
		return fmt.Sprintf("StatefulSet %s would be written with the update strategy RollingUpdate, so Kubernetes could restart %s outside the budget.\n"+
			`Remove the transform or the hand edit that sets it, or set rollout.strategy to "kubernetes".`, f.Set, List(f.Nodes))
	case finding.WriteStopsOrphans:
		return fmt.Sprintf("StatefulSet %s would adopt pods that it does not ask for, and Kubernetes would stop them at once: %s.\n"+
			"Raise the instance's replicas so that it has them. A later update can lower that again, and they then leave in turn.", f.Set, List(f.Nodes))
	case finding.WriteStopsNodes:
		return fmt.Sprintf("StatefulSet %s would be written with fewer nodes than it has, and Kubernetes would stop them at once: %s.\n"+
			"If a transform changes spec.replicas or spec.ordinals, use the instance's replicas instead. Otherwise someone else has just raised spec.replicas: run `pulumi preview`.",
			f.Set, List(f.Nodes))
	case finding.RetentionUndone:
		return "Someone has set the persistentVolumeClaimRetentionPolicy of " + List(f.Sets) + " to Delete. It is set back to Retain before a node leaves, so that the claims stay."
	case finding.CannotKeepClaims:
		return "StatefulSet " + f.Set + ": " + ClaimsNotKept(f.Cause)
	}
	return ""
}

// WouldStop says which nodes a write would stop outside the rollout, or nothing.
func WouldStop(write network.Write) string { return told(checks.WouldStop(write)) }

// WouldLoseClaims says whose claims a write would have Kubernetes delete, or nothing.
func WouldLoseClaims(write network.Write) string {
	nodes := write.LosesClaimsOf()
	if len(nodes) == 0 {
		return ""
	}
	return fmt.Sprintf("StatefulSet %s would have the persistentVolumeClaimRetentionPolicy Delete, so Kubernetes would delete the claims of %s.\n"+
		"Remove the transform that sets it, if there is one, and update the whole NodeNetwork.", write.Wanted.Name, List(nodes))
}

// ClaimsNotKept says that claims would go with an object, and that this could not be undone.
func ClaimsNotKept(cause error) string {
	return fmt.Sprintf("Kubernetes would delete claims along with their nodes or their owners, and that could not be turned off: %s\n"+
		"Set each StatefulSet's persistentVolumeClaimRetentionPolicy to Retain, remove the claims' ownerReferences, and run this again.", sentence(cause.Error()))
}

// RunOn lists the StatefulSets of removed instances that protect or retainOnDelete keeps.
func RunOn(sets []string) string {
	return fmt.Sprintf("The program no longer has %s, whose nodes run on for as long as the NodeNetwork has protect or retainOnDelete. "+
		"Without that option they leave in turn.", List(sets))
}

// LeftRunning lists the pods that a destroy could not reach, since they have no StatefulSet.
func LeftRunning(namespace string, pods []string) string {
	return fmt.Sprintf("These pods of the network have no StatefulSet, and run on: %s. Remove them with `kubectl delete pod --namespace %s %s`.",
		List(pods), namespace, strings.Join(pods, " "))
}
