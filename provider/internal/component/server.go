package component

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	pulumiprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
)

const (
	networkType    = "nodenetwork:index:NodeNetwork"
	deploymentType = "nodenetwork:index:SpreadDeployment"
	getNodesToken  = "nodenetwork:index:getNodes"
	// refusalType is never created: a Refusal exists only to fail its Check.
	refusalType = "nodenetwork:index:Refusal"
	// These two are children of a NodeNetwork. No program makes one, so the schema leaves them out.
	guardType   = "nodenetwork:index:Guard"
	rolloutType = "nodenetwork:index:Rollout"
)

// Identity is what the schema says of the plugin itself. It is the only place that holds the version.
type Identity struct {
	Name              string `json:"name"`
	Version           string `json:"version"`
	PluginDownloadURL string `json:"pluginDownloadURL"`
}

type server struct {
	pulumirpc.UnimplementedResourceProviderServer
	self   Identity
	schema []byte
	host   *pulumiprovider.HostClient
	// reference is this provider as the engine names it.
	reference string
	names     names
	// networks holds each NodeNetwork by its networkKey, for the steps of its Guard and its Rollout.
	networks sync.Map
	// peers holds the *peers.Peers of each cluster, by its address.
	peers sync.Map
	// constructing is read-locked by each Construct.
	constructing sync.RWMutex

	// running ends when the operator presses Ctrl-C.
	running context.Context
	cancel  context.CancelFunc
}

// Serve answers the Pulumi engine until it is done.
func Serve(self Identity, schema []byte) error {
	limitMemory()
	return pulumiprovider.Main(self.Name, func(host *pulumiprovider.HostClient) (pulumirpc.ResourceProviderServer, error) {
		s := &server{self: self, schema: schema, host: host}
		s.running, s.cancel = context.WithCancel(context.Background())
		return s, nil
	})
}

func (s *server) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: s.self.Version}, nil
}

func (s *server) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	return &pulumirpc.GetSchemaResponse{Schema: string(s.schema)}, nil
}

func (s *server) Attach(_ context.Context, req *pulumirpc.PluginAttach) (_ *emptypb.Empty, err error) {
	s.host, err = pulumiprovider.NewHostClient(req.GetAddress())
	return &emptypb.Empty{}, err
}

func (s *server) Configure(_ context.Context, req *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	if req.GetUrn() != "" && req.GetId() != "" {
		s.reference = req.GetUrn() + "::" + req.GetId()
	}
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, AcceptResources: true, AcceptOutputs: true, SupportsPreview: true}, nil
}

// Cancel returns once every Construct has. The engine does not wait for those, and may end this process after Cancel.
func (s *server) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	s.cancel()
	s.constructing.Lock()
	defer s.constructing.Unlock()
	return &emptypb.Empty{}, nil
}

// untilCancelled ends with the request, which it does when the CLI is killed, or on Ctrl-C.
func (s *server) untilCancelled(request context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(request)
	stop := context.AfterFunc(s.running, cancel)
	return ctx, func() { stop(); cancel() }
}

func (s *server) lacks(kind, token string) error {
	return fmt.Errorf("version %s of the nodenetwork plugin has no %s %s. Check the spelling, or install the plugin of the SDK's version", s.self.Version, kind, token)
}

func (s *server) Invoke(_ context.Context, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	if req.GetTok() != getNodesToken {
		return nil, s.lacks("function", req.GetTok())
	}
	args, err := propertyrpc.Unmarshal(req.GetArgs())
	if err != nil {
		return nil, err
	}
	network, err := settings.ParseNodeQuery(args)
	if err != nil {
		return nil, refusal(err)
	}
	return &pulumirpc.InvokeResponse{Return: propertyrpc.Marshal(property.NewMap(map[string]property.Value{"nodes": render.Nodes(network)}))}, nil
}

// reporter shows messages beside one resource. A message that cannot be shown is not worth failing an update for.
type reporter struct {
	host *pulumiprovider.HostClient
	// urn is the resource's. shownAt, if set, is that of a child to show the messages beside for now.
	urn, shownAt resource.URN
	secrets      mask.Secrets
	ledger       *ledger
}

func (r reporter) Status(text string) {
	_ = r.host.LogStatus(context.Background(), diag.Info, cmp.Or(r.shownAt, r.urn), displayed(text, r.secrets))
}

func (r reporter) Info(text string) { r.log(diag.Info, text) }

func (r reporter) Warn(text string) { r.log(diag.Warning, text) }

func (r reporter) Secrets() mask.Secrets { return r.secrets }

func (r reporter) log(severity diag.Severity, text string) {
	r.ledger.note(severity, text)
	_ = r.host.Log(context.Background(), severity, cmp.Or(r.shownAt, r.urn), displayed(text, r.secrets))
}
