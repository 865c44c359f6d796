package nodenetworktest

import (
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
)

// Mocks answers NodeNetwork, SpreadDeployment and getNodes for pulumi.WithMocks, and keeps what they render.
// Refused inputs fail the program. No cluster is involved, so placement is empty, endpoints have no external
// address, and an unset namespace is "default" in the outputs. The zero value is ready for use.
type Mocks struct {
	// Next answers everything else. Without it, another resource's outputs are its inputs, and another function fails.
	Next pulumi.MockResourceMonitor

	mu       sync.Mutex
	rendered map[registration]*Objects
}

type registration struct{ typeToken, name string }

// Network returns the objects of the NodeNetwork with this resource name, or nil if the program made none.
func (m *Mocks) Network(name string) *Objects { return m.find(NodeNetworkType, name) }

// Deployment returns the objects of the SpreadDeployment with this resource name, or nil if the program made none.
func (m *Mocks) Deployment(name string) *Objects { return m.find(SpreadDeploymentType, name) }

func (m *Mocks) find(typeToken, name string) *Objects {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.rendered[registration{typeToken, name}]
}

// NewResource implements pulumi.MockResourceMonitor.
func (m *Mocks) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	if args.TypeToken != NodeNetworkType && args.TypeToken != SpreadDeploymentType {
		if m.Next != nil {
			return m.Next.NewResource(args)
		}
		return args.Name + "-id", args.Inputs, nil
	}
	objects, outputs, err := construct(args)
	if err != nil {
		return "", nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rendered == nil {
		m.rendered = map[registration]*Objects{}
	}
	m.rendered[registration{args.TypeToken, args.Name}] = objects
	return "", resource.ToResourcePropertyMap(property.NewMap(outputs)), nil
}

// Call implements pulumi.MockResourceMonitor.
func (m *Mocks) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if args.Token != GetNodesToken {
		if m.Next != nil {
			return m.Next.Call(args)
		}
		return nil, fmt.Errorf("nothing answers the function %s: set Mocks.Next", args.Token)
	}
	network, err := settings.ParseNodeQuery(resource.FromResourcePropertyMap(args.Args))
	if err != nil {
		return nil, fmt.Errorf("getNodes is refused:\n%w", err)
	}
	return resource.PropertyMap{"nodes": resource.ToResourcePropertyValue(render.Nodes(network))}, nil
}
