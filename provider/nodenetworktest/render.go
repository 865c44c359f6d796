package nodenetworktest

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// The tokens by which mocks know the package's resources and its function.
const (
	NodeNetworkType      = "nodenetwork:index:NodeNetwork"
	SpreadDeploymentType = "nodenetwork:index:SpreadDeployment"
	GetNodesToken        = "nodenetwork:index:getNodes"
)

// Render validates and renders the registration of a NodeNetwork or a SpreadDeployment, for use in mocks of
// your own. If the inputs are refused, the error has every fault, one on each line.
func Render(args pulumi.MockResourceArgs) (*Objects, error) {
	objects, _, err := construct(args)
	return objects, err
}

func construct(args pulumi.MockResourceArgs) (objects *Objects, outputs tree.Fields, err error) {
	inputs := resource.FromResourcePropertyMap(args.Inputs)
	if args.RegisterRPC != nil {
		// Pulumi drops unknowns from Inputs, which would make an unknown image a missing one.
		if inputs, err = propertyrpc.Unmarshal(args.RegisterRPC.GetObject()); err != nil {
			return nil, nil, fmt.Errorf("reading the inputs of %s: %w", args.Name, err)
		}
	}
	switch args.TypeToken {
	case NodeNetworkType:
		return constructNetwork(args.Name, inputs)
	case SpreadDeploymentType:
		return constructDeployment(args.Name, inputs)
	}
	return nil, nil, fmt.Errorf("%s is a %s, not a %s or a %s", args.Name, args.TypeToken, NodeNetworkType, SpreadDeploymentType)
}

func constructNetwork(name string, inputs property.Map) (*Objects, tree.Fields, error) {
	network, warnings, err := settings.ParseNetwork(name, inputs)
	if err != nil {
		return nil, nil, fmt.Errorf("NodeNetwork %s is refused:\n%w", name, err)
	}
	rendered := render.Network(network)
	network.Namespace = orDefault(network.Namespace)
	statefulSets, endpoints := map[string]string{}, tree.Fields{}
	for _, instance := range network.Instances {
		statefulSets[instance.Name] = instance.StatefulSet
	}
	for _, service := range rendered.Services {
		endpoints[service.Name] = tree.Map(tree.Fields{"cluster": render.Address(service.Name, network.Namespace)})
	}
	objects, err := newObjects(rendered.All(), warnings)
	return objects, tree.Fields{
		"network":      property.New(network.Name),
		"namespace":    network.Namespace,
		"selector":     tree.Strings(network.Selector()),
		"statefulSets": tree.Strings(statefulSets),
		"nodes":        render.Nodes(network),
		"endpoints":    tree.Map(endpoints),
		"placement":    tree.Map(nil),
	}, err
}

func constructDeployment(name string, inputs property.Map) (*Objects, tree.Fields, error) {
	deployment, warnings, err := settings.ParseDeployment(name, inputs)
	if err != nil {
		return nil, nil, fmt.Errorf("SpreadDeployment %s is refused:\n%w", name, err)
	}
	objects, err := newObjects(render.Deployment(deployment), warnings)
	return objects, tree.Fields{
		"name":      property.New(deployment.Name),
		"namespace": orDefault(deployment.Namespace),
		"selector":  tree.Strings(naming.DeploymentSelector(deployment.Name)),
	}, err
}

// orDefault stands in for the Kubernetes provider's namespace, which mocks do not have.
func orDefault(namespace property.Value) property.Value {
	if namespace.IsNull() {
		return property.New("default")
	}
	return namespace
}
