package component

import (
	"context"
	"errors"
	"slices"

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
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/rollout"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/tree"
)

// rolloutInputs are a Rollout's inputs, apart from `templates`, which holds each pod template's digest only so
// that an edit shows as an update. Both it and UIDs run parallel to Spec.Sets: they are lists because the engine's
// time to display a map grows with the square of its size.
type rolloutInputs struct {
	Spec    network.Spec        `json:"spec"`
	UIDs    []types.UID         `json:"uids"`
	Cluster *cluster.Connection `json:"cluster"`
	Secrets mask.Secrets        `json:"secrets"`
}

// rolloutState is what one run hands to the next. The old inputs will not do: a failed run leaves those of the one before.
type rolloutState struct {
	Settled network.Settled `json:"settled,omitempty"`
	Budget  string          `json:"budget"`
}

func (n *nodeNetwork) registerRollout(ctx context.Context, after []pulumi.Resource, sets []*child) (pulumi.Resource, error) {
	templates, uids := make(pulumi.Array, len(sets)), make(pulumi.Array, len(sets))
	for i, object := range n.objects.StatefulSets {
		templates[i] = toInput(tree.Get(property.New(object.Body), "metadata", "annotations", render.DigestAnnotation))
		uids[i] = sets[i].Metadata.Uid()
	}
	inputs := pulumi.Map{
		"spec":      toInput(encode(network.SpecOf(n.settings)).WithSecret(n.hasSecretIdentity())),
		"templates": templates,
		"uids":      uids,
		"cluster":   n.connection(),
	}
	if len(n.reporter.secrets) > 0 {
		inputs["secrets"] = toInput(encode(n.reporter.secrets).WithSecret(true))
	}
	return n.registerOwn(ctx, rolloutType, inputs, after)
}

// hasWork is false where a preview has no cluster to read, which the NodeNetwork has already said.
func hasWork(ctx context.Context, req *pulumirpc.DiffRequest) (bool, error) {
	inputs, inputsErr := decode[rolloutInputs](req.GetNews())
	old, oldErr := decode[rolloutState](req.GetOlds())
	if err := errors.Join(inputsErr, oldErr); err != nil || inputs.Cluster == nil {
		return false, err
	}
	client, err := inputs.Cluster.Connect()
	// An error here would fail a refresh too. The run reports it.
	return err != nil || rollout.HasWork(ctx, rollout.Job{Spec: inputs.Spec, Settled: old.Settled, Cluster: client, Clock: cluster.WallClock{}}), nil
}

func (s *server) runRollout(ctx context.Context, req *pulumirpc.UpdateRequest) (*structpb.Struct, error) {
	inputs, inputsErr := decode[rolloutInputs](req.GetNews())
	old, oldErr := decode[rolloutState](req.GetOlds())
	former, formerErr := decode[rolloutInputs](req.GetOldInputs())
	if err := errors.Join(inputsErr, oldErr, formerErr); err != nil {
		return nil, err
	}
	client, err := inputs.Cluster.Connect()
	if err != nil {
		return nil, err
	}
	// A node that has yet to restart still has the secrets of the last update.
	secrets := inputs.Secrets.With(former.Secrets...)
	job := rollout.Job{
		Spec: inputs.Spec, Settled: old.Settled, UIDs: inputs.UIDs, Cluster: client, Clock: cluster.WallClock{}, Secrets: secrets,
		Reporter: reporter{host: s.host, urn: resource.URN(req.GetUrn()), secrets: secrets},
	}
	// A plain error keeps the old state, so that the next update sees the same switch.
	if err := rollout.SwitchBudget(ctx, job, old.Budget); err != nil {
		return nil, err
	}
	settled, err := rollout.Run(ctx, job)
	stored := encode(rolloutState{Settled: settled, Budget: rollout.OwnBudget(inputs.Spec)}).AsMap()
	// It names the namespace, which may be a secret.
	state := propertyrpc.Marshal(stored.Set("budget", stored.Get("budget").WithSecret(true)))
	if err == nil {
		return state, nil
	}
	// An init error stores the state and makes the next update run this again, edit or no edit.
	reason := displayed(err.Error(), secrets)
	return nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, reason),
		&pulumirpc.ErrorResourceInitFailed{Id: ownID, Properties: state, Inputs: req.GetNews(), Reasons: []string{reason}})
}

// noteClaimsLeft is all that deleting a Rollout does.
func (s *server) noteClaimsLeft(req *pulumirpc.DeleteRequest) error {
	inputs, err := decode[rolloutInputs](req.GetOldInputs())
	if err != nil {
		return err
	}
	var claims []string
	for _, set := range inputs.Spec.Sets {
		for volume := range set.Sizes {
			for ordinal := range set.Replicas {
				claims = append(claims, render.ClaimName(volume, set.Name, ordinal))
			}
		}
	}
	if len(claims) > 0 {
		reporter{host: s.host, urn: resource.URN(req.GetUrn())}.Info(report.ClaimsLeft(slices.Sorted(slices.Values(claims))))
	}
	return nil
}
