package checks

import (
	"context"
	"maps"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// checkPlacement forecasts the whole update, and refuses one that would strand a running node.
func (c *check) checkPlacement(ctx context.Context) (found finding.List, err error) {
	spreads := c.anyInstance(func(i Instance) bool { return i.Spreads })
	// Whoever drains a host may not know each network's settings, and so gets at least a warning.
	drains := c.plan.Command != nil && len(c.plan.Command.Hosts) > 0
	checking := (c.Spec.PlacementCheck != policy.NoCheck || drains) && (spreads || c.restartsAny() || c.othersRestart() || slices.ContainsFunc(c.plan.Nodes, c.mayBePinned))
	rebalancing := c.plan.MayMove()
	if !checking && !rebalancing {
		return found, nil
	}
	hosts, err := c.readHosts(ctx)
	if apierrors.IsForbidden(err) {
		return warning(finding.HostsUnreadable, facts{Cause: err}), nil
	} else if err != nil {
		return found, err
	}
	var moves []placement.Move
	if rebalancing {
		moves = c.plan.Moves(hosts)
		c.MovesPods = len(moves) > 0
		c.moving = c.plan.Where(func(n *plan.Node) bool {
			return slices.ContainsFunc(moves, func(move placement.Move) bool { return move.Node == n.Name })
		})
		found = Moves(moves)
	}
	if !checking {
		return found, nil
	}
	if unknown := c.unknownThatDecides(); unknown != nil {
		return append(found, unknown...), nil
	}
	// Nodes leave before any Ready one restarts, and after the new ones have started.
	live, nodes := c.withResizes(c.plan.Afterwards()), c.plan.Wanted()
	if !c.Spec.Guarded() && !c.Kept {
		live = live.Without(c.plan.Others.Abandoned)
	}
	outcomes := c.plan.Forecast(hosts, live, nodes)
	if slices.ContainsFunc(outcomes, plan.Strands) && c.findOrder(hosts, live, nodes) {
		nodes = c.plan.Wanted()
		outcomes = c.plan.Forecast(hosts, live, nodes)
	}
	otherOrder := slices.ContainsFunc(outcomes, plan.Strands) && c.fitsInAnotherOrder(hosts, live, nodes)
	if c.forecast = true; !otherOrder {
		c.findPins(hosts, outcomes)
	}
	meanwhile := outcomes
	if len(live.Pods) < len(c.Live.Pods) {
		meanwhile = c.plan.Forecast(hosts, c.Live, nodes)
	}
	bad, troubled := c.judge(outcomes, meanwhile)
	if len(bad) > 0 && bad[0].Kind == finding.Stranded {
		bad[0].Other, bad[0].Details = c.culprit(hosts, live, nodes, slices.IndexFunc(outcomes, func(outcome placement.Outcome) bool { return outcome.Node == bad[0].Node })), detailIf(otherOrder, finding.OtherOrderFits)
	}
	if found = append(found, bad...); !slices.ContainsFunc(outcomes, plan.Strands) {
		found = slices.Concat(found, c.checkLeaders(hosts, live, nodes, outcomes), c.checkPeers(hosts, live, nodes))
	}
	if !troubled && c.anyInstance(func(i Instance) bool { return i.HostsRequired }) && !placement.HasSpareHost(hosts.Around(live), nodes) {
		found = append(found, warning(finding.NoSpareHost, facts{})...)
	}
	// Where the nodes land is not known while some hosts are yet to be added.
	if slices.ContainsFunc(bad, func(f finding.Finding) bool { return f.Severity == finding.Forecast }) {
		return found, nil
	}
	if len(moves) == 0 && c.anyInstance(func(i Instance) bool { return i.SpreadsHosts }) {
		found = append(found, c.findSharedHosts(outcomes)...)
	}
	if spreads {
		found = append(found, c.findLandings(outcomes)...)
	}
	return found, nil
}

// judge has one finding for each kind of bad outcome. meanwhile is the forecast with the nodes that leave still there.
func (c *check) judge(outcomes, meanwhile []placement.Outcome) (found finding.List, troubled bool) {
	var stranded, pending, delayed, atRisk, heldUp, needing, awaiting []placement.Outcome
	for i, outcome := range outcomes {
		switch {
		case plan.Strands(outcome) && c.plan.Provisions(outcome.Cause) && c.pacesStops():
			needing = append(needing, outcome)
		case outcome.Verdict == placement.Stranded && !outcome.Displaced && c.plan.Provisions(outcome.Cause):
			awaiting = append(awaiting, outcome)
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
	if found = warnOf(finding.Stranded, stranded); found != nil && c.refusesStranding() {
		found[0].Severity = finding.Refusal
	}
	for _, outcome := range slices.Concat(pending, delayed) {
		c.hostless = append(c.hostless, outcome.Node)
	}
	return slices.Concat(
		found, warnOf(c.kindOfPending(pending), pending), warnOf(finding.PendingUntilDeparture, delayed),
		warnOf(finding.MayBeStranded, atRisk), warnOf(finding.PendingUntilRestarts, heldUp),
		foretell(finding.NeedsNewHost, needing), foretell(finding.AwaitsNewHost, awaiting),
	), len(stranded)+len(pending)+len(atRisk) > 0 || c.Spec.PlacementCheck == policy.Provision
}

// foretell is warnOf for what is meant to happen.
func foretell(kind finding.Kind, outcomes []placement.Outcome) finding.List {
	found := warnOf(kind, outcomes)
	if found != nil {
		found[0].Severity = finding.Forecast
	}
	return found
}

func (c *check) kindOfPending(pending []placement.Outcome) finding.Kind {
	isNew := func(outcome placement.Outcome) bool { return c.Live.Pods[outcome.Node] == nil }
	switch {
	case !c.Spec.Guarded() || !c.Spec.WaitForNewNodes || !slices.ContainsFunc(pending, isNew):
		return finding.Pending
	case c.Spec.PlacementCheck.Binds():
		return finding.PendingFailsAtOnce
	}
	return finding.PendingTimesOut
}

// warnOf explains the first outcome, and names the nodes of the others.
func warnOf(kind finding.Kind, outcomes []placement.Outcome) finding.List {
	if len(outcomes) == 0 {
		return nil
	}
	f := facts{Node: outcomes[0].Node, NoHost: outcomes[0].Cause}
	for _, outcome := range outcomes[1:] {
		f.Nodes = append(f.Nodes, outcome.Node)
	}
	return warning(kind, f)
}

func (c *check) refusesStranding() bool {
	return c.Spec.PlacementCheck.Binds() && c.pacesStops()
}

// pacesStops is false where Kubernetes does the restarting.
func (c *check) pacesStops() bool { return c.Spec.Guarded() || c.plan.Command != nil }

// findSharedHosts finds the nodes that share a host when the update is over.
func (c *check) findSharedHosts(outcomes []placement.Outcome) finding.List {
	tenants := map[string][]string{}
	for i, outcome := range outcomes {
		if outcome.Verdict == placement.Placed && outcome.Host != "" {
			tenants[outcome.Host] = append(tenants[outcome.Host], c.plan.Nodes[i].Name)
		}
	}
	f := facts{Uncertain: slices.ContainsFunc(c.plan.Nodes, changes)}
	for _, host := range slices.Sorted(maps.Keys(tenants)) {
		if nodes := tenants[host]; len(nodes) > 1 {
			f.Items = append(f.Items, facts{Host: host, Nodes: slices.Sorted(slices.Values(nodes))})
		}
	}
	if c.Spec.Rebalance {
		return ifAny(finding.Warning, finding.HostsSharedForNow, f)
	}
	return ifAny(finding.Warning, finding.HostsShared, f)
}

// findLandings finds where the nodes that start or change hosts are expected to land.
func (c *check) findLandings(outcomes []placement.Outcome) finding.List {
	var landings finding.List
	for i, outcome := range outcomes {
		if changes(c.plan.Nodes[i]) && outcome.Verdict == placement.Placed && outcome.Host != c.plan.Nodes[i].Host() {
			landings = append(landings, facts{Node: outcome.Node, Host: outcome.Host})
		}
	}
	return ifAny(finding.Forecast, finding.Landings, facts{Items: landings})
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

// unknownThatDecides finds the first path that the preview does not know and the scheduler may read.
func (c *check) unknownThatDecides() finding.List {
	for _, set := range c.Sets {
		for _, path := range c.Instances[set.Name].Unknown {
			if !beyondScheduling.MatchString(path) {
				return forecast(finding.PlacementUnknown, facts{Set: set.Name, Field: path})
			}
		}
	}
	return nil
}
