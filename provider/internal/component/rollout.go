package component

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// rolloutInputs are a Rollout's inputs, apart from `templates`, which holds each pod template's digest only so
// that an edit shows as an update. Both it and UIDs run parallel to Spec.Sets: they are lists because the engine's
// time to display a map grows with the square of its size.
type rolloutInputs struct {
	Spec    network.Spec        `json:"spec"`
	Storage network.Storage     `json:"storage"`
	UIDs    []types.UID         `json:"uids"`
	Cluster *cluster.Connection `json:"cluster"`
	Secrets mask.Secrets        `json:"secrets"`
	// Network is the NodeNetwork's URN.
	Network resource.URN `json:"network"`
	// Kept means that Pulumi may not delete the network's objects, for protect or retainOnDelete.
	Kept bool `json:"kept"`
	// Shrinks are those of the update's start.
	Shrinks []network.Shrink `json:"shrinks"`
	// Objects names them, and Restore has those that differ from Pulumi's state.
	Objects []string            `json:"objects"`
	Restore []drift.Restoration `json:"restore"`
	// Briefing is for one Check alone, like the Guard's.
	Briefing findings `json:"briefing"`
}

func (in rolloutInputs) spec() network.Spec {
	spec := in.Spec
	spec.Storage = in.Storage
	return spec
}

func (in rolloutInputs) connect() (*cluster.Client, error) {
	client, err := in.Cluster.Connect()
	if err != nil {
		return nil, err
	}
	return client.WithHeadless(in.Spec.Headless), nil
}

type findings struct {
	Warnings []string `json:"warnings"`
	// Unwanted are the objects that the program lacks. Only the Rollout's past tells whether Pulumi knows them.
	Unwanted []drift.Ref `json:"unwanted"`
}

// rolloutState is what one run hands to the next. The old inputs will not do: a failed run leaves those of the one before.
type rolloutState struct {
	Settled network.Settled `json:"settled,omitempty"`
	// Budget names the disruption budget that Pulumi has, and Objects is the last run's input.
	Budget  string   `json:"budget"`
	Objects []string `json:"objects,omitempty"`
}

func (n *nodeNetwork) registerRollout(ctx context.Context, after []pulumi.Resource, sets []*child) (pulumi.Resource, error) {
	templates, uids := make(pulumi.Array, len(sets)), make(pulumi.Array, len(sets))
	for i, object := range n.objects.StatefulSets {
		templates[i] = toInput(tree.Get(property.New(object.Body), "metadata", "annotations", naming.DigestAnnotation))
		uids[i] = sets[i].Metadata.Uid()
	}
	restorations, found, err := n.findDrift(ctx)
	if err != nil {
		return nil, err
	}
	spec, shrinks := n.spec(), n.report.Shrinks
	if !n.isUpdating() {
		shrinks = nil // Only the Guard tells a removed instance from a StatefulSet that Pulumi has never had.
	}
	return n.registerOwn(ctx, rolloutType, pulumi.Map{
		"spec":      toInput(encode(spec).WithSecret(n.hasSecretIdentity())),
		"storage":   toInput(encode(spec.Storage).WithSecret(n.hasSecretIdentity())),
		"templates": templates,
		"uids":      uids,
		"cluster":   n.connection(),
		"secrets":   secretList(n.reporter.secrets),
		"network":   pulumi.String(n.reporter.urn),
		"kept":      pulumi.Bool(n.isKept()),
		"shrinks":   toInput(encode(shrinks)),
		"objects":   pulumi.ToStringArray(n.objectNames()),
		"restore":   secretList(restorations),
		briefingKey: toInput(encode(found).WithSecret(true)),
	}, after)
}

// findDrift returns what the Rollout is to restore, and to tell.
func (n *nodeNetwork) findDrift(ctx context.Context) ([]drift.Restoration, findings, error) {
	if n.client == nil {
		return nil, findings{}, nil
	}
	audit, err := n.inventory.audit(ctx, n.report.Restarting)
	if err != nil && n.ctx.DryRun() {
		return nil, findings{Warnings: []string{err.Error() + "."}}, nil
	}
	unwanted := slices.DeleteFunc(n.unwanted(), func(ref drift.Ref) bool { return isListed(n.formerOutputs, ref) })
	found, describe := findings{Warnings: append(audit.warnings, n.addressesDropped()...), Unwanted: unwanted}, report.Restoring
	if !audit.sameCluster {
		describe = report.NeedsRefresh
	}
	found.Warnings = append(found.Warnings, report.Each(audit.restorations, describe)...)
	if !audit.sameCluster {
		return nil, found, err
	}
	return audit.restorations, found, err
}

