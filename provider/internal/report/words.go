// Package report puts a plan into words: for a preview, a rollout under way, a failure and `status`. It is pure.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// QuotaAdvice is shared by the check before an update and the rollout.
const QuotaAdvice = "Raise the quota, or ask for less."

// namesShown bounds a list of names in a message.
const namesShown = 20

// Stranding says that a restart would leave a node with no host, and why.
func Stranding(outcome placement.Outcome) string { return stranding("Restarting it", outcome) }

func stranding(what string, outcome placement.Outcome) string {
	return strings.TrimRight(fmt.Sprintf("%s would leave %s with no host: %s.\n%s", what, outcome.Node, Cause(outcome.Cause), HostTable(outcome.Cause)), "\n")
}

// Rejected says that the API server refuses a node's new pod.
func Rejected(node string, cause error) string {
	return fmt.Sprintf("The API server would reject the new pod of %s: %v", node, cause)
}

// NoForecast says why placement is not checked.
func NoForecast(cause error) string {
	return fmt.Sprintf("Placement is not checked, because the hosts cannot be read: %v. "+
		"That takes the right to list and watch nodes, pods, namespaces, persistentvolumes and storageclasses in the whole cluster.", cause)
}

// ClaimAdvice says how to keep the disk of a claim that was deleted, or how else to go on.
func ClaimAdvice(fault *network.ClaimFault) string {
	restart := fmt.Sprintf("kubectl delete pod --namespace %s %s", fault.Namespace, fault.Node)
	switch {
	case !fault.InUse:
		return "Correct the name, or create the claim first: name it in the NodeNetwork's dependsOn."
	case fault.Volume == "":
		return lines("To save it, find the volume that had the claim with `kubectl get pv`, keep that for a new claim of the same name, and restart the node.",
			`  kubectl patch pv VOLUME --patch '{"spec":{"persistentVolumeReclaimPolicy":"Retain","claimRef":{"uid":null}}}'`, "  "+restart)
	}
	return lines("To save it, keep its volume for a new claim of that name, and restart the node. To give the disk up, run only the last command.",
		fmt.Sprintf(`  kubectl patch pv %s --patch '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'`, fault.Volume),
		fmt.Sprintf(`  kubectl patch pvc --namespace %s %s --patch '{"metadata":{"finalizers":null}}'`, fault.Namespace, fault.Claim),
		fmt.Sprintf(`  kubectl patch pv %s --patch '{"spec":{"claimRef":{"uid":null}}}'`, fault.Volume),
		"  "+restart)
}

// NoJournal says that a rollout goes on although its journal was not written.
func NoJournal(cause error) string {
	return fmt.Sprintf("The journal was not written, and no Ready node is restarted until it can be: %v. %s", cause, remedy(cause))
}

// ClaimsLeft says that claims outlive their nodes.
func ClaimsLeft(claims []string) string {
	return "These claims are left behind with their data, for a node of the same name or for `kubectl delete pvc`: " + List(claims) + "."
}

// List joins names, and counts those that do not fit a message.
func List(names []string) string {
	if len(names) <= namesShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown], ", "), len(names)-namesShown)
}

// Count puts a number before a noun that takes an s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func names(nodes []*plan.Node) []string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = n.Name
	}
	return all
}

func list(nodes []*plan.Node) string { return List(names(nodes)) }

func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func sentence(text string) string { return strings.TrimSuffix(strings.TrimSpace(text), ".") + "." }

func isDown(n *plan.Node) bool { return n.Health == plan.Down }

// readiness reads as a sentence with no full stop.
func readiness(p *plan.Plan) string { return readyOf(len(p.Nodes)-len(p.Where(isDown)), len(p.Nodes)) }

func readyOf(ready, all int) string {
	switch {
	case all == 1 && ready == 1:
		return "The node is Ready"
	case ready == all:
		return fmt.Sprintf("All %d nodes are Ready", all)
	case ready == 1:
		return fmt.Sprintf("1 of %d nodes is Ready", all)
	default:
		return fmt.Sprintf("%d of %s are Ready", ready, Count(all, "node"))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
