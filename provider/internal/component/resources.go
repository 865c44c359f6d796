package component

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/specs"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// This file is the life cycle that Guard and Rollout share. Neither owns anything in the cluster,
// so neither is ever replaced, and a refresh has nothing to read.

// ownID is the ID of every Guard and Rollout.
const ownID = "network"

func isType(urn, token string) bool { return string(resource.URN(urn).Type()) == token }

// networkKey tells a stack's components apart, and is the same for one and for its Guard and its Rollout.
func networkKey(urn resource.URN) string {
	types := strings.TrimSuffix(strings.TrimSuffix(string(urn.QualifiedType()), "$"+guardType), "$"+rolloutType)
	return types + "::" + urn.Name()
}

// networkOf returns the NodeNetwork that is registering a Guard or a Rollout.
func (s *server) networkOf(urn string) (*nodeNetwork, error) {
	if n, found := s.networks.Load(networkKey(resource.URN(urn))); found {
		return n.(*nodeNetwork), nil
	}
	return nil, fmt.Errorf("%s is not part of a NodeNetwork that this plugin is constructing. Only a NodeNetwork makes one, and no transform may rename it or give it another provider", urn)
}

func (s *server) Check(request context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	ctx, done := s.untilCancelled(request)
	defer done()
	switch n, err := s.networkOf(req.GetUrn()); {
	case isType(req.GetUrn(), refusalType):
		return checkRefusal(req)
	case !isType(req.GetUrn(), guardType) && !isType(req.GetUrn(), rolloutType):
		return nil, s.lacks("resource", string(resource.URN(req.GetUrn()).Type()))
	case err != nil:
		return nil, err
	default:
		n.stepping.Lock()
		defer n.stepping.Unlock()
		if isType(req.GetUrn(), guardType) {
			return n.checkGuard(ctx, req)
		}
		return n.checkRollout(req)
	}
}

func (s *server) Diff(request context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	ctx, done := s.untilCancelled(request)
	defer done()
	olds, err := propertyrpc.Unmarshal(req.GetOldInputs())
	if err != nil {
		return nil, err
	}
	news, err := propertyrpc.Unmarshal(req.GetNews())
	if err != nil {
		return nil, err
	}
	// The other inputs, such as the kubeconfig, only say how to do the work. A renewed token is no change.
	response := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE, HasDetailedDiff: true, DetailedDiff: map[string]*pulumirpc.PropertyDiff{}}
	for _, key := range []string{"record", "spec", "templates"} {
		if !olds.Get(key).Equals(news.Get(key)) {
			response.Diffs = append(response.Diffs, key)
			response.DetailedDiff[key] = &pulumirpc.PropertyDiff{Kind: pulumirpc.PropertyDiff_UPDATE, InputDiff: true}
		}
	}
	changed := len(response.Diffs) > 0
	// A refresh asks too, with no NodeNetwork at work.
	if n, _ := s.networkOf(req.GetUrn()); isType(req.GetUrn(), rolloutType) && n != nil {
		changed, err = n.diffRollout(ctx, req, changed)
	}
	if changed {
		response.Changes = pulumirpc.DiffResponse_DIFF_SOME
	}
	return response, err
}

func (s *server) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	state, err := s.converge(ctx, &pulumirpc.UpdateRequest{
		Urn: req.GetUrn(), Preview: req.GetPreview(), News: req.GetProperties(), Olds: &structpb.Struct{},
	})
	return &pulumirpc.CreateResponse{Id: ownID, Properties: state}, err
}

func (s *server) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	state, err := s.converge(ctx, req)
	return &pulumirpc.UpdateResponse{Properties: state}, err
}

func (s *server) converge(request context.Context, req *pulumirpc.UpdateRequest) (*structpb.Struct, error) {
	if req.GetPreview() || !isType(req.GetUrn(), rolloutType) {
		return req.GetOlds(), nil
	}
	ctx, done := s.untilCancelled(request)
	defer done()
	n, err := s.networkOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	return n.runRollout(ctx, req)
}

func (s *server) Read(_ context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	return &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}, nil
}

func (s *server) Delete(request context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	ctx, done := s.untilCancelled(request)
	defer done()
	if isType(req.GetUrn(), rolloutType) {
		return &emptypb.Empty{}, s.deleteRollout(ctx, req)
	}
	return &emptypb.Empty{}, s.deleteGuard(ctx, req)
}

// intent has the counts and the settings, and each pod template's digest so that an edit of one shows. The digests run parallel to
// the StatefulSets of the spec: both are lists because the engine's time to display a map grows with the square of its size.
func (n *nodeNetwork) intent() pulumi.Map {
	templates := make(pulumi.Array, len(n.objects.StatefulSets))
	for i, object := range n.objects.StatefulSets {
		templates[i] = toInput(tree.Get(property.New(object.Body), "metadata", "annotations", naming.DigestAnnotation))
	}
	return pulumi.Map{"spec": n.storedInput(encode(specs.SpecOf(n.settings))), "templates": templates}
}

// storedInput is an input that holds the namespace and the volumes. It is secret if one of those is, and unknown if one of those is.
func (n *nodeNetwork) storedInput(value property.Value) pulumi.Input {
	values := []property.Value{n.settings.Namespace}
	for _, instance := range n.settings.Instances {
		for _, volume := range instance.Storage {
			values = append(values, volume.Size, volume.StorageClassName, volume.AccessModes, volume.DataSource,
				volume.Labels, volume.Annotations, volume.VolumeMode, volume.Selector)
		}
	}
	if slices.ContainsFunc(values, property.Value.HasComputed) {
		value = tree.Unknown
	}
	return toInput(value.WithSecret(slices.ContainsFunc(values, property.Value.HasSecrets)))
}

// unknownInPreview is an input that only says how to do the work. A preview leaves it unknown, so that a renewed token violates no update plan.
func (n *nodeNetwork) unknownInPreview(input pulumi.Input) pulumi.Input {
	if n.ctx.DryRun() {
		return toInput(tree.Unknown)
	}
	return input
}

// connection is a secret, and absent where the cluster is not to be contacted.
func (n *nodeNetwork) connection() pulumi.Input {
	if n.client == nil {
		return n.unknownInPreview(nil)
	}
	return n.unknownInPreview(toInput(encode(n.target.Connection).WithSecret(true)))
}
