package checks

import (
	"context"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// CheckCommand runs the checks of an update that bear on a command. Spec is the network's as it stands, and the edit has nothing else.
// It also returns the nodes that the command is for.
func CheckCommand(ctx context.Context, update Update, command network.Command) (Report, *network.Targets, error) {
	c := &check{Update: update}
	if found := c.findHalfwayUpdate(command); found != nil {
		return Report{Findings: found}, nil, nil
	}
	if err := c.planCommand(ctx, command); err != nil {
		return Report{}, nil, err
	}
	if err := c.runAll(ctx, []namedCheck{
		{finding.CheckZones, c.orderByZone},
		{finding.CheckNewPods, c.tryPods},
		{finding.CheckPodQuotas, c.checkQuotas},
		{finding.CheckClaimsInUse, c.checkClaimsInUse},
		{finding.CheckPlacement, c.checkPlacement},
		{finding.CheckSteps, c.checkSteps},
		{finding.CheckBudgets, c.checkBudgets},
	}); err != nil {
		return Report{}, nil, err
	}
	p := c.plan
	c.Findings = slices.Concat(nodesDown(p), c.forecastCommand(), c.Findings, c.forecastClients())
	c.Findings = append(c.Findings, c.offerDisks()...)
	return c.Report, p.Command, nil
}

// findHalfwayUpdate refuses a network that a run has left in the middle of what only an update can finish.
func (c *check) findHalfwayUpdate(command network.Command) finding.List {
	journal := c.Live.Journal
	halfway := c.Live.Recreating != "" || journal.Reverting != "" && (!c.Live.IsRendered() || !command.Outdated) ||
		slices.ContainsFunc(journal.Stops, func(stop network.Stop) bool { return stop.Leaves || stop.Wipes })
	if !halfway {
		return nil
	}
	return refusal(finding.UpdateIsHalfway, facts{Network: c.Live.Name, Uncertain: c.Live.IsRendered()})
}

func (c *check) planCommand(ctx context.Context, command network.Command) (err error) {
	if c.Live.NeedsRevisions() {
		if c.Revisions, err = c.Cluster.Revisions(ctx, c.Live.Namespace, c.Live.Name); err != nil {
			return err
		}
		c.Live.Revisions = c.Revisions
	}
	services, err := c.Cluster.NetworkServices(ctx, c.Live.Namespace, c.Live.Name)
	if err != nil {
		return err
	}
	if len(command.Hosts) > 0 {
		hosts, err := c.readHosts(ctx)
		if err != nil {
			return err
		}
		c.hosts = new(hosts.Cordoned(command.Hosts))
	}
	now := c.Clock.Now()
	c.Clients = c.Live.ClientsAmong(services)
	c.plan = plan.Make(plan.Input{
		Spec: c.Spec, Edit: c.Live.Journal.Reverting, Clients: c.Clients, Command: command.TargetsIn(c.Live, c.Spec, now), Live: c.Live.Journaled(), Now: now,
	}, nil)
	for _, n := range c.plan.Nodes {
		if !n.HasOtherTemplate() {
			n.Former = &n.Set.Spec.Template.Spec
		}
	}
	return nil
}

func (c *check) forecastCommand() finding.List {
	p := c.plan
	// Someone is waiting at a terminal, so a node that is down for reasons of its own is not waited for, and nor is one on a failed template.
	down := where(p.Holders(), func(n *plan.Node) bool {
		onItsWayBack := n.Taken() && p.Command.Frozen[n.Set.Name] != network.HasFailed
		return !onItsWayBack && n.Pod != nil && n.Trouble.Sign != plan.ShuttingDown
	})
	severity := finding.Refusal
	if p.Command.Outdated && len(p.Queue) > 0 {
		severity = finding.Forecast
	}
	var settings finding.List
	if !c.Live.Journal.HasPolicy() && !c.Live.IsRendered() {
		settings = warning(finding.NoSettings, facts{})
	}
	return slices.Concat(
		settings, barred(p, severity),
		ifAny(finding.Refusal, finding.BudgetUsedUp, facts{Nodes: names(down), Count: p.Spec.MaxUnavailable}),
		ifAny(finding.Note, finding.RestartResumes, facts{Nodes: p.Command.Done}),
		pulls(p), Restarts(p, false),
		ifAny(finding.Forecast, finding.BackAsTheyWere, facts{Nodes: names(p.AsTheyWere())}),
		ifAny(finding.Warning, finding.GetNewTemplate, facts{Nodes: names(where(p.Queue, func(n *plan.Node) bool { return n.Requested && n.HasOtherTemplate() }))}),
		ifAny(finding.Warning, finding.HostPathsStay, facts{Nodes: names(where(p.Queue, func(n *plan.Node) bool { return len(p.Command.Hosts) > 0 && n.HostPath() != "" }))}),
		Trials(p),
	)
}

func barred(p *plan.Plan, severity finding.Severity) (found finding.List) {
	for _, n := range p.Barred() {
		found = append(found, one(severity, finding.NodesBarred, facts{Nodes: []string{n.Name}, Count: int(p.Command.Frozen[n.Set.Name]), Uncertain: p.Command.Rendered})...)
	}
	return merged(found)
}
