// Package bench_test measures a NodeNetwork beside the same StatefulSets on raw pulumi-kubernetes and on OpenTofu.
package bench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/tofu"
)

// images maps each instance to its image.
type images map[string]string

// upgraded returns one-node instances, of which the first few have the given version and the rest the one before.
func upgraded(instances, few, version int) images {
	all := images{}
	for i := range instances {
		if i == few {
			version--
		}
		all[fmt.Sprintf("i%03d", i)] = fmt.Sprintf("node:%d", version)
	}
	return all
}

// tool deploys a network that has the tool's name.
type tool struct {
	name           string
	apply, preview func(images)
}

// A stack saves its state once in an update, unless it has backendDefaults. The file backend then writes all of it at every step.
var backendDefaults = []string{"PULUMI_SKIP_CHECKPOINTS=", "PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS="}

// newStack has its programs collect garbage as they would for a user, whatever the tests were started with.
func newStack(b *testing.B, c *cluster.Cluster, env ...string) *stack.Stack {
	env = append([]string{"GOGC=", "GOMEMLIMIT=", "PULUMI_SKIP_CHECKPOINTS=true"}, env...)
	return stack.New(b, stack.Options{Kubeconfig: c.Direct(), Passphrase: true, Env: env})
}

func inputs(wanted images) stack.Inputs {
	instances := map[string]any{}
	for name, image := range wanted {
		instances[name] = map[string]any{"image": image}
	}
	return stack.OnePod().With(`spreadHosts: true`).Set("instances", instances)
}

func onPulumi(b *testing.B, c *cluster.Cluster, name string, program func(images) pulumi.RunFunc, env ...string) tool {
	s := newStack(b, c, env...)
	return tool{
		name:    name,
		apply:   func(wanted images) { s.Up(program(wanted)) },
		preview: func(wanted images) { s.Preview(program(wanted), "--expect-no-changes") },
	}
}

func ours(b *testing.B, c *cluster.Cluster, env ...string) tool {
	return onPulumi(b, c, "ours", func(wanted images) pulumi.RunFunc { return stack.Network("ours", inputs(wanted)) }, env...)
}

// raw registers the objects that a NodeNetwork renders, with RollingUpdate, straight with the Kubernetes provider.
func raw(b *testing.B, c *cluster.Cluster) tool {
	return onPulumi(b, c, "raw", func(wanted images) pulumi.RunFunc {
		values := resource.NewPropertyMapFromMap(inputs(wanted).With(`{namespace: default, rollout: {strategy: kubernetes}}`))
		network, _, err := settings.ParseNetwork("raw", resource.FromResourcePropertyMap(values))
		require.NoError(b, err)
		objects := render.Network(network).All()
		return func(ctx *pulumi.Context) error {
			for _, object := range objects {
				body := stack.Inputs(tree.Plain(property.New(object.Body)).(map[string]any))
				if err := ctx.RegisterResource(object.Token(), object.Name, body, &struct{ pulumi.CustomResourceState }{}); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// bare registers only a StatefulSet for each instance, with no spread term, no Service and no budget.
func bare(b *testing.B, c *cluster.Cluster, env ...string) tool {
	const set = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: bare-%[1]s}, spec: {serviceName: bare-nodes, selector: {matchLabels: %[2]s},
		template: {metadata: {labels: %[2]s}, spec: {containers: [{name: node, image: %[3]q, readinessProbe: {tcpSocket: {port: 3001}}}]}}}}`
	return onPulumi(b, c, "bare", func(wanted images) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			for name, image := range wanted {
				body := stack.Inputs{}.With(set, name, "{role: node, network: bare, instance: "+name+"}", image)
				if err := ctx.RegisterResource("kubernetes:apps/v1:StatefulSet", name, body, &struct{ pulumi.CustomResourceState }{}); err != nil {
					return err
				}
			}
			return nil
		}
	}, env...)
}

func openTofu(b *testing.B, c *cluster.Cluster) tool {
	project := tofu.New(b, c.Direct(), os.DirFS("testdata"))
	variable := func(wanted images) string {
		text, err := json.Marshal(wanted)
		require.NoError(b, err)
		return "-var=images=" + string(text)
	}
	return tool{
		name:    "tofu",
		apply:   func(wanted images) { project.Apply(variable(wanted)) },
		preview: func(wanted images) { project.Run("plan", "-detailed-exitcode", variable(wanted)) },
	}
}
