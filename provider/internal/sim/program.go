package sim

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/preflight"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/tree"
)

const networkName, namespace = "net", "default"

// Images that never turn Ready, and one whose pods admission rejects. Every other image works.
const (
	MissingImage    = "node:missing"
	InvalidImage    = "node:invalid"
	CrashingImage   = "node:crashing"
	NeverReadyImage = "node:never-ready"
	rejectedImage   = "node:rejected"
)

var badImages = []string{MissingImage, InvalidImage, CrashingImage, NeverReadyImage, NeverReadyImage, rejectedImage}

func isBad(image string) bool { return slices.Contains(badImages, image) }

// The storage classes. A volume of the local one is pinned to its first host.
const standardClass, localClass = "standard", "local"

// Program is a NodeNetwork's inputs. Edits never remove a node, and keep Class and DisruptionBudget.
type Program struct {
	Instances []Instance
	// First is the instance that rollout.order names, if any.
	First  string
	Spread settings.Strength
	// Gibibytes is the size of each node's volume. With 0 there is none.
	Gibibytes int
	Class     string
	network.Policy
}

// Instance is one of a Program's.
type Instance struct {
	Name, Image string
	Replicas    int
}

// Nodes names the program's nodes.
func (p Program) Nodes() (names []string) {
	for _, instance := range p.Instances {
		for ordinal := range instance.Replicas {
			names = append(names, render.NodeName(networkName+"-"+instance.Name, ordinal))
		}
	}
	return names
}

// String names the inputs that differ from their defaults.
func (p Program) String() string {
	var words []string
	say := func(set bool, format string, args ...any) {
		if set {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	for _, instance := range p.Instances {
		say(true, "%s: %d of %s", instance.Name, instance.Replicas, instance.Image)
	}
	say(p.Spread == settings.Preferred, "spreadHosts")
	say(p.Spread == settings.Required, "spreadHostsRequired")
	say(p.Rebalance && p.Spread != settings.Off, "rebalance")
	say(p.Gibibytes > 0, "%dGi %s", p.Gibibytes, p.Class)
	say(p.MaxUnavailable != 1, "maxUnavailable %d", p.MaxUnavailable)
	say(!p.DisruptionBudget, "no disruptionBudget")
	say(p.PlacementCheck != settings.Refuse, "placementCheck %s", p.PlacementCheck)
	say(p.First != "", "%s first", p.First)
	say(p.IgnoreUnhealthy, "ignoreUnhealthy")
	say(!p.WaitForNewNodes, "no waitForNewNodes")
	say(p.MinReadySeconds > 0, "minReadySeconds %d", p.MinReadySeconds)
	say(true, "timeoutSeconds %d", p.TimeoutSeconds)
	return strings.Join(words, ", ")
}

func (p Program) equal(other Program) bool { return reflect.DeepEqual(p, other) }

// Inputs returns the program as a user would write it.
func (p Program) Inputs() property.Value {
	container := tree.Fields{
		"name":           property.New("node"),
		"readinessProbe": tree.Set(property.Value{}, tree.Int(3001), "tcpSocket", "port"),
	}
	instances := tree.Fields{}
	for _, instance := range p.Instances {
		instances[instance.Name] = tree.Map(tree.Fields{"image": property.New(instance.Image), "replicas": tree.Int(instance.Replicas)})
	}
	rollout := tree.Fields{
		"timeoutSeconds": tree.Int(p.TimeoutSeconds), "minReadySeconds": tree.Int(p.MinReadySeconds),
		"waitForNewNodes": property.New(p.WaitForNewNodes), "ignoreUnhealthy": property.New(p.IgnoreUnhealthy),
	}
	if p.First != "" {
		rollout["order"] = tree.List(property.New(p.First))
	}
	inputs := tree.Fields{
		"namespace": property.New(namespace), "instances": tree.Map(instances), "rollout": tree.Map(rollout),
		"maxUnavailable": tree.Int(p.MaxUnavailable), "disruptionBudget": property.New(p.DisruptionBudget),
		"placementCheck": property.New(string(p.PlacementCheck)), "rebalance": property.New(p.Rebalance && p.Spread != settings.Off),
		"spreadHosts": property.New(p.Spread != settings.Off), "spreadHostsRequired": property.New(p.Spread == settings.Required),
	}
	if p.Gibibytes > 0 {
		container["volumeMounts"] = tree.List(tree.Strings(map[string]string{"name": "data", "mountPath": "/data"}))
		inputs["storage"] = tree.Map(tree.Fields{"data": tree.Strings(map[string]string{"size": fmt.Sprint(p.Gibibytes, "Gi"), "storageClassName": p.Class})})
	}
	inputs["template"] = tree.Set(property.Value{}, tree.List(tree.Map(container)), "spec", "containers")
	return tree.Map(inputs)
}

// compiled is a program as the real front half reads and renders it.
type compiled struct {
	Program
	settings settings.Network
	edit     preflight.Edit
	spec     network.Spec
}

func compile(program Program) (*compiled, error) {
	parsed, _, err := settings.ParseNetwork(networkName, program.Inputs().AsMap())
	if err != nil {
		return nil, err
	}
	edit, err := preflight.EditOf(parsed, render.Network(parsed).StatefulSets)
	return &compiled{Program: program, settings: parsed, edit: edit, spec: network.SpecOf(parsed)}, err
}
