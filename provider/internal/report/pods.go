package report

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

// ofPods words what stands in the way of the new pods and of their StatefulSets.
func ofPods(f finding.Finding) string {
	switch f.Kind {
	case finding.Unchecked:
		return Unchecked(f.Check, f.Cause) + when(!cluster.LacksRight(f.Cause), " The update fails unless it can check that.")
	case finding.PodsUnknown:
		return "The new pods of " + List(f.Sets) + " will be checked in the update, because a value is not known yet."
	case finding.AdmissionUnchecked:
		return "What admission adds to the new pods was not checked, because ResourceQuota " + f.Other + " has no room for a dry run. The forecast goes by what it added to the running ones."
	case finding.PodRejected:
		if rejection, ok := errors.AsType[*cluster.Rejection](f.Cause); ok && rejection.Missing {
			return Rejected(f.Node, f.Cause) + advice(f, "creates", "Correct the name, or create that first: name it in the NodeNetwork's dependsOn.")
		}
		return Rejected(f.Node, f.Cause) + "\nCorrect the template, or the policy that rejects it."
	case finding.NewNodeLacksQuota:
		return describe(f.Cause) + ". The node starts once there is room."
	case finding.QuotaExceeded:
		if f.Severity == finding.Warning && !f.Provisional {
			return describe(f.Cause) + ". " + QuotaAdvice
		}
		return describe(f.Cause) + "." + advice(f, "changes", QuotaAdvice)
	case finding.SetsBeingDeleted:
		text := "StatefulSet " + List(f.Sets) + " is still being deleted"
		if f.Provisional {
			return text + ". The update waits until it has gone."
		}
		return text + ", after rollout.timeoutSeconds. Look for a pod stuck Terminating or a finalizer, and run this again once it has gone."
	case finding.OrphanLacksLabels:
		return fmt.Sprintf("Pod %s exists without the labels that StatefulSet %s would adopt it by. "+
			"Set takeOver to true, or run `kubectl label pod --overwrite --namespace %s %[1]s %[4]s`.", f.Node, f.Set, f.Namespace, strings.Join(f.Names, " "))
	case finding.OrphanLosesClaim:
		return fmt.Sprintf("pod %s has its data on claim %s, and would restart without it. Name the volume %q in storage and in the template's mounts.", f.Node, f.Claim, f.Volume)
	case finding.EditBesideSecret:
		return fmt.Sprintf("template%s is now %s in %s.", f.Field, f.Want, List(f.Sets))
	}
	return ""
}
