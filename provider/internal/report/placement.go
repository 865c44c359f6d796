package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
)

// ofPlacement words where the nodes will run, and which of them get no host.
func ofPlacement(f finding.Finding) string {
	const staysPending = "will stay Pending"
	switch f.Kind {
	case finding.HostsUnreadable:
		return NoForecast(f.Cause)
	case finding.PlacementUnknown:
		return fmt.Sprintf("Placement will be checked in the update, because %s of %s is not known yet.", f.Field, f.Set)
	case finding.Stranded:
		what := cmp.Or(when(f.Other != "", "With "+f.Other+", this update"), "This update")
		return lines(stranding(what, placement.Outcome{Node: f.Node, Cause: f.NoHost}), alsoFor(f.Nodes), when(f.Severity == finding.Refusal, strandingAdvice(f.NoHost, f.Other)))
	case finding.NeedsNewHost:
		return fmt.Sprintf("%s needs a new host: %s. It runs on until an autoscaler has added one.", f.Node, Cause(f.NoHost)) + when(len(f.Nodes) > 0, " So may "+List(f.Nodes)+".")
	case finding.AwaitsNewHost:
		return "These nodes start once an autoscaler has added a host: " + List(append([]string{f.Node}, f.Nodes...)) + "."
	case finding.NewlyFatal:
		return fmt.Sprintf("After this update, losing %s leaves fewer than a majority of the %s, which was not so before.", alternatives(f.Names), Count(f.Count, "node"))
	case finding.OtherOrderFits:
		return "\nIn another order every node would get a host. Remove rollout.order for this update, and the rollout finds it."
	case finding.StrandedTogether:
		fate := cmp.Or(when(f.Uncertain, "may be left with no host"), "would be left with no host")
		return "This update fits alone, and not together with that of " + List(f.Names) + ", in the same stack. " + hostless(f, fate, cmp.Or(
			when(f.Uncertain, "The check is repeated before each restart."), "Add a host, or ask for less in one of the networks."))
	case finding.StrandedByLeader:
		return "If " + strings.Join(f.Names, " or ") + " leads, and so goes last, the update may stop halfway. " + hostless(f, "would then not be restarted, for want of a host",
			"Add a host, or have the order that this preview gives in rollout.order.")
	case finding.Pending:
		return hostless(f, staysPending, "It starts once a host can take it.")
	case finding.PendingFailsAtOnce:
		return hostless(f, staysPending, "The update does not wait for a host, and fails within seconds. "+
			withProvision(f.NoHost, "Add a host, or set rollout.waitForNewNodes to false"))
	case finding.PendingTimesOut:
		return hostless(f, staysPending, "The update waits for new nodes, so it fails unless a host is added or rollout.waitForNewNodes is false.")
	case finding.PendingUntilDeparture:
		return hostless(f, "will be Pending until a node that leaves has gone", "")
	case finding.MayBeStranded:
		return hostless(f, "may be left with no host", "The check is repeated before each restart.")
	case finding.PendingUntilRestarts:
		return hostless(f, "gets a host only once other nodes have restarted",
			"While it is down it counts against maxUnavailable. To let the others restart, set rollout.ignoreUnhealthy to true.")
	case finding.NoSpareHost:
		return "spreadHostsRequired leaves no spare host: if one is lost, its node waits Pending until another is added."
	case finding.HostsShared:
		return sharedHosts(f) + " Add a host if none is free, and set rebalance to move them apart."
	case finding.HostsSharedForNow:
		return sharedHosts(f) + " rebalance moves them apart once a free host can take one and the budget has room."
	case finding.Landings:
		return "There is room for " + List(each(f.Items, func(i finding.Finding) string { return i.Node + " on " + i.Host })) + ". The scheduler may pick other hosts that fit."
	case finding.Moves:
		moves := each(f.Items, func(i finding.Finding) string { return i.Node + " from " + i.Have + " to " + i.Want })
		return fmt.Sprintf("rebalance will move %s: %s.", Count(len(moves), "node"), List(moves))
	case finding.ZonesUnreadable:
		return fmt.Sprintf("the hosts' zones cannot be read: %v. Allow the account to list and watch Nodes, PersistentVolumes, Namespaces, StorageClasses and pods in the whole cluster, or unset rollout.byZone.", f.Cause)
	case finding.HostWithoutZone:
		return fmt.Sprintf("host %s has no label %s. Nodes on such hosts stop one at a time.", f.Host, corev1.LabelTopologyZone)
	}
	return ""
}

func hostless(f finding.Finding, fate, advice string) string {
	return lines(fmt.Sprintf("%s %s: %s.", f.Node, fate, Cause(f.NoHost)), HostTable(f.NoHost), alsoFor(f.Nodes), advice)
}

func alsoFor(nodes []string) string {
	return when(len(nodes) > 0, "The same goes for "+List(nodes)+".")
}

func sharedHosts(f finding.Finding) string {
	hosts := each(f.Items, func(i finding.Finding) string { return strings.Join(i.Nodes, " and ") + " on " + i.Host })
	return fmt.Sprintf("Nodes %sshare a host although a spread input is set: %s.", when(f.Uncertain, "are likely to "), List(hosts))
}

// strandingAdvice names the ways out that follow from what rules the hosts out. input is the spread input among those, if one is.
func strandingAdvice(cause placement.Cause, input string) string {
	ways := []string{"Add a host that can take it"}
	if input != "" {
		ways = append(ways, "use "+strings.TrimSuffix(input, "Required")+" instead of "+input)
	}
	if cause.Eligible == placement.NoneBySelectors {
		ways = append(ways, "correct the node selector, the affinity or the tolerations that it has or that admission gives it")
	}
	for _, obstacle := range cause.Obstacles {
		way := waysOut[obstacle.Kind]
		if isInput := input != "" && slices.Contains([]placement.ObstacleKind{placement.HostEach, placement.Skew, placement.LacksSpreadLabel}, obstacle.Kind); way != "" && !isInput && !slices.Contains(ways, way) {
			ways = append(ways, way)
		}
	}
	if len(ways) > 1 {
		ways[len(ways)-1] = "or " + ways[len(ways)-1]
	}
	return withProvision(cause, strings.Join(ways, ", "))
}

// withProvision adds placementCheck provision to some ways out, unless no new host would do. It leads where the hosts have an autoscaler's marks.
func withProvision(cause placement.Cause, ways string) string {
	switch {
	case cause.TiedToHost:
		return ways + "."
	case cause.MayBeProvisioned():
		return fmt.Sprintf(`Set placementCheck to "provision", and a host is added first: an autoscaler has marked the hosts with %s. Or %s.`, cause.Autoscaler, strings.ToLower(ways[:1])+ways[1:])
	}
	return ways + `. If an autoscaler adds your hosts, set placementCheck to "provision".`
}

// alternatives joins a few names with "or".
func alternatives(names []string) string {
	if len(names) > fewNames {
		return fmt.Sprintf("%s or any of %d more", strings.Join(names[:fewNames-2], ", "), len(names)-fewNames+2)
	}
	return strings.Replace(few(names), " and ", " or ", 1)
}

var waysOut = map[placement.ObstacleKind]string{
	placement.HostEach:         "relax the required anti-affinity",
	placement.Avoids:           "relax the required anti-affinity",
	placement.Repelled:         "move the pods that repel it",
	placement.PortTaken:        "give it another host port",
	placement.LacksResource:    "ask for less",
	placement.LacksVolume:      "create a volume",
	placement.Joins:            "relax the required pod affinity",
	placement.Skew:             "relax the spread constraint",
	placement.LacksSpreadLabel: "label the hosts",
}
