package component

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// This file is the life cycle that Guard and Rollout share. Neither owns anything in the cluster,
// so neither is ever replaced, and a refresh has nothing to read.

// ownID is the ID of every Guard and Rollout.
const ownID = "network"

func isType(urn, token string) bool { return string(resource.URN(urn).Type()) == token }

func (s *server) Check(request context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	ctx, done := s.untilCancelled(request)
	defer done()
	switch {
	case isType(req.GetUrn(), guardType):
		return s.checkGuard(ctx, req)
	case isType(req.GetUrn(), rolloutType):
		return s.checkRollout(req)
	case isType(req.GetUrn(), refusalType):
		return checkRefusal(req)
	}
	return nil, s.lacks("resource", string(resource.URN(req.GetUrn()).Type()))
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
	changes := len(response.Diffs) > 0
	if !changes && isType(req.GetUrn(), rolloutType) {
		changes, err = hasWork(ctx, req)
	}
	if changes {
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
	return s.runRollout(ctx, req)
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

// connection is the `cluster` input of both: a secret, and absent where the cluster is not to be contacted.
func (n *nodeNetwork) connection() pulumi.Input {
	if n.client == nil {
		return nil
	}
	return toInput(encode(n.target.Connection).WithSecret(true))
}
