package component

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	pulumiprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// component is one NodeNetwork or SpreadDeployment while it is being constructed.
type component struct {
	ctx    *pulumi.Context
	name   string
	inputs property.Map
	target target
	owner  owner
	server *server
	// request is what the engine has asked for, and monitor the way to what the SDK does not tell.
	request *pulumirpc.ConstructRequest
	monitor pulumirpc.ResourceMonitorClient
	// option holds the resource options that the program gave.
	option pulumi.ResourceOption

	resource     struct{ pulumi.ResourceState }
	dependencies []pulumi.Resource
	reporter     reporter
	// children are the Kubernetes objects that the program has and that are registered so far.
	children []registered
	// hookFailed is set once a hook has stopped a step. Under --continue-on-error nothing else tells.
	hookFailed atomic.Bool
}

// child is a Kubernetes object. The provider's other outputs are large, and nothing here reads them.
type child struct {
	pulumi.CustomResourceState
	Metadata metav1.ObjectMetaOutput `pulumi:"metadata"`
}

var constructors = map[string]func(context.Context, *component) (pulumi.Map, error){
	networkType:    constructNetwork,
	deploymentType: constructDeployment,
}

func (s *server) Construct(request context.Context, req *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	construct := constructors[req.GetType()]
	if construct == nil {
		return nil, s.lacks("component", req.GetType())
	}
	// The SDK's own view of the inputs makes a whole input unknown or secret for the sake of one leaf.
	inputs, err := propertyrpc.Unmarshal(req.GetInputs())
	if err != nil {
		return nil, err
	}
	ctx, done := s.untilCancelled(request)
	defer done()
	conn, err := grpc.NewClient(req.GetMonitorEndpoint(), grpc.WithTransportCredentials(insecure.NewCredentials()), rpcutil.GrpcChannelOptions())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	req.Dependencies = dependenciesOf(req, inputs)
	if s.reference != "" {
		// However this plugin was found (a version, a path, a git URL), its own children must come back to it.
		providers := map[string]string{s.self.Name: s.reference}
		maps.Copy(providers, req.GetProviders())
		req.Providers = providers
	}
	// Some engines never answer a registration once a step has failed, so Cancel has to end the wait.
	return pulumiprovider.Construct(ctx, req, s.host.EngineConn(),
		func(pulumiCtx *pulumi.Context, _, name string, _ pulumiprovider.ConstructInputs, option pulumi.ResourceOption) (*pulumiprovider.ConstructResult, error) {
			c := &component{
				ctx: pulumiCtx, name: name, inputs: inputs, option: option, server: s, request: req, monitor: pulumirpc.NewResourceMonitorClient(conn),
				owner: owner{req.GetParent(), req.GetType(), name}, reporter: reporter{host: s.host, secrets: secretsIn(inputs)},
			}
			s.constructing.RLock()
			defer s.constructing.RUnlock()
			var outputs pulumi.Map
			if err = c.findTarget(ctx); c.owner.token == networkType {
				err = cmp.Or(c.openLedger(), err)
			}
			if err == nil {
				outputs, err = construct(ctx, c)
			}
			c.reporter.ledger.end(err)
			if errors.As(err, new(update.Interruption)) {
				c.reporter.log(diag.Error, err.Error()) // After Ctrl-C the engine shows nothing that Construct returns.
			} else if err != nil && c.reporter.urn == "" || errors.As(err, new(unguardedRefusal)) {
				outputs, err = c.standAside(ctx, err)
			}
			if err == nil {
				err = pulumiCtx.RegisterResourceOutputs(&c.resource, outputs)
			}
			if err != nil {
				return nil, errors.New(displayed(err.Error(), c.reporter.secrets))
			}
			state := maps.Clone(outputs)
			delete(state, savedObjects)
			return &pulumiprovider.ConstructResult{URN: c.resource.URN(), State: state}, nil
		})
}

// dependenciesOf gathers what the component and any leaf of its inputs depend on.
func dependenciesOf(req *pulumirpc.ConstructRequest, inputs property.Map) []string {
	urns := slices.Clone(req.GetDependencies())
	for _, ofInput := range req.GetInputDependencies() {
		urns = append(urns, ofInput.GetUrns()...)
	}
	walk(property.New(inputs), false, func(value property.Value, _ bool) {
		for _, urn := range value.Dependencies() {
			urns = append(urns, string(urn))
		}
	})
	slices.Sort(urns)
	return slices.Compact(urns)
}

// register registers the component itself, and then shows the warnings beside it.
func (c *component) register(ctx context.Context, warnings settings.Problems) error {
	options, err := pulumi.NewResourceOptions(c.option)
	if err != nil {
		return err
	}
	c.dependencies = options.DependsOn
	if err := c.ctx.RegisterComponentResource(c.owner.token, c.name, &c.resource, c.option); err != nil {
		return err
	}
	urn, err := internals.UnsafeAwaitOutput(ctx, c.resource.URN())
	if err != nil {
		return err
	}
	c.reporter.urn = resource.URN(urn.Value.(pulumi.URN))
	for _, warning := range warnings {
		c.reporter.Warn(warning.String())
	}
	return nil
}

// registerObject registers a Kubernetes object. Its Pulumi name is its own with the component's name in place of
// the prefix, which is how the engine finds the children of a component that is renamed with an alias.
// No version is given, so the children use whichever Kubernetes provider the program does.
func (c *component) registerObject(object render.Object, name string, after []pulumi.Resource, options ...pulumi.ResourceOption) (*child, error) {
	registered := &child{}
	if tree.Get(property.New(object.Body), "spec", "template", "spec", "serviceAccountName").Secret() {
		// The server copies it to a field that the provider does not know for a secret.
		options = append(options, pulumi.AdditionalSecretOutputs([]string{"spec"}))
	}
	options = append(options, c.formerNames(name), pulumi.Parent(&c.resource), pulumi.DependsOn(slices.Concat(c.dependencies, after)))
	return registered, c.ctx.RegisterResource(object.Token(), name, toInputs(object.Body), registered, options...)
}

// registerOwn registers a Guard or a Rollout, and waits until the engine has dealt with it.
func (c *component) registerOwn(ctx context.Context, token string, inputs pulumi.Map, after []pulumi.Resource) (pulumi.Resource, error) {
	var own struct{ pulumi.CustomResourceState }
	err := c.ctx.RegisterResource(token, c.name, inputs, &own, pulumi.Parent(&c.resource), pulumi.DependsOn(after),
		c.formerNames(c.name), pulumi.Version(c.server.self.Version), pulumi.PluginDownloadURL(c.server.self.PluginDownloadURL))
	if err == nil {
		_, err = internals.UnsafeAwaitOutput(ctx, own.ID())
	}
	return &own, err
}

// formerNames gives a child the component's aliases. The engine does that too, but only while the component's new name
// is not in the state, and an update that was refused for want of an alias has put it there.
func (c *component) formerNames(child string) pulumi.ResourceOption {
	var aliases []pulumi.Alias
	suffix := strings.TrimPrefix(child, c.name)
	for _, alias := range c.request.GetAliases() {
		if former := resource.URN(alias.GetUrn()); former.IsValid() {
			aliases = append(aliases, pulumi.Alias{Name: pulumi.String(former.Name() + suffix), ParentURN: pulumi.URN(former)})
		} else if name := alias.GetSpec().GetName(); name != "" {
			aliases = append(aliases, pulumi.Alias{Name: pulumi.String(name + suffix)})
		}
	}
	return pulumi.Aliases(aliases)
}
