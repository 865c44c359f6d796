package checks

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file reads from a plan what the update will do. The `status` command and the end of a rollout tell some of it too.

func (c *check) forecastPlan() finding.List {
	p := c.plan
	uncertain := slices.ContainsFunc(c.Sets, func(set *appsv1.StatefulSet) bool { return network.Digest(set) == "" && c.Live.Sets[set.Name] != nil })
	return slices.Concat(
		ifAny(finding.Forecast, finding.Recreations, facts{Sets: c.Recreated}),
		starts(p, p.Where(c.isAdded)),
		Departures(p),
		pulls(p),
		ifAny(finding.Forecast, finding.Resizes, facts{Nodes: names(where(p.Queue, func(n *plan.Node) bool { return n.InPlace }))}),
		Restarts(p, uncertain),
		Trials(p),
		Replacements(p, c.claimsUnknown),
	)
}

func nodesDown(p *plan.Plan) finding.List {
	down := p.Where(isDown)
	if len(down) == 0 {
		return nil
	}
	return warning(finding.NodesDown, facts{Node: down[0].Name, Symptom: down[0].Trouble.Symptom, Nodes: names(down[1:]), Count: len(p.Nodes)})
}

func starts(p *plan.Plan, starting []*plan.Node) finding.List {
	var empty, returning []string
	var copied finding.List
	for _, n := range starting {
		claims := n.SubmittedClaims()
		exists := func(claim *corev1.PersistentVolumeClaim) bool {
			old := p.Live.Claims[claim.Name]
			return old != nil && !slices.Contains(n.ClaimsToReplace, old)
		}
		if slices.ContainsFunc(claims, exists) {
			returning = append(returning, n.Name)
			continue
		}
		for _, claim := range claims {
			if source := claim.Spec.DataSource; source != nil && source.Name != "" {
				copied = append(copied, one(detail, finding.StartFromSource, facts{Nodes: []string{n.Name}, Object: drift.Ref{Kind: source.Kind, Name: source.Name}})...)
			}
		}
		if slices.ContainsFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Spec.DataSource == nil }) {
			empty = append(empty, n.Name)
		}
	}
	details := slices.Concat(ifAny(detail, finding.StartEmpty, facts{Nodes: empty}), merged(copied), ifAny(detail, finding.StartOnOldClaims, facts{Nodes: returning}))
	return ifAny(finding.Forecast, finding.Starts, facts{Nodes: names(starting), Details: details})
}

// Departures finds the nodes that will leave, in order.
func Departures(p *plan.Plan) finding.List {
	waits := p.Spec.WaitForNewNodes && slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool { return n.New() && isDown(n) })
	return ifAny(finding.Forecast, finding.Departures, facts{Nodes: names(p.Departures), Count: p.Spec.MaxUnavailable, Details: detailIf(waits, finding.NewNodesFirst)})
}

// pulls leaves out an image that a preview does not know.
func pulls(p *plan.Plan) finding.List {
	var images []string
	for _, n := range p.Where(p.NeedsPull) {
		for _, container := range n.NewImages() {
			if container.Image != "" && !slices.Contains(images, container.Image) {
				images = append(images, container.Image)
			}
		}
	}
	return ifAny(finding.Forecast, finding.Pulls, facts{Names: images})
}

// Restarts finds the nodes that will restart, in order. uncertain is for a template that is not known yet.
func Restarts(p *plan.Plan, uncertain bool) finding.List {
	queue := where(p.Queue, func(n *plan.Node) bool { return !n.InPlace && n.Pod != nil })
	details := append(ifAny(detail, finding.DownNodesFirst, facts{Nodes: names(where(queue, isDown))}), detailIf(p.Spec.ByZone, finding.OneZoneAtATime)...)
	return ifAny(finding.Forecast, finding.Restarts, facts{Nodes: names(queue), Count: p.Spec.MaxUnavailable, Uncertain: uncertain, Details: details})
}

// Replacements finds the claims that the update gives up. unknown says whether a preview has yet to learn a value of a StatefulSet's storage.
func Replacements(p *plan.Plan, unknown func(set string) bool) finding.List {
	var bound finding.List
	var unbound []string
	for _, n := range p.Queue {
		for _, claim := range n.ClaimsToReplace {
			item := facts{Claim: claim.Name, Node: n.Name, PersistentVolume: claim.Spec.VolumeName, Uncertain: unknown(n.Set.Name)}
			if source := successorOf(claim, n).Spec.DataSource; source != nil {
				item.Other = source.Kind + " " + source.Name
			}
			if claim.Spec.VolumeName == "" {
				unbound = append(unbound, claim.Name)
			} else {
				bound = append(bound, item)
			}
		}
	}
	return append(ifAny(finding.Forecast, finding.Replacements, facts{Items: bound}), ifAny(finding.Forecast, finding.UnboundReplacements, facts{Claims: unbound})...)
}

