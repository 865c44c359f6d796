package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// ofSources words why a dataSource could not fill a new claim.
func ofSources(f finding.Finding) string {
	start := fmt.Sprintf("the new claim %s is to start from %s, which ", f.Claim, f.Object)
	switch f.Kind {
	case finding.SourceMissing:
		return start + "does not exist." + advice(f, "creates", "Correct dataSource, or create that first: name it in the NodeNetwork's dependsOn.")
	case finding.SourceNotReady:
		text := start + "is not ready" + when(f.Have != "", ": "+strings.TrimSuffix(f.Have, ".")) + "."
		if f.Severity == finding.Warning && !f.Provisional {
			return text + " Its node is Pending until then, for up to rollout.timeoutSeconds."
		}
		return text + advice(f, "changes", "Wait until it is, or name another.")
	case finding.SourceTooLarge:
		return fmt.Sprintf("%shas %s, and the claim has only %s.\nSet size to %[2]s or more.", start, f.Have, f.Want)
	case finding.SourceHasOtherMode:
		return start + "has another volumeMode.\nGive storage the same."
	case finding.SourceElsewhere:
		return start + "is within reach of " + cmp.Or(List(f.Names), "no host") + " only. A copy is made beside its source, and the node " +
			cmp.Or(when(f.Uncertain, "may be placed elsewhere, and then stay Pending"), "cannot run there") + ".\nGive the instance a nodeSelector for that zone or host, or start from a snapshot."
	case finding.SourceUnknown:
		return start + "is of a kind that cannot be checked. If it cannot fill the claim, the node stays Pending."
	}
	return ""
}

// ofExpansions words the claims that have not got the size that they ask for.
func ofExpansions(f finding.Finding) string {
	sizes := List(each(f.Items, func(i finding.Finding) string {
		return fmt.Sprintf("%s has %s of %s", i.Claim, i.Have, i.Want) + when(i.Other != "", " ("+oneLine(i.Other)+")")
	}))
	switch f.Kind {
	case finding.ExpansionFailed:
		return "The storage driver could not grow these claims: " + sizes + ". Mend what it names, ask for a smaller size that is still above what they have, or replace them. " + ReplaceClaimsHint(f.Entries)
	case finding.ExpansionAwaitsMount:
		return fmt.Sprintf("These claims' volumes have grown, and their file systems have not: %s. If that lasts, the driver needs a new pod for it: "+
			"run `kubectl rollout restart statefulset --namespace %s %s`, and then `pulumi up`, which restarts the nodes in turn.", sizes, f.Namespace,
			strings.Join(slices.Compact(each(f.Items, func(i finding.Finding) string { return network.SetOf(i.Node) })), " "))
	case finding.ExpansionUnderWay:
		return "These claims have yet to get the size that they ask for: " + List(f.Claims) + "."
	}
	return ""
}
