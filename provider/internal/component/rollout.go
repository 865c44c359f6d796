package component

import (
	"context"
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// rolloutInputs are what a Rollout's inputs tell a later update, or a destroy.
type rolloutInputs struct {
	Spec    network.Spec        `json:"spec"`
	Cluster *cluster.Connection `json:"cluster"`
	Secrets mask.Secrets        `json:"secrets"`
	// Kept means that Pulumi may not delete the network's objects, for protect or retainOnDelete.
	Kept bool `json:"kept"`
	// Objects names those that were written before it.
	Objects []string `json:"objects"`
}

// rolloutState is what one run hands to the next. The old inputs will not do: a failed run leaves those of the one before.
type rolloutState struct {
	// Budget names the disruption budget that Pulumi has, and Objects those that no update has deleted since a run had them.
	Budget  string   `json:"budget"`
	Objects []string `json:"objects,omitempty"`
}

// Roll implements update.Applier. The driver goes on within the Rollout's step, because the engine waits for a step after Ctrl-C,
// and takes none that is left out or whose objects have failed.
func (n *nodeNetwork) Roll(ctx context.Context, rollout update.Rollout) error {
	for _, object := range n.children {
		n.last = append(n.last, object.child)
	}
	if n.target.Directory != "" {
		return nil
	}
	if err := n.checkAdopted(ctx); err != nil {
		return err
	}
	// The engine takes whatever a skipped Rollout depended on for registered, and would refuse it afterwards as a duplicate.
	if !n.found.Whole {
		if err := n.keepWhatIsInUse(ctx, n.found.Live); err != nil {
			return err
		}
	}
	n.warn(n.addressesDropped()...)

	inputs := n.intent()
	inputs["cluster"], inputs["secrets"] = n.connection(), n.unknownInPreview(secretList(n.secrets))
	inputs["kept"], inputs["objects"] = pulumi.Bool(n.isKept()), pulumi.ToStringArray(n.objectNames())
	n.rollout = rollout
	registered, err := n.registerOwn(ctx, rolloutType, inputs, n.last)
	// After Ctrl-C the step may still be at its last words.
	n.stepping.Lock()
	defer n.stepping.Unlock()
	n.last, n.rollout = []pulumi.Resource{registered}, update.Rollout{}
	return err
}

// warn keeps the warnings for the Rollout's Check, unless the Guard's has shown that this is an update.
func (n *nodeNetwork) warn(warnings ...string) {
	if !n.found.Whole {
		n.untold = append(n.untold, warnings...)
		return
	}
	for _, warning := range warnings {
		n.reporter.Warn(warning)
	}
}

func (n *nodeNetwork) checkRollout(req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	former, err := decode[rolloutInputs](req.GetOlds())
	if err != nil {
		return nil, err
	}
	// A node that has yet to restart still has an earlier program's secrets.
	n.reporter.secrets = n.reporter.secrets.With(former.Secrets...)
	for _, warning := range n.untold {
		n.reporter.Warn(warning)
	}
	mounted := update.MountedFiles(n.found.Live)
	n.strays = slices.DeleteFunc(n.unwanted(), func(ref drift.Ref) bool { return mounted.Has(ref) || n.isListed(ref) || former.had(ref) })
	if len(req.GetOlds().GetFields()) == 0 {
		n.tellOfStrays(rolloutState{}) // No Diff follows.
	}
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, nil
}

// tellOfStrays takes the Rollout's old state, which a Diff gets from every engine and a Check only from recent ones.
func (n *nodeNetwork) tellOfStrays(old rolloutState) {
	strays := slices.DeleteFunc(n.strays, func(ref drift.Ref) bool { return slices.Contains(old.Objects, ref.String()) })
	if n.strays = nil; len(strays) > 0 {
		n.reporter.Warn(report.Strays(n.found.Live.Namespace, strays))
	}
}

// diffRollout says whether the Rollout is to run, given whether its inputs have changed.
func (n *nodeNetwork) diffRollout(ctx context.Context, req *pulumirpc.DiffRequest, changed bool) (bool, error) {
	n.stepping.Lock()
	defer n.stepping.Unlock()
	old, err := decode[rolloutState](req.GetOlds())
	if err != nil {
		return false, err
	}
	n.tellOfStrays(old)
	return changed || n.rollout.HasWork != nil && n.rollout.HasWork(ctx), nil
}

func (n *nodeNetwork) runRollout(ctx context.Context, req *pulumirpc.UpdateRequest) (*structpb.Struct, error) {
	old, oldErr := decode[rolloutState](req.GetOlds())
	former, formerErr := decode[rolloutInputs](req.GetOldInputs())
	if err := errors.Join(oldErr, formerErr); err != nil {
		return nil, err
	}
	n.stepping.Lock()
	defer n.stepping.Unlock()
	if n.rollout.Run == nil {
		return nil, context.Canceled // Construct has ended.
	}
	budget := n.found.Live.Namespace + "/" + n.settings.Name
	oldBudget := old.Budget == budget && !n.settings.DisruptionBudget
	n.reporter.shownAt = resource.URN(req.GetUrn())
	err := n.rollout.Run(ctx, oldBudget && !n.isKept() && !former.Kept)
	n.reporter.shownAt = ""

	// Pulumi deletes nothing after a failure.
	if !n.settings.DisruptionBudget && (err == nil || !oldBudget) {
		budget = ""
	}
	objects := n.objectNames()
	if err != nil {
		objects = slices.Compact(slices.Sorted(slices.Values(slices.Concat(objects, old.Objects))))
	}
	stored := encode(rolloutState{Budget: budget, Objects: objects}).AsMap()
	// It names the namespace, which may be a secret.
	state := propertyrpc.Marshal(stored.Set("budget", stored.Get("budget").WithSecret(true)))
	if err == nil {
		return state, nil
	}
	n.reporter.ledger.end(err)
	// An init error stores the state and makes the next update run this again, edit or no edit.
	reason := displayed(err.Error(), n.reporter.secrets)
	return nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, reason),
		&pulumirpc.ErrorResourceInitFailed{Id: ownID, Properties: state, Inputs: req.GetNews(), Reasons: []string{reason}})
}
