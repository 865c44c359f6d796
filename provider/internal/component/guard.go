package component

import (
	"context"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/specs"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
)

// guardInputs are what a Guard's inputs tell a later update. A component cannot read its own past, but a resource's Check gets its old
// inputs, and runs before anything is stored. So the checks run there, and a refusal leaves no trace.
type guardInputs struct {
	Record guard.Record `json:"record"`
	// Removed holds the instances that have left the program and still have a StatefulSet.
	Removed map[string]guard.Instance `json:"removed"`
	// Edited names the StatefulSets whose storage has ever been edited, other than by growth.
	Edited  []string            `json:"edited"`
	Cluster *cluster.Connection `json:"cluster"`
	// Secrets are the program's, and Former those of earlier programs that a pod may still have.
	Secrets mask.Secrets `json:"secrets"`
	Former  mask.Secrets `json:"formerSecrets"`
	// Objects names those that the update went on to write, however far it got, and the removed StatefulSets that it still had.
	Objects []string `json:"objects"`
}

// Guard implements update.Applier. Only an update checks the Guard, and only one that does not leave it out with --target or --exclude.
func (n *nodeNetwork) Guard(ctx context.Context, check func(context.Context, update.Past) (update.Past, error)) (err error) {
	if err := n.register(ctx, n.warnings); err != nil {
		return err
	}
	if n.formerOutputs, err = n.stateOf(ctx, string(n.reporter.urn)); err != nil {
		return err
	}
	n.check = check
	n.server.networks.Store(networkKey(n.reporter.urn), n)

	// The driver acts on this before the Rollout's step, so it is here that an update plan or a policy must see it.
	intent := n.intent()
	intent["replaceClaims"] = toInput(encode(specs.SpecOf(n.settings).Storage.Replace))
	n.guard, err = n.registerOwn(ctx, guardType, pulumi.Map{
		"record": n.storedInput(encode(specs.RecordOf(n.settings))), "intent": intent, "objects": pulumi.ToStringArray(n.objectNames()),
		"cluster": n.connection(), "secrets": n.unknownInPreview(secretList(n.secrets)),
	}, nil)
	n.stepping.Lock()
	defer n.stepping.Unlock()
	switch {
	case n.refused:
		return errRefused
	case err != nil || n.found.Whole:
		return err
	}
	if _, err := check(ctx, n.pastOf(false)); err != nil {
		return unguardedRefusal{err}
	}
	return nil
}

func (n *nodeNetwork) pastOf(whole bool) update.Past {
	return update.Past{
		Whole: whole, Record: n.past.Record, Edited: n.past.Edited, Finished: n.finishedCounts(), Protected: n.request.GetProtect(),
		Owner: string(n.reporter.urn), SiblingOf: n.siblingOf,
	}
}

// siblingOf returns the resource that last updated the network, if that is another one of the same stack.
func (n *nodeNetwork) siblingOf(urn string) *guard.Sibling {
	self, owner := n.reporter.urn, resource.URN(urn)
	if !owner.IsValid() || owner == self || owner.Stack() != self.Stack() || owner.Project() != self.Project() {
		return nil
	}
	return &guard.Sibling{Name: owner.Name(), URN: urn, SameParent: owner.QualifiedType() == self.QualifiedType(), NoAliases: n.engineIsBefore(firstWithAliases)}
}

// checkGuard runs the update's checks, and adds to the inputs what the next update has to remember.
func (n *nodeNetwork) checkGuard(ctx context.Context, req *pulumirpc.CheckRequest) (_ *pulumirpc.CheckResponse, err error) {
	if n.past, err = decode[guardInputs](req.GetOlds()); err != nil {
		return nil, err
	}
	n.past.Record.Removed = n.past.Removed
	former := n.past.Secrets.With(n.past.Former...)
	n.reporter.secrets = n.secrets.With(former...)
	next, err := n.check(ctx, n.pastOf(true))
	if n.refused = err != nil; n.refused {
		n.reporter.ledger.end(err)
		return &pulumirpc.CheckResponse{Failures: []*pulumirpc.CheckFailure{{Reason: displayed(err.Error(), n.reporter.secrets)}}}, nil
	}

	checked, err := propertyrpc.Unmarshal(req.GetNews())
	if len(next.Record.Removed) > 0 {
		// Nothing tells any more which of an earlier program's values were secrets.
		checked = checked.Set("removed", encode(next.Record.Removed).WithSecret(true))
	}
	if len(next.Edited) > 0 {
		checked = checked.Set("edited", encode(next.Edited))
	}
	for _, set := range n.found.RemovedSets(n.found.Live) {
		if ref := (drift.Ref{Kind: statefulSet, Name: set}); n.wasBegun(ref) {
			checked = checked.Set("objects", tree.Append(checked.Get("objects"), property.New(ref.String())))
		}
	}
	if n.found.Settled {
		former = n.past.Secrets
	}
	if former = slices.DeleteFunc(slices.Clone(former), func(secret string) bool { return slices.Contains(n.secrets, secret) }); n.ctx.DryRun() {
		checked = checked.Set("formerSecrets", tree.Unknown)
	} else if len(former) > 0 {
		checked = checked.Set("formerSecrets", encode(former).WithSecret(true))
	}
	// A plan that was saved with no work left must not pass once there is some. One that was saved with work passes either way.
	if n.ctx.DryRun() && (n.found.HasWork || !n.found.Readable) {
		checked = checked.Set("hasWork", tree.Unknown)
	} else {
		checked = checked.Set("hasWork", property.New(n.found.HasWork))
	}
	return &pulumirpc.CheckResponse{Inputs: propertyrpc.Marshal(checked)}, err
}
