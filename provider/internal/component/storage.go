package component

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/specs"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// spec is what the rollout is to bring about. It is whole only once the Guard has been checked.
func (n *nodeNetwork) spec() network.Spec {
	past, _ := n.server.pastOf(n.reporter.urn)
	return specs.SpecOf(n.settings).EditedOnly(past.edited)
}

func (n *nodeNetwork) reach() *guard.Reach {
	if n.settings.Rollout.Strategy != settings.Guarded {
		return nil
	}
	reach := &guard.Reach{Replicas: map[string]int{}}
	for _, instance := range n.settings.Instances {
		if len(instance.Storage) > 0 {
			reach.Replicas[instance.StatefulSet] = instance.Replicas
		}
	}
	for _, replacement := range n.settings.Replacements {
		reach.Replace = append(reach.Replace, replacement.Entry)
	}
	return reach
}

// checkLastVolumes is for a provider that would put a removed claim template back with every later edit, and fail on that.
func (n *nodeNetwork) checkLastVolumes() {
	if sets := n.report.LosesAllVolumes(); len(sets) > 0 && n.target.clientSide {
		n.tell(finding.Refusal, fmt.Sprintf("storage: the last volume of %s cannot be removed while the Kubernetes provider has "+
			"enableServerSideApply set to false.\nUnset that first, or keep a small volume.", report.List(sets)))
	}
}

// remakeSets comes before the provider's steps on the StatefulSets, so that a new pod template finds its volumes, and a new node's
// claims are the program's. Where it cannot be sure of the cluster, it leaves that to the Rollout.
func (n *nodeNetwork) remakeSets(ctx context.Context) error {
	past, updating := n.server.pastOf(n.reporter.urn)
	if updating && !n.ctx.DryRun() && n.client != nil && n.live.Recreating == "" && n.inventory.lacks(refOf(n.objects.Headless)) {
		// A spare copy can outlive the Service that tells of it, and is of no use without that.
		if err := n.client.DropSpare(ctx, n.live.Namespace, n.live.Name); err != nil && !cluster.LacksRight(err) {
			return unreachable(err)
		}
	}
	if !updating || n.ctx.DryRun() || !n.sameCluster || len(n.report.Remade) == 0 && n.live.Recreating == "" {
		return nil
	}
	voice := n.voice(past)
	if err := update.Recreate(ctx, n.client.Retrying(n.spec().Timeout()), voice, n.spec(), nil); err != nil {
		return errors.New(voice.secrets.Hide(err.Error()))
	}
	live, err := n.client.ReadNetwork(ctx, n.live.Namespace, n.live.Name)
	if err != nil {
		return unreachable(err)
	}
	for name, set := range live.Sets {
		if slices.Contains(n.report.Remade, name) || name == n.live.Recreating {
			n.inventory.live[drift.Ref{Kind: statefulSet, Name: name}] = set
		}
	}
	return nil
}

// keepClaims comes before Pulumi lowers the counts of some objects or deletes them.
func (n *nodeNetwork) keepClaims(ctx context.Context, objects []drift.Ref) error {
	past, updating := n.server.pastOf(n.reporter.urn)
	if !updating || n.ctx.DryRun() || len(objects) == 0 {
		return nil
	}
	live, err := n.client.ReadNetwork(ctx, n.live.Namespace, n.live.Name)
	if err != nil {
		return unreachable(err)
	}
	if err := update.KeepClaims(ctx, n.client.Retrying(n.spec().Timeout()), live, objects); err != nil {
		return errors.New(n.voice(past).secrets.Hide(err.Error()))
	}
	return nil
}

// hidingNewSecrets is for the claim templates of a StatefulSet that is made anew. The provider goes by the secrets of the first
// ones, which ignoreChanges keeps among its inputs, so only a secret around them reaches it.
func (n *nodeNetwork) hidingNewSecrets(set render.Object) render.Object {
	live := n.live.Sets[set.Name]
	remade := slices.Contains(n.report.Remade, set.Name) || live != nil && network.IsRecreated(live)
	if spec := set.Body.Get("spec"); remade && tree.Get(spec, "volumeClaimTemplates").HasSecrets() {
		set.Body = set.Body.Set("spec", spec.WithSecret(true))
	}
	return set
}

// wasSetAside says whether a killed update had left the object out of the cluster, where a refresh may have missed it.
func (n *nodeNetwork) wasSetAside(ref drift.Ref) bool {
	return n.live.SetAside && ref == drift.Ref{Kind: statefulSet, Name: n.live.Recreating}
}
