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

// newStack saves its state once in an update. The file backend would otherwise write all of it at every step.
// Its programs collect garbage as they would for a user, whatever the tests were started with.
func newStack(b *testing.B, c *cluster.Cluster) *stack.Stack {
	return stack.New(b, stack.Options{Kubeconfig: c.Direct(), Passphrase: true, Env: []string{"GOGC=", "GOMEMLIMIT=", "PULUMI_SKIP_CHECKPOINTS=true"}})
}

func inputs(wanted images) stack.Inputs {
	instances := map[string]any{}
	for name, image := range wanted {
		instances[name] = map[string]any{"image": image}
	}
	return stack.OnePod().With(`spreadHosts: true`).Set("instances", instances)
}

func onPulumi(b *testing.B, c *cluster.Cluster, name string, program func(images) pulumi.RunFunc) tool {
	s := newStack(b, c)
	return tool{
		name:    name,
		apply:   func(wanted images) { s.Up(program(wanted)) },
		preview: func(wanted images) { s.Preview(program(wanted), "--expect-no-changes") },
	}
}

func ours(b *testing.B, c *cluster.Cluster) tool {
	return onPulumi(b, c, "ours", func(wanted images) pulumi.RunFunc { return stack.Network("ours", inputs(wanted)) })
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