func (s *server) checkRollout(req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	inputs, inputsErr := decode[rolloutInputs](req.GetNews())
	former, formerErr := decode[rolloutInputs](req.GetOlds())
	old, oldErr := decode[rolloutState](req.GetOldOutputs())
	checked, checkedErr := propertyrpc.Unmarshal(req.GetNews())
	if err := errors.Join(inputsErr, formerErr, oldErr, checkedErr); err != nil {
		return nil, err
	}
	network := s.reporterOf(inputs, former, inputs.Network)
	for _, warning := range inputs.Briefing.Warnings {
		network.Warn(warning)
	}
	// A failed run has left its objects in the state, and its inputs nowhere. Format version 1 lists only StatefulSets.
	known := slices.Concat(former.Objects, old.Objects)
	strays := slices.DeleteFunc(inputs.Briefing.Unwanted, func(ref drift.Ref) bool {
		return slices.Contains(known, ref.String()) || former.Objects == nil && (ref.Kind != statefulSet || former.Spec.Has(ref.Name))
	})
	if len(strays) > 0 {
		network.Warn(report.Strays(inputs.Spec.Namespace, strays))
	}
	return &pulumirpc.CheckResponse{Inputs: propertyrpc.Marshal(checked.Delete(briefingKey))}, nil
}

// reporterOf hides earlier programs' secrets too, since a node that has yet to restart still has them.
func (s *server) reporterOf(inputs, former rolloutInputs, urn resource.URN) reporter {
	past, _ := s.pastOf(inputs.Network)
	return reporter{host: s.host, urn: urn, secrets: inputs.Secrets.With(slices.Concat(former.Secrets, past.secrets)...)}
}

// hasWork is false where a preview has no cluster to read, which the NodeNetwork has already said.
func hasWork(ctx context.Context, req *pulumirpc.DiffRequest) (bool, error) {
	inputs, inputsErr := decode[rolloutInputs](req.GetNews())
	old, oldErr := decode[rolloutState](req.GetOlds())
	if err := errors.Join(inputsErr, oldErr); err != nil || inputs.Cluster == nil {
		return false, err
	}
	// An error here would fail a refresh too. The run reports it.
	client, err := inputs.connect()
	if err != nil {
		return true, nil
	}
	for _, restoration := range inputs.Restore {
		// A refresh asks too, with the inputs of a run that is over.
		if pending, _, err := client.Pending(ctx, inputs.Spec.Namespace, restoration); pending || err != nil {
			return true, nil
		}
	}
	return update.HasWork(ctx, update.Job{Spec: inputs.spec(), Shrinks: inputs.Shrinks, Settled: old.Settled, Cluster: client, Clock: cluster.WallClock{}}), nil
}

func (s *server) runRollout(ctx context.Context, req *pulumirpc.UpdateRequest) (*structpb.Struct, error) {
	inputs, inputsErr := decode[rolloutInputs](req.GetNews())
	old, oldErr := decode[rolloutState](req.GetOlds())
	former, formerErr := decode[rolloutInputs](req.GetOldInputs())
	if err := errors.Join(inputsErr, oldErr, formerErr); err != nil {
		return nil, err
	}
	client, err := inputs.connect()
	if err != nil {
		return nil, err
	}
	voice := s.reporterOf(inputs, former, resource.URN(req.GetUrn()))
	budget := inputs.Spec.Namespace + "/" + inputs.Spec.Network
	oldBudget := old.Budget == budget && !inputs.Spec.DisruptionBudget
	past, _ := s.pastOf(inputs.Network)
	settled, err := update.Run(ctx, update.Job{
		Shrinks: inputs.Shrinks, SeenUp: past.seenUp, Began: cmp.Or(past.began, time.Now()),
		Spec: inputs.spec(), Settled: old.Settled, UIDs: inputs.UIDs, Owner: string(inputs.Network), Restorations: inputs.Restore,
		OldBudget: oldBudget && !inputs.Kept && !former.Kept,
		Cluster:   client, Clock: cluster.WallClock{}, Secrets: voice.secrets, Reporter: voice,
	})
	// Pulumi deletes nothing after a failure.
	if !inputs.Spec.DisruptionBudget && (err == nil || !oldBudget) {
		budget = ""
	}
	objects := inputs.Objects
	if err != nil {
		objects = slices.Compact(slices.Sorted(slices.Values(slices.Concat(objects, old.Objects))))
	}
	stored := encode(rolloutState{Settled: settled, Budget: budget, Objects: objects}).AsMap()
	// It names the namespace, which may be a secret.
	state := propertyrpc.Marshal(stored.Set("budget", stored.Get("budget").WithSecret(true)))
	if err == nil {
		return state, nil
	}
	// An init error stores the state and makes the next update run this again, edit or no edit.
	reason := displayed(err.Error(), voice.secrets)
	return nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, reason),
		&pulumirpc.ErrorResourceInitFailed{Id: ownID, Properties: state, Inputs: req.GetNews(), Reasons: []string{reason}})
}
