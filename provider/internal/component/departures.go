package component

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// reconsider checks again, if the Guard's past has proved the first check wrong. A StatefulSet that the program lacks may be one that
// Pulumi does not know and so will not delete, and claim templates that differ from the program's may be a transform's doing.
func (n *nodeNetwork) reconsider(ctx context.Context) error {
	past, _ := n.server.pastOf(n.reporter.urn)
	if !past.surprises {
		return nil
	}
	n.objects = render.Network(n.settings)
	if err := n.check(ctx, past); err != nil {
		return unreachable(err)
	}
	voice := n.voice(past)
	if n.report.Findings.Refuses() {
		return refusal(errors.New(voice.secrets.Hide(strings.Join(report.Texts(n.report.Findings, finding.Refusal), "\n"))))
	}
	for _, warning := range report.Warnings(n.report.Findings) {
		voice.Warn(warning)
	}
	for _, note := range report.Notes(n.report.Findings, n.ctx.DryRun()) {
		voice.Info(note)
	}
	return nil
}

// voice hides earlier programs' secrets too.
func (n *nodeNetwork) voice(past past) reporter {
	voice := n.reporter
	voice.secrets = voice.secrets.With(past.secrets...)
	return voice
}

// seeOff has the nodes leave, and returns the objects with the counts that the cluster is left with. The provider would stop all
// of a StatefulSet's at once. If its step came first and kept the count, Pulumi's state would be behind after every scale-down.
func (n *nodeNetwork) seeOff(ctx context.Context) (render.Objects, error) {
	if len(n.report.Shrinks) == 0 {
		return n.objects, nil
	}
	// A refresh, a destroy and an update that targets something else have not checked the Guard.
	past, updating := n.server.pastOf(n.reporter.urn)
	if !updating {
		n.reporter.Info("The program has fewer nodes than the cluster. Only an update of the whole NodeNetwork removes any.")
		return n.objectsWith(n.live.Surplus(n.report.Shrinks), true), nil
	}
	if n.ctx.DryRun() {
		return n.objectsWith(n.report.Withheld, true), nil
	}
	end := plan.GiveWay{Early: true}
	if n.sameCluster {
		// This waits for the objects so far. Nodes leave only a network that is otherwise as the program says.
		soFar := *n.inventory
		soFar.live, soFar.saved = maps.Clone(soFar.live), nil
		audit, err := soFar.audit(ctx, nil)
		if err != nil {
			return render.Objects{}, err
		}
		voice := n.voice(past)
		for _, warning := range report.Each(audit.restorations, report.Restoring) {
			voice.Warn(warning)
		}
		spec := n.spec()
		end, err = update.SeeOff(ctx, update.Job{
			Spec: spec, Shrinks: n.report.Shrinks, Restorations: audit.restorations, Began: past.began, Owner: string(n.reporter.urn),
			Settled: spec.SettledIn(n.live), Cluster: n.client, Clock: cluster.WallClock{}, Secrets: voice.secrets, Reporter: voice,
		}, n.report.Applied)
		if err != nil {
			return render.Objects{}, errors.New(voice.secrets.Hide(err.Error()))
		}
		past.seenUp = end.SeenUp
		n.server.pasts.Store(n.reporter.urn, past)
	}
	live, err := n.client.ReadNetwork(ctx, n.live.Namespace, n.live.Name)
	if err != nil {
		return render.Objects{}, unreachable(err)
	}
	// The budget must not stand in the way of the restarts, if the Rollout has the rest leave before them.
	return n.objectsWith(live.Surplus(n.report.Shrinks), !end.Early), nil
}

// objectsWith returns the objects with more nodes in some StatefulSets than the program says.
func (n *nodeNetwork) objectsWith(surplus map[string]int, inBudget bool) render.Objects {
	objects, total := n.objects, 0
	objects.StatefulSets = slices.Clone(objects.StatefulSets)
	for i, instance := range n.settings.Instances {
		if more := surplus[instance.StatefulSet]; more > 0 {
			objects.StatefulSets[i] = render.WithReplicas(objects.StatefulSets[i], instance.Replicas+more)
		}
	}
	for _, more := range surplus {
		total += more
	}
	if objects.Budget != nil && inBudget && total > 0 {
		objects.Budget = new(render.Budget(n.settings, n.settings.NodeCount()+total))
	}
	return objects
}
