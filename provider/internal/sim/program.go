package sim

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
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

func isBad(image string) bool {
	return slices.Contains(badImages, image) || image == LateImage || image == unhealthyImage || image == sickeningImage
}

// The storage classes. A volume of the local one is pinned to its first host.
const standardClass, localClass = "standard", "local"

// Program is a NodeNetwork's inputs. Edits keep Protect and InPlace.
type Program struct {
	Instances []Instance
	// First and Last are the instances that rollout.order names, if any, and Only that of rollout.only.
	First, Last, Only string
	// Steps gives the network every lifecycle step but isHealthy, and Health gives it that.
	Steps, Health bool
	Spread        settings.Strength
	// Gibibytes is the size of each node's volume. With 0 there is none.
	Gibibytes int
	Class     string
	// Logs adds a second volume, and Replace is replaceClaims.
	Logs    bool
	Replace []string
	// Shadowed gives the template a volume of the claim's name, as charts do.
	Shadowed bool
	// CPUs is what each node asks for, and InPlace lets that change with no restart.
	CPUs    int
	InPlace bool
	// Tier numbers the label of the pods that a client Service selects by, and Behind is its instance, if it has one. With 0 there is none.
	Tier   int
	Behind string
	// Files numbers the content of the network's files. With 0 there are none.
	Files    int
	TakeOver bool
	// Protect is the resource option.
	Protect bool
	policy.Policy
	// Written is a script's inputs, but for replaceClaims. The other fields then only describe them.
	Written property.Value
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
			names = append(names, naming.NodeName(networkName+"-"+instance.Name, ordinal))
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
	say(p.CPUs > 0, "%d CPUs", p.CPUs)
	say(p.InPlace, "resizePolicy")
	say(p.Logs, "logs")
	say(p.Files > 0, "files %d", p.Files)
	say(p.Tier > 0, "a Service for tier %d of instance %q", p.Tier, p.Behind)
	say(p.TakeOver, "takeOver")
	say(len(p.Replace) > 0, "replaceClaims %v", p.Replace)
	say(p.PrePull, "prePull")
	say(p.Shadowed && p.Gibibytes > 0, "a template volume of the claim's name")
	say(p.Protect, "protect")
	say(p.MaxUnavailable != 1, "maxUnavailable %d", p.MaxUnavailable)
	say(!p.DisruptionBudget, "no disruptionBudget")
	say(p.PlacementCheck != policy.Refuse, "placementCheck %s", p.PlacementCheck)
	say(p.First != "", "%s first", p.First)
	say(p.Last != "", "%s last", p.Last)
	say(p.Only != "", "only %s", p.Only)
	say(p.Paused, "paused")
	say(p.StopAfterSeconds > 0, "stopAfterSeconds %d", p.StopAfterSeconds)
	say(p.ByZone, "byZone")
	say(p.Steps, "lifecycle")
	say(p.Health, "isHealthy")
	say(p.TrialSeconds != 0, "trialSeconds %d", max(0, p.TrialSeconds))
	say(p.Reverts(), "onFailure revert")
	say(p.IgnoreUnhealthy, "ignoreUnhealthy")
	say(!p.WaitForNewNodes, "no waitForNewNodes")
	say(p.MinReadySeconds > 0, "minReadySeconds %d", p.MinReadySeconds)
	say(true, "timeoutSeconds %d", p.TimeoutSeconds)
	return strings.Join(words, ", ")
}

// describeVolumes sets the storage to what some claim templates have.
func (p *Program) describeVolumes(templates []corev1.PersistentVolumeClaim) {
	for _, claim := range templates {
		if claim.Name == "logs" {
			p.Logs = true
		} else {
			p.Gibibytes, p.Class = int(claim.Spec.Resources.Requests.Storage().Value()>>30), *claim.Spec.StorageClassName
		}
	}
}

func (p Program) equal(other Program) bool { return reflect.DeepEqual(p, other) }

// Inputs returns the program as a user would write it.
func (p Program) Inputs() property.Value {
	inputs := p.Written
	if inputs.IsNull() {
		inputs = p.drawnInputs()
	}
	for _, entry := range p.Replace {
		inputs = tree.Append(inputs, property.New(entry), "replaceClaims")
	}
	return inputs
}

