package component

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	pulumiprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// component is one NodeNetwork or SpreadDeployment while it is being constructed.
type component struct {
	ctx    *pulumi.Context
	name   string
	inputs property.Map
	target target
	self   Identity
	owner  owner
	names  *names
	// option holds the resource options that the program gave.
	option pulumi.ResourceOption

	resource     struct{ pulumi.ResourceState }
	dependencies []pulumi.Resource
	reporter     reporter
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
		return nil, fmt.Errorf("this version of the plugin has no component %s", req.GetType())
	}
	// The SDK's own view of the inputs makes a whole input unknown or secret for the sake of one leaf.
	inputs, err := propertyrpc.Unmarshal(req.GetInputs())
	if err != nil {
		return nil, err
	}
	ctx, done := s.untilCancelled(request)
	defer done()
	target, err := findTarget(ctx, req)
	if err != nil {
		return nil, err
	}
	req.Dependencies = dependenciesOf(req, inputs)
	if s.reference != "" {
		// However this plugin was found (a version, a path, a git URL), its own children must come back to it.
		providers := map[string]string{s.self.Name: s.reference}
		maps.Copy(providers, req.GetProviders())
		req.Providers = providers
	}
	return pulumiprovider.Construct(request, req, s.host.EngineConn(),
		func(pulumiCtx *pulumi.Context, _, name string, _ pulumiprovider.ConstructInputs, option pulumi.ResourceOption) (*pulumiprovider.ConstructResult, error) {
			c := &component{
				ctx: pulumiCtx, name: name, inputs: inputs, target: target, self: s.self, option: option,
				owner: owner{req.GetParent(), req.GetType(), name}, names: &s.names, reporter: reporter{host: s.host},
			}
			outputs, err := construct(ctx, c)
			if err == nil {
				err = pulumiCtx.RegisterResourceOutputs(&c.resource, outputs)
			}
			if err != nil {
				return nil, errors.New(displayed(err.Error(), c.reporter.secrets))
			}
			return &pulumiprovider.ConstructResult{URN: c.resource.URN(), State: outputs}, nil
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
func (c *component) register(ctx context.Context, token string, warnings settings.Problems) error {
	options, err := pulumi.NewResourceOptions(c.option)
	if err != nil {
		return err
	}
	c.dependencies = options.DependsOn
	if err := c.ctx.RegisterComponentResource(token, c.name, &c.resource, c.option); err != nil {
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
	options = append(options, pulumi.Parent(&c.resource), pulumi.DependsOn(slices.Concat(c.dependencies, after)))
	return registered, c.ctx.RegisterResource(object.Token(), name, toInputs(object.Body), registered, options...)
}

// registerOwn registers a Guard or a Rollout, and waits until the engine has dealt with it.
func (c *component) registerOwn(ctx context.Context, token string, inputs pulumi.Map, after []pulumi.Resource) (pulumi.Resource, error) {
	var own struct{ pulumi.CustomResourceState }
	err := c.ctx.RegisterResource(token, c.name, inputs, &own, pulumi.Parent(&c.resource), pulumi.DependsOn(after),
		pulumi.Version(c.self.Version), pulumi.PluginDownloadURL(c.self.PluginDownloadURL))
	if err == nil {
		_, err = internals.UnsafeAwaitOutput(ctx, own.ID())
	}
	return &own, err
}
