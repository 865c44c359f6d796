package checks

import (
	"context"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// readClients holds the program's client Services against the live ones. Only a guarded rollout can have an edit of one wait.
func (c *check) readClients(ctx context.Context) (_ finding.List, err error) {
	var live map[string]*corev1.Service
	if len(c.Services) > 0 && c.Spec.Guarded() {
		live, err = c.Cluster.NetworkServices(ctx, c.Live.Namespace, c.Live.Name)
	}
	c.Clients = c.Live.ClientsOf(c.Services, live, c.Sets)
	return nil, err
}

func (c *check) forecastClients() finding.List {
	if slices.ContainsFunc(c.Sets, func(set *appsv1.StatefulSet) bool {
		return slices.ContainsFunc(c.Instances[set.Name].Unknown, decidesService.MatchString)
	}) {
		return nil
	}
	found := Clients(c.plan, c.hostless, c.moving...)
	for _, f := range found {
		if f.Kind == finding.ServicesStay {
			c.KeptServices = f.Names
		}
	}
	return found
}

var decidesService = regexp.MustCompile(`^spec\.template\.metadata(\.labels|$)|\.ports\b`)

// Clients finds what an update does to the client Services. hostless names the new nodes that cannot start at first.
func Clients(p *plan.Plan, hostless []string, moving ...*plan.Node) finding.List {
	var none, empty, pausing, later, kept []string
	var gaps finding.List
	for _, fate := range p.Fates(hostless, moving...) {
		switch gap := fate.Gap; {
		case fate.SelectsNone:
			none = append(none, fate.Name)
		case fate.EndsEmpty:
			empty = append(empty, fate.Name)
		case gap != nil && fate.Wanted.Node() != "":
			pausing = append(pausing, fate.Name)
		case gap != nil && gap.Leaving():
			gaps = append(gaps, facts{Other: fate.Name, Nodes: []string{gap.Name}})
		case gap != nil:
			gaps = append(gaps, facts{Other: fate.Name, Node: gap.Name})
		}
		if fate.Kept {
			kept = append(kept, fate.Name)
		} else if fate.Waits && !fate.SelectsNone && !fate.EndsEmpty {
			later = append(later, fate.Name)
		}
	}
	return slices.Concat(
		ifAny(finding.Warning, finding.ServicesSelectNoNode, facts{Names: none}),
		ifAny(finding.Warning, finding.ServicesEndEmpty, facts{Names: empty}),
		ifAny(finding.Warning, finding.ServicesLoseLastNode, facts{Items: gaps}),
		ifAny(finding.Forecast, finding.ServicesPause, facts{Names: pausing}),
		ifAny(finding.Forecast, finding.ServicesMoveLater, facts{Names: later}),
		ifAny(finding.Forecast, finding.ServicesStay, facts{Names: kept}),
	)
}