func (p Program) drawnInputs() property.Value {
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
	p.addControls(rollout)
	inputs := tree.Fields{
		"namespace": property.New(namespace), "instances": tree.Map(instances), "rollout": tree.Map(rollout),
		"maxUnavailable": tree.Int(p.MaxUnavailable), "disruptionBudget": property.New(p.DisruptionBudget),
		"placementCheck": property.New(string(p.PlacementCheck)), "rebalance": property.New(p.Rebalance && p.Spread != settings.Off),
		"spreadHosts": property.New(p.Spread != settings.Off), "spreadHostsRequired": property.New(p.Spread == settings.Required),
	}
	if p.Steps {
		inputs["lifecycle"] = everyStep
	}
	if p.Health {
		inputs["lifecycle"] = tree.Set(inputs["lifecycle"], stepOf(lifecycle.IsHealthy), string(lifecycle.IsHealthy))
	}
	if p.Gibibytes > 0 {
		container["volumeMounts"] = tree.List(tree.Strings(map[string]string{"name": "data", "mountPath": "/data"}))
		inputs["storage"] = tree.Map(tree.Fields{"data": tree.Strings(map[string]string{"size": fmt.Sprint(p.Gibibytes, "Gi"), "storageClassName": p.Class})})
	}
	if p.Logs {
		container["volumeMounts"] = tree.Append(container["volumeMounts"], tree.Strings(map[string]string{"name": "logs", "mountPath": "/logs"}))
		inputs["storage"] = tree.Set(inputs["storage"], tree.Strings(map[string]string{"size": "1Gi", "storageClassName": standardClass}), "logs")
	}
	if p.Files > 0 {
		container["volumeMounts"] = tree.Append(container["volumeMounts"], tree.Strings(map[string]string{"name": filesVolume, "mountPath": "/config"}))
		inputs["files"] = tree.Set(property.Value{}, property.New(fmt.Sprint("version ", p.Files)), filesVolume, "data", "node.conf")
	}
	if p.TakeOver {
		inputs["takeOver"] = property.New(true)
	}
	if p.InPlace {
		container["resizePolicy"] = tree.List(tree.Strings(map[string]string{"resourceName": "cpu", "restartPolicy": "NotRequired"}))
	}
	if p.CPUs > 0 {
		container["resources"] = tree.Set(property.Value{}, tree.Int(p.CPUs), "requests", "cpu")
	}
	inputs["template"] = tree.Set(property.Value{}, tree.List(tree.Map(container)), "spec", "containers")
	if p.Tier > 0 {
		tier := tree.Strings(map[string]string{"tier": fmt.Sprint(p.Tier)})
		rpc := tree.Fields{"spec": tree.Map(tree.Fields{"selector": tier, "ports": tree.List(tree.Map(tree.Fields{"port": tree.Int(3001)}))})}
		if p.has(p.Behind) {
			rpc["instance"] = property.New(p.Behind)
		}
		inputs["template"], inputs["services"] = tree.Set(inputs["template"], tier, "metadata", "labels"), tree.Map(tree.Fields{"rpc": tree.Map(rpc)})
	}
	if p.Shadowed && p.Gibibytes > 0 {
		volume := tree.Map(tree.Fields{"name": property.New("data"), "persistentVolumeClaim": tree.Strings(map[string]string{"claimName": "data"})})
		inputs["template"] = tree.Set(inputs["template"], tree.List(volume), "spec", "volumes")
	}
	return tree.Map(inputs)
}

func (p Program) order() []string {
	return slices.DeleteFunc([]string{p.First, "*", p.Last}, func(name string) bool { return name == "" })
}

func (p Program) addControls(rollout tree.Fields) {
	var order []property.Value
	for _, name := range p.order() {
		order = append(order, property.New(name))
	}
	if len(order) > 1 {
		rollout["order"] = tree.List(order...)
	}
	if p.Only != "" {
		rollout["only"] = tree.List(property.New(p.Only))
	}
	if p.TrialSeconds != 0 {
		rollout["trialSeconds"] = tree.Int(max(0, p.TrialSeconds))
	}
	if p.Reverts() {
		rollout["onFailure"] = property.New(string(p.OnFailure))
	}
	if p.StopAfterSeconds > 0 {
		rollout["stopAfterSeconds"] = tree.Int(p.StopAfterSeconds)
	}
	rollout["paused"], rollout["byZone"], rollout["prePull"] = property.New(p.Paused), property.New(p.ByZone), property.New(p.PrePull)
}