// successorOf returns the claim that takes the place of one that is replaced.
func successorOf(claim *corev1.PersistentVolumeClaim, n *plan.Node) *corev1.PersistentVolumeClaim {
	next := n.SubmittedClaims()
	return next[slices.IndexFunc(next, func(made *corev1.PersistentVolumeClaim) bool { return made.Name == claim.Name })]
}

func growths(p *plan.Plan) finding.List {
	var growing, lowered finding.List
	for _, growth := range p.Growths {
		if item := (facts{Claim: growth.Claim.Name, Want: growth.Size.String()}); growth.Lowers() {
			lowered = append(lowered, item)
		} else {
			growing = append(growing, item)
		}
	}
	return append(ifAny(finding.Forecast, finding.Growths, facts{Items: growing}), ifAny(finding.Forecast, finding.Lowerings, facts{Items: lowered})...)
}

// Moves finds what rebalance will do.
func Moves(moves []placement.Move) finding.List {
	var items finding.List
	for _, move := range moves {
		items = append(items, facts{Node: move.Node, Have: move.From, Want: move.To})
	}
	return ifAny(finding.Forecast, finding.Moves, facts{Items: items})
}

// Steps finds the lifecycle steps that will run.
func Steps(p *plan.Plan, steps map[lifecycle.Kind][]*plan.Node) (found finding.List) {
	for _, kind := range lifecycle.Kinds {
		found = append(found, ifAny(finding.Forecast, finding.StepRuns, facts{Step: string(kind), Nodes: names(steps[kind])})...)
	}
	var gone []string
	for _, pending := range p.PendingAfterRemoves {
		gone = append(gone, pending.Name)
	}
	return append(found, ifAny(finding.Forecast, finding.PendingAfterRemove, facts{Nodes: gone})...)
}

// HeldUp finds the nodes that are down, and that the update has to wait for.
func HeldUp(p *plan.Plan) finding.List {
	holders, kind := p.Holders(), finding.RestartsHeldUp
	if len(p.Departures) > 0 {
		kind = finding.DeparturesHeldUp
	}
	why, failed := finding.NewNodesNotIgnored, NotBack(holders)
	switch {
	case !p.Spec.IgnoreUnhealthy && len(failed) > 0:
		why = finding.DownSinceLastEdit
	case !p.Spec.IgnoreUnhealthy:
		why = finding.UnhealthyNotIgnored
	case slices.ContainsFunc(holders, func(n *plan.Node) bool { return n.Lost() }):
		why = finding.LostNodesNotIgnored
	}
	return ifAny(finding.Warning, kind, facts{Nodes: names(holders), Details: one(detail, why, facts{Nodes: failed})})
}

// NotBack names the nodes that an update has restarted, and that have a host but are down.
func NotBack(nodes []*plan.Node) []string {
	return names(where(nodes, func(n *plan.Node) bool {
		return n.Taken() && isDown(n) && !n.Outdated() && !n.Leaving() && n.Host() != ""
	}))
}

// Withheld finds what an update leaves undone, and why.
func Withheld(p *plan.Plan) finding.List {
	if p.Command != nil {
		return barred(p, finding.Forecast)
	}
	restarts, departures := p.Withheld()
	if len(restarts)+len(departures) == 0 {
		return nil
	}
	f := facts{Details: slices.Concat(
		ifAny(detail, finding.StillToLeave, facts{Nodes: names(departures)}),
		ifAny(detail, finding.StillToRestart, facts{Nodes: names(restarts)}),
		ifAny(detail, finding.BehindMissingVolume, facts{Nodes: names(where(p.BehindMissingVolume(), func(n *plan.Node) bool { return n.Held() && !n.Leaving() }))}),
	)}
	severity := finding.Note
	if len(p.Queue) > 0 {
		severity = finding.Forecast // A rollout that runs says it itself, at its end.
	}
	switch {
	case p.AwaitsNetworks():
		f.Names = p.WaitsFor
		return one(severity, finding.AwaitsNetworks, f)
	case p.Spec.Paused:
		return one(severity, finding.Paused, f)
	case p.Overtime():
		return one(severity, finding.Overtime, f)
	}
	f.Nodes = NotBack(p.Nodes)
	return one(severity, finding.Canary, f)
}
