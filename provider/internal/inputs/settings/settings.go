// Package settings turns a resource's inputs into validated settings: it decodes them, applies
// inheritance, and collects every fault with its path.
//
// What decides names and counts becomes a Go value. Everything else stays a property.Value, in which an
// unknown or secret leaf is one opaque leaf. A null property.Value means "unset".
package settings

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// Network is a NodeNetwork with defaults and inheritance applied.
type Network struct {
	Name      string
	Namespace property.Value
	Keys      naming.Keys
	// Instances are in rollout order: by Place, and then by name.
	Instances []Instance
	policy.Policy
	Headless          Headless
	Services          []Service
	Labels            property.Value
	Annotations       property.Value
	ExternallyManaged []string
	// Replacements are sorted by their entries.
	Replacements []Replacement
	TakeOver     bool
}

// Selector selects the network's nodes.
func (n Network) Selector() map[string]string { return n.Keys.Selector(n.Name) }

// Instance is one StatefulSet's settings, merged over the network's.
type Instance struct {
	Name        string
	StatefulSet string
	Replicas    int
	Spread      Spread
	Template    property.Value
	// Storage and Files are sorted by name. Files has only the volumes that Template mounts.
	Storage []Volume
	Files   []Files
	// Lifecycle has the shape of lifecycle.Steps.
	Lifecycle property.Value
	// Place is its index in rollout.order, where the instances that are not named share one.
	Place int
	// Held means that rollout.only leaves it out.
	Held bool
}

// Spread says how firmly pods keep apart.
type Spread struct {
	Hosts, Zones Strength
}

// Strength is what a pair of spread inputs, such as spreadHosts and spreadHostsRequired, comes to.
type Strength int

// The strengths, weakest first.
const (
	Off Strength = iota
	Preferred
	Required
)

// Volume is one entry of storage.
type Volume struct {
	Name string
	// Path is where the user wrote it: the instance's entry if it has one, or else the network's.
	Path string
	// Size is spelled as the API server stores it: 1024Mi is 1Gi.
	Size                                      property.Value
	StorageClassName                          property.Value
	AccessModes                               property.Value
	DataSource                                property.Value
	Labels, Annotations, VolumeMode, Selector property.Value
}

// Files is one entry of files.
type Files struct {
	Name string
	// Path is the input where the user wrote it. Entries with one Path have the same content.
	Path        string
	Data        property.Value
	Secret      bool
	DefaultMode property.Value
}

// Headless describes the Service that gives the nodes their addresses.
type Headless struct {
	// Name is empty for the default, also where that is spelled out.
	Name                       string
	Ports, Labels, Annotations property.Value
}

// Service is one entry of services.
type Service struct {
	// Name is the entry's key, and ExactName its input `name`.
	Name, ExactName     string
	Spec                property.Value
	Labels, Annotations property.Value
	Instance            string
	PerNode             bool
}

// Deployment is a SpreadDeployment with defaults applied.
type Deployment struct {
	Name              string
	Annotations       property.Value
	Namespace         property.Value
	Template          property.Value
	Replicas          int
	Spread            Spread
	MaxUnavailable    int
	DisruptionBudget  bool
	ExternallyManaged []string
}
