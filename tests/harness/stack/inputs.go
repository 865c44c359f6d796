package stack

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"sigs.k8s.io/yaml"
)

// Inputs are a component's inputs with no SDK between: nested map[string]any and []any, with plain values
// or Pulumi outputs at the leaves. Its methods return edited copies.
type Inputs map[string]any

// ElementType makes Inputs a pulumi.Input.
func (Inputs) ElementType() reflect.Type { return reflect.TypeFor[map[string]any]() }

// OnePod returns the least that both components accept without a warning: a template with a probe.
func OnePod() Inputs {
	return Inputs{}.With(`template: {spec: {containers: [{name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}}]}}`)
}

// ThreeNodes returns a network of the one-node instances a, b and c, on the image node:1.
func ThreeNodes() Inputs { return OnePod().With(`instances: {a: {}, b: {}, c: {}}`) }

// WithMounts is ThreeNodes whose container mounts some volumes, given as YAML list items.
func WithMounts(mounts string) Inputs {
	return ThreeNodes().With(`template: {spec: {containers: [{name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}, volumeMounts: [%s]}]}}`, mounts)
}

// WithStorage is ThreeNodes with a volume of 1Gi, named data.
func WithStorage() Inputs {
	return WithMounts(`{name: data, mountPath: /data}`).With(`storage: {data: {size: 1Gi}}`)
}

// WithServices is ThreeNodes with a volume of files, named config, and a client Service, named rpc.
func WithServices() Inputs {
	return WithMounts(`{name: config, mountPath: /config}`).With(`{files: {config: {data: {a: one}}}, services: {rpc: {spec: {ports: [{name: rpc, port: 80}]}}}}`)
}

// WithContainer is ThreeNodes whose container has some more fields.
func WithContainer(fields map[string]any) Inputs {
	container := Inputs(fields).With(`{name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}}`)
	return ThreeNodes().Set("template.spec.containers", []any{map[string]any(container)})
}

// With lays YAML text, formatted with the arguments, over the inputs. Maps merge, null removes a key, and
// anything else replaces. It panics on text that is not YAML.
func (in Inputs) With(format string, args ...any) Inputs {
	var layer map[string]any
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), &layer); err != nil {
		panic(fmt.Errorf("inputs %q: %w", format, err))
	}
	return merge(in, layer)
}

// Set is With for one value, which may be an output, at a path of map keys such as "instances.a.image".
func (in Inputs) Set(path string, value any) Inputs {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		inner, _ := in[key].(map[string]any)
		value = map[string]any(Inputs(inner).Set(rest, value))
	}
	edited := Inputs{}
	maps.Copy(edited, in)
	edited[key] = value
	return edited
}

func merge(base, layer map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range layer {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			inner, _ := merged[key].(map[string]any)
			merged[key] = merge(inner, value)
		default:
			merged[key] = value
		}
	}
	return merged
}

type component struct {
	pulumi.ResourceState
	Outputs pulumi.MapOutput `pulumi:""`
}

// Network returns a program that registers a NodeNetwork, and exports its outputs as one map under its name.
// It turns the trial off unless the inputs set one, since that would add a minute to each rollout.
func Network(name string, inputs Inputs, options ...pulumi.ResourceOption) pulumi.RunFunc {
	if rollout, isMap := inputs["rollout"].(map[string]any); inputs["rollout"] == nil || isMap && rollout["trialSeconds"] == nil {
		inputs = inputs.Set("rollout.trialSeconds", 0)
	}
	return AsWritten(name, inputs, options...)
}

// AsWritten is Network with every default, the trial included.
func AsWritten(name string, inputs Inputs, options ...pulumi.ResourceOption) pulumi.RunFunc {
	return register("nodenetwork:index:NodeNetwork", name, inputs, options)
}

// Net is Network under the name that most tests use.
func Net(inputs Inputs, options ...pulumi.ResourceOption) pulumi.RunFunc {
	return Network("net", inputs, options...)
}

// Deployment is Network for a SpreadDeployment.
func Deployment(name string, inputs Inputs, options ...pulumi.ResourceOption) pulumi.RunFunc {
	return register("nodenetwork:index:SpreadDeployment", name, inputs, options)
}

// All returns a program that runs all of the given ones.
func All(programs ...pulumi.RunFunc) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		for _, program := range programs {
			if err := program(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

func register(token, name string, inputs Inputs, options []pulumi.ResourceOption) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		var resource component
		if err := ctx.RegisterRemoteComponentResource(token, name, inputs, &resource, options...); err != nil {
			return err
		}
		ctx.Export(name, resource.Outputs)
		return nil
	}
}
