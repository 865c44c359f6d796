package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"go.yaml.in/yaml/v3"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// baseInputs are what a script's first edit is laid over.
var baseInputs = map[string]any{"namespace": namespace, "image": "node:1", "template": tree.Plain(tree.Get(Program{}.Inputs(), "template"))}

func (p *player) edit(text string) error {
	var layer map[string]any
	err := yaml.Unmarshal([]byte(text), &layer)
	p.inputs = merged(p.inputs, layer)
	return err
}

// merged lays one map over another. Maps merge, null removes a key, and anything else replaces.
func merged(base, layer map[string]any) map[string]any {
	result := map[string]any{}
	maps.Copy(result, base)
	for key, value := range layer {
		switch value := value.(type) {
		case nil:
			delete(result, key)
		case map[string]any:
			inner, _ := result[key].(map[string]any)
			result[key] = merged(inner, value)
		default:
			result[key] = value
		}
	}
	return result
}

var variable = regexp.MustCompile(`\$\([\w-]+\)`)

// expand fills in what a script cannot know or would not want to spell.
func (p *player) expand(text string) (expanded string, err error) {
	expanded = variable.ReplaceAllStringFunc(text, func(found string) string {
		switch name := found[2 : len(found)-1]; {
		case name == "steps":
			steps, _ := json.Marshal(tree.Plain(everyStep)) // Plain values always convert.
			return string(steps)
		case name == "is-healthy":
			step, _ := json.Marshal(tree.Plain(stepOf(lifecycle.IsHealthy))) // As above.
			return string(step)
		case name == "host" && p.struckHost != "":
			return p.struckHost
		case p.claims[name] != nil:
			return network.Entry(p.claims[name])
		}
		err = fmt.Errorf("%s has no value", found)
		return found
	})
	return expanded, err
}

// programOf describes inputs in the terms that the model and the judges go by.
func programOf(inputs map[string]any) (Program, error) {
	program := Program{Written: resource.FromResourcePropertyValue(resource.NewPropertyValue(inputs))}
	c, err := compile(program)
	if err != nil {
		return program, err
	}
	parsed, _, _ := settings.ParseNetwork(networkName, program.Written.AsMap()) // compile has read it.
	program.Policy, program.Replace, program.TakeOver = c.whole.Spec.Policy, c.whole.Spec.Storage.Replace, parsed.TakeOver
	program.Written = tree.Map(program.Written.AsMap().Delete("replaceClaims").AsMap())
	for i, instance := range parsed.Instances {
		set := c.whole.Sets[i]
		pod := &set.Spec.Template.Spec
		program.Instances = append(program.Instances, Instance{Name: instance.Name, Image: imageOf(pod), Replicas: instance.Replicas})
		program.Steps, program.Spread = !tree.Get(instance.Lifecycle, string(lifecycle.CanStop)).IsNull(), instance.Spread.Hosts
		program.Health = !tree.Get(instance.Lifecycle, string(lifecycle.IsHealthy)).IsNull()
		program.CPUs, program.InPlace = int(cpusOf(pod)), len(pod.Containers[0].ResizePolicy) > 0
		if instance.Place != parsed.Instances[0].Place {
			program.Last = instance.Name
		}
		if program.Canary && !instance.Held {
			if program.Only != "" {
				return program, errors.New("the model takes one instance in rollout.only")
			}
			program.Only = instance.Name
		}
		for _, claim := range set.Spec.VolumeClaimTemplates {
			if claim.Spec.StorageClassName == nil || claim.Name != "data" && claim.Name != "logs" {
				return program, errors.New("the model takes the volumes data and logs, each with a storageClassName")
			}
		}
		program.describeVolumes(set.Spec.VolumeClaimTemplates)
	}
	return program, nil
}
