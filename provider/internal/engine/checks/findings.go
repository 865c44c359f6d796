package checks

import (
	"fmt"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// facts is a finding that has yet to get its severity and its kind.
type facts = finding.Finding

// detail is the severity of a finding that only adds to another.
const detail finding.Severity = ""

func one(severity finding.Severity, kind finding.Kind, f facts) finding.List {
	f.Severity, f.Kind = severity, kind
	return finding.List{f}
}

func refusal(kind finding.Kind, f facts) finding.List  { return one(finding.Refusal, kind, f) }
func warning(kind finding.Kind, f facts) finding.List  { return one(finding.Warning, kind, f) }
func forecast(kind finding.Kind, f facts) finding.List { return one(finding.Forecast, kind, f) }

// refusalUnless only warns in a preview, if a resource that the network depends on may yet remove the cause.
func (c *check) refusalUnless(mayChange bool, kind finding.Kind, f facts) finding.List {
	if f.Provisional = c.Preview && mayChange; f.Provisional {
		return warning(kind, f)
	}
	return refusal(kind, f)
}

// ifAny drops a finding whose lists are all empty, since it is about nothing.
func ifAny(severity finding.Severity, kind finding.Kind, f facts) finding.List {
	if len(f.Nodes)+len(f.Sets)+len(f.Claims)+len(f.Entries)+len(f.Names)+len(f.Items) == 0 {
		return nil
	}
	return one(severity, kind, f)
}

func detailIf(holds bool, kind finding.Kind) finding.List {
	if !holds {
		return nil
	}
	return one(detail, kind, facts{})
}

// merged makes one finding of those that differ only in their nodes and their StatefulSets.
func merged(all finding.List) (found finding.List) {
	at := map[string]int{}
	for _, f := range all {
		rest := f
		rest.Nodes, rest.Sets, rest.Cause = nil, nil, nil
		key := fmt.Sprint(rest, f.Cause)
		if i, seen := at[key]; seen {
			found[i].Nodes, found[i].Sets = append(found[i].Nodes, f.Nodes...), append(found[i].Sets, f.Sets...)
		} else {
			at[key], found = len(found), append(found, f)
		}
	}
	return found
}

func names(nodes []*plan.Node) (all []string) {
	for _, n := range nodes {
		all = append(all, n.Name)
	}
	return all
}

func where(nodes []*plan.Node, is func(*plan.Node) bool) []*plan.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *plan.Node) bool { return !is(n) })
}

func isDown(n *plan.Node) bool { return n.Health == plan.Down }
