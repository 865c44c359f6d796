package checks

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkPlacement forecasts the whole update, and refuses one that would strand a running node.
func (c *check) checkPlacement(ctx context.Context) error {
	spreads := c.anyInstance(func(i Instance) bool { return i.Spreads })
	checking := c.Spec.PlacementCheck != network.NoCheck && (spreads || c.restartsAny() || slices.ContainsFunc(c.plan.Nodes, c.mayBePinned))
	rebalancing := c.plan.MayMove()
	if !checking && !rebalancing {
		return nil
	}
	hosts, err := c.readHosts(ctx)
	if apierrors.IsForbidden(err) {
		c.Warnings = append(c.Warnings, report.NoForecast(err))
		return nil
	} else if err != nil {
		return err
	}
	var moves []placement.Move
	if rebalancing {
		moves = c.plan.Moves(hosts)
		c.MovesPods = len(moves) > 0
		c.moving = c.plan.Where(func(n *plan.Node) bool {
			return slices.ContainsFunc(moves, func(move placement.Move) bool { return move.Node == n.Name })
		})
		add(&c.Plan, report.Moves(moves))
	}
	if !checking {
		return nil
	}
	if path := c.unknownThatDecides(); path != "" {
		c.Plan = append(c.Plan, fmt.Sprintf("Placement will be checked in the update, because %s is not known yet.", path))
		return nil
	}
	// Nodes leave before any Ready one restarts, and after the new ones have started.
	live, nodes := c.withResizes(c.plan.Afterwards()), c.plan.Wanted()
	if !c.Spec.Guarded() && !c.Kept {
		live = live.Without(c.plan.Others.Abandoned)
	}
	outcomes := c.plan.Forecast(hosts, live, nodes)
	c.findPins(hosts, outcomes)
	meanwhile := outcomes
	if len(live.Pods) < len(c.Live.Pods) {
		meanwhile = c.plan.Forecast(hosts, c.Live, nodes)
	}
	if troubled := c.judge(outcomes, meanwhile); !troubled && c.anyInstance(func(i Instance) bool { return i.HostsRequired }) && !placement.HasSpareHost(hosts.Around(live), nodes) {
		c.Warnings = append(c.Warnings, "spreadHostsRequired leaves no spare host: if one is lost, its node waits Pending until another is added.")
	}
	if len(moves) == 0 && c.anyInstance(func(i Instance) bool { return i.SpreadsHosts }) {
		c.warnOfSharedHosts(outcomes)
	}
	if spreads {
		c.describeLandings(outcomes)
	}
	return nil
}

// judge words each kind of bad outcome once. meanwhile is the forecast with the nodes that leave still there.
func (c *check) judge(outcomes, meanwhile []placement.Outcome) (troubled bool) {
	var stranded, pending, delayed, atRisk, heldUp []placement.Outcome
	for i, outcome := range outcomes {
		switch {
		case plan.Strands(outcome):
			stranded = append(stranded, outcome)
		case outcome.Verdict == placement.Stranded:
			pending = append(pending, outcome)
		case meanwhile[i].Verdict == placement.Stranded && !meanwhile[i].Displaced:
			delayed = append(delayed, meanwhile[i])
		case outcome.Verdict == placement.AtRisk:
			atRisk = append(atRisk, outcome)
		case outcome.HeldUp && !c.Spec.IgnoreUnhealthy:
			heldUp = append(heldUp, outcome)
		}
	}
	if len(stranded) > 0 {
		text := report.Stranding(c.culprit(stranded[0].Node), stranded[0]) + alsoFor(stranded)
		if c.Spec.PlacementCheck == network.Refuse && c.Spec.Guarded() {
			c.Refusals = append(c.Refusals, text+"\n"+report.StrandingAdvice)
		} else {
			c.Warnings = append(c.Warnings, text)
		}
	}
	c.warn(pending, "will stay Pending", c.pendingAdvice(pending))
	c.warn(delayed, "will be Pending until a node that leaves has gone", "")
	c.warn(atRisk, "may be left with no host", "The check is repeated before each restart.")
	c.warn(heldUp, "gets a host only once other nodes have restarted",
		"While it is down it counts against maxUnavailable. To let the others restart, set rollout.ignoreUnhealthy to true.")
	return len(stranded)+len(pending)+len(atRisk) > 0
}

