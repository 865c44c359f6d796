package report

import (
	"cmp"
	"fmt"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// ofOthers words what someone else has written to the network's objects, and the budgets of theirs that are in the way.
func ofOthers(f finding.Finding) string {
	removeBudget := fmt.Sprintf("`kubectl delete poddisruptionbudget --namespace %s %s`", f.Namespace, f.Other)
	switch f.Kind {
	case finding.FieldsContradicted:
		return contradiction(f) + "\n" + bothWaysOut(f.Object)
	case finding.FieldsTakenBack:
		return contradiction(f) + " " + naming.PatchForceAnnotation + " is set, so the update puts back what the program says."
	case finding.FieldsKept:
		return fmt.Sprintf("The pod template of %s has fields that field manager %q has set: %s. Its nodes restart with them. "+
			"To be rid of them, remove them with `kubectl edit statefulset` first.", List(f.Sets), f.Other, List(f.Names))
	case finding.FieldsDropped:
		return fmt.Sprintf("The cluster does not store %s in %s, so the nodes run without that. Its Kubernetes is too old for it, has that feature turned off, or has a policy that removes it. "+
			"Until that changes or you take it out of the template, each preview may show it as a change.", List(f.Names), List(f.Sets))
	case finding.PodEdited:
		return fmt.Sprintf("Someone has changed the running pods of %s, which differ from their template in %s.", List(f.Nodes), List(f.Names)) +
			when(len(f.Details) == 0, " That lasts until their next restart.")
	case finding.RestartUndoesEdit:
		return " They restart for that."
	case finding.BudgetEdited:
		what := cmp.Or(when(len(f.Names) == 0, "is not in the cluster"), "has been changed by someone else, in "+List(f.Names))
		return fmt.Sprintf("%s %s, so a drain may not keep to maxUnavailable. The next update puts it back.", f.Object, what)
	case finding.BudgetsOverlap:
		return fmt.Sprintf("PodDisruptionBudget %s covers %s beside another, and Kubernetes evicts no pod that two budgets cover: not for an update, and not for a drain.", f.Other, List(f.Nodes)) +
			advice(f, "changes", "Narrow its selector, or run "+removeBudget+".")
	case finding.BudgetAllowsNone:
		return fmt.Sprintf("PodDisruptionBudget %s covers %s, and allows no eviction even with every pod Ready: not for an update, and not for a drain.", f.Other, List(f.Nodes)) +
			advice(f, "changes", "Let it allow one, or run "+removeBudget+".")
	case finding.OwnBudgetCanGo:
		return " To keep it in place of the network's own, set disruptionBudget to false."
	}
	return ""
}

func contradiction(f finding.Finding) string {
	who := cmp.Or(when(f.Other == "", "someone else"), fmt.Sprintf("field manager %q", f.Other))
	return fmt.Sprintf("%s: %s was set by %s, and the program has another value.", f.Object, List(f.Names), who)
}

func bothWaysOut(object drift.Ref) string {
	return "To keep theirs, put the same in the program, or " + cmp.Or(when(object.Kind == "Service", "leave the field out of it"), "name the field or its list in externallyManaged") +
		". To take it back, add " + naming.PatchForceAnnotation + `: "true" to annotations for one update.`
}

// ContradictedMeanwhile ends a rollout whose template someone has edited since the checks.
func ContradictedMeanwhile(n *plan.Node, manager string, fields []string) string {
	f := finding.Finding{Object: drift.Ref{Kind: "StatefulSet", Name: n.Set.Name}, Other: manager, Names: fields}
	return lines(contradiction(f)+" That happened during this update, which has not stopped "+n.Name+" for it.", bothWaysOut(f.Object))
}

// RemovedMeanwhile is ContradictedMeanwhile for fields that have gone.
func RemovedMeanwhile(n *plan.Node, fields []string) string {
	return fmt.Sprintf("Someone has removed %s from StatefulSet %s during this update, which has not stopped %s for it.\n"+
		"Run `pulumi up` again, which puts that back, or first remove it from the program too.", List(fields), n.Set.Name, n.Name)
}