func (c *check) pendingAdvice(pending []placement.Outcome) string {
	isNew := func(outcome placement.Outcome) bool { return c.Live.Pods[outcome.Node] == nil }
	if c.Spec.Guarded() && c.Spec.WaitForNewNodes && slices.ContainsFunc(pending, isNew) {
		if c.Spec.PlacementCheck == network.Refuse {
			return `placementCheck is "refuse", so the update fails within seconds. If an autoscaler will add a host, set it to "warn". ` +
				"Otherwise add one, or set rollout.waitForNewNodes to false."
		}
		return "The update waits for new nodes, so it fails unless a host is added or rollout.waitForNewNodes is false."
	}
	return "It starts once a host can take it."
}

func (c *check) warn(outcomes []placement.Outcome, fate, advice string) {
	if len(outcomes) > 0 {
		text := strings.TrimRight(fmt.Sprintf("%s %s: %s.\n%s", outcomes[0].Node, fate, outcomes[0].Cause, outcomes[0].Hosts), "\n")
		c.Warnings = append(c.Warnings, strings.TrimSpace(text+alsoFor(outcomes)+"\n"+advice))
	}
}

func alsoFor(outcomes []placement.Outcome) string {
	var names []string
	for _, outcome := range outcomes[1:] {
		names = append(names, outcome.Node)
	}
	if len(names) == 0 {
		return ""
	}
	return "\nThe same goes for " + report.List(names) + "."
}

// culprit names the input most likely to have stranded a node.
func (c *check) culprit(node string) string {
	for _, n := range c.plan.Nodes {
		if n.Name != node {
			continue
		}
		switch instance := c.Instances[n.Set.Name]; {
		case instance.HostsRequired:
			return "With spreadHostsRequired, this update"
		case instance.ZonesRequired:
			return "With spreadZonesRequired, this update"
		}
	}
	return "This update"
}

// warnOfSharedHosts names the nodes that share a host when the update is over.
func (c *check) warnOfSharedHosts(outcomes []placement.Outcome) {
	tenants := map[string][]string{}
	for i, outcome := range outcomes {
		if outcome.Verdict == placement.Placed && outcome.Host != "" {
			tenants[outcome.Host] = append(tenants[outcome.Host], c.plan.Nodes[i].Name)
		}
	}
	var shared []string
	for _, host := range slices.Sorted(maps.Keys(tenants)) {
		if nodes := tenants[host]; len(nodes) > 1 {
			shared = append(shared, fmt.Sprintf("%s on %s", strings.Join(slices.Sorted(slices.Values(nodes)), " and "), host))
		}
	}
	if len(shared) == 0 {
		return
	}
	verb, advice := "share", "Add a host if none is free, and set rebalance to move them apart."
	if slices.ContainsFunc(c.plan.Nodes, changes) {
		verb = "are likely to share"
	}
	if c.Spec.Rebalance {
		advice = "rebalance moves them apart once a free host can take one and the budget has room."
	}
	c.Warnings = append(c.Warnings, fmt.Sprintf("Nodes %s a host although a spread input is set: %s. %s", verb, report.List(shared), advice))
}

// describeLandings says where the nodes that start or change hosts are expected to land.
func (c *check) describeLandings(outcomes []placement.Outcome) {
	var landings []string
	for i, outcome := range outcomes {
		if changes(c.plan.Nodes[i]) && outcome.Verdict == placement.Placed && outcome.Host != c.plan.Nodes[i].Host() {
			landings = append(landings, outcome.Node+" on "+outcome.Host)
		}
	}
	if len(landings) > 0 {
		c.Plan = append(c.Plan, "There is room for "+report.List(landings)+". The scheduler may pick other hosts that fit.")
	}
}

func (c *check) restartsAny() bool {
	return slices.ContainsFunc(c.plan.Nodes, func(n *plan.Node) bool { return changes(n) && n.Present() })
}

func (c *check) anyInstance(is func(Instance) bool) bool {
	return slices.ContainsFunc(c.Sets, func(set *appsv1.StatefulSet) bool { return is(c.Instances[set.Name]) })
}

// beyondScheduling matches the paths in a StatefulSet that are often unknown in a preview, and that the scheduler never reads.
var beyondScheduling = regexp.MustCompile(`^metadata\b|^spec\.template\.metadata\.annotations|` +
	`\b(image|imagePullSecrets|env|envFrom|command|args|serviceAccountName|configMap|secret|projected|dataSource)\b`)

// unknownThatDecides returns a path that the preview does not know and the scheduler may read, or nothing.
func (c *check) unknownThatDecides() string {
	for _, set := range c.Sets {
		for _, path := range c.Instances[set.Name].Unknown {
			if !beyondScheduling.MatchString(path) {
				return path + " of " + set.Name
			}
		}
	}
	return ""
}
