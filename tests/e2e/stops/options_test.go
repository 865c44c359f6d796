package stops_test

import (
	"fmt"
	"testing"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var withB = ofA(1).With(`instances: {b: {replicas: 3}}`)

func TestAnInstanceIsNotRemovedByTheEditThatSetsProtect(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(withB))

	s.AssertRefused(c, stack.Net(ofA(1), pulumi.Protect(true)), `instances.b: cannot be removed while the NodeNetwork is protected`)

	t.Log("nor does protect stop the nodes that a paused update has yet to remove")
	watch := c.Watch(nodes)
	s.Up(stack.Net(ofA(1).With(`rollout: {paused: true}`)))
	stack.AssertSays(t, s.Up(stack.Net(ofA(1), pulumi.Protect(true))), `no longer has StatefulSet net-b, whose nodes run on`)
	assert.Empty(t, watch.Restarts())
}

func TestARemovedInstanceRunsOnUnderRetainOnDeleteWhateverPulumiHasSaved(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(withB))
	watch := c.Watch(nodes)
	retained := stack.Net(ofA(1), pulumi.RetainOnDelete(true), stack.EachStatefulSet(func(_ pulumi.Map, options *pulumi.ResourceOptions) { options.RetainOnDelete = false }))

	assert.NotContains(t, s.Preview(stack.Net(ofA(1), pulumi.RetainOnDelete(true))), "to delete")
	for _, program := range []pulumi.RunFunc{stack.Net(ofA(1), pulumi.RetainOnDelete(true)), retained, retained} {
		stack.AssertSays(t, s.Up(program), `no longer has StatefulSet net-b, whose nodes run on`)
	}
	assert.Empty(t, watch.Restarts())

	s.Up(stack.Net(ofA(1)))
	assertLeftInTurn(t, watch, "net-b-2", "net-b-1", "net-b-0")
}

func TestAnInstanceThatOnlyFailedUpdatesHaveHadRunsOnUnderRetainOnDelete(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	failing := fmt.Sprintf(`instances: {z: {image: %q}}`, cluster.InvalidImage)
	s.Up(stack.Net(ofA(1)))
	s.UpFails(stack.Net(withB.With("%s", failing)))
	c.AwaitReady("instance=b", 3)
	watch := c.Watch("instance=b")

	s.UpFails(stack.Net(ofA(1).With("%s", failing), pulumi.RetainOnDelete(true)))
	s.Up(stack.Net(ofA(1).With(`instances: {z: {}}`), pulumi.RetainOnDelete(true)))
	assert.Empty(t, watch.Restarts())
}

func TestATargetedUpdateNeitherAddsNorRemovesAnInstance(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(withB))
	watch := c.Watch(nodes)

	for _, program := range []pulumi.RunFunc{stack.Net(ofA(1)), stack.Net(ofA(1), pulumi.RetainOnDelete(true)), stack.Net(ofA(1).With(`rollout: {strategy: kubernetes}`))} {
		output := s.Up(program, "--target", "**StatefulSet::net-b")
		require.Empty(t, watch.Restarts(), output)
	}
	output := s.Up(stack.Net(ofA(1)), "--exclude", "**Guard::net")
	require.Empty(t, watch.Restarts(), output)

	// Nothing would record it, and a later update would delete it with its pods.
	stack.AssertSays(t, s.UpFails(stack.Net(withB.With(`instances: {c: {}}`)), "--target", "**StatefulSet::net-c"), `net-c is new.*--target-dependents`)

	s.Up(stack.Net(ofA(1)), "--exclude", "**Rollout::net")
	assertLeftInTurn(t, watch, "net-b-2", "net-b-1", "net-b-0")
}

func TestAnInstanceWhoseStatefulSetHasLostItsMarksIsNotDeletedWithItsPods(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(withB))
	s.Up(stack.Net(withB.Set("labels.edition", "second")))
	watch := c.Watch(nodes)
	c.Kubectl("label", "statefulset/net-b", "network-")

	wayOut := `instances.b: StatefulSet net-b has lost this network's labels.*kubectl label --overwrite .* statefulset/net-b network=net role=node`
	s.AssertRefused(c, stack.Net(ofA(1)), wayOut)
	s.AssertRefused(c, stack.Net(withB), wayOut)
	stack.AssertSays(t, s.UpFails(stack.Net(withB), "--refresh"), wayOut)
	c.Kubectl("label", "--overwrite", "statefulset/net-b", "network=net", "role=node")

	c.Kubectl("annotate", "statefulset/net-b", naming.DigestAnnotation+"-")
	s.AssertRefused(c, stack.Net(ofA(1)), `instances.b: StatefulSet net-b has lost the annotation`, `--refresh`)
	s.Up(stack.Net(withB.Set("labels.edition", "second")), "--refresh")
	assert.Empty(t, watch.Restarts())

	s.Up(stack.Net(ofA(1).Set("labels.edition", "second")))
	assertLeftInTurn(t, watch, "net-b-2", "net-b-1", "net-b-0")
}

func TestAStatefulSetThatWasDeletedAroundItsPodsIsNotReplaced(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	edited := stack.Net(withB.Set("labels.edition", "second"))
	s.Up(stack.Net(withB))
	s.Up(edited)

	watch := c.Watch(nodes)
	c.Kubectl("delete", "statefulset/net-b", "--cascade=orphan")
	assert.NotContains(t, s.Up(edited), "replace")
	assert.Empty(t, watch.Restarts())
}

// Each update replaces a resource beside the network, deleting it first, and edits the network.
func TestNoOptionThatReplacesAResourceStopsANode(t *testing.T) {
	for name, option := range map[string]func(other pulumi.Resource, edition string) pulumi.ResourceOption{
		"dependsOn": func(other pulumi.Resource, _ string) pulumi.ResourceOption {
			return pulumi.DependsOn([]pulumi.Resource{other})
		},
		"parent":      func(other pulumi.Resource, _ string) pulumi.ResourceOption { return pulumi.Parent(other) },
		"deletedWith": func(other pulumi.Resource, _ string) pulumi.ResourceOption { return pulumi.DeletedWith(other) },
		"replaceWith": func(other pulumi.Resource, _ string) pulumi.ResourceOption {
			return pulumi.ReplaceWith([]pulumi.Resource{other})
		},
		"replaceOnChanges and replacementTrigger": func(_ pulumi.Resource, edition string) pulumi.ResourceOption {
			return pulumi.Composite(pulumi.ReplaceOnChanges([]string{"*"}), pulumi.ReplacementTrigger(pulumi.String(edition)), pulumi.DeleteBeforeReplace(true))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, s := stack.OnSharedCluster(t)
			program := func(edition string) pulumi.RunFunc {
				return func(ctx *pulumi.Context) error {
					var other struct{ pulumi.CustomResourceState }
					properties := pulumi.ToMap(stack.Inputs{}.With(`{apiVersion: v1, kind: ConfigMap, metadata: {name: other}, immutable: true, data: {edition: %s}}`, edition))
					if err := ctx.RegisterResource("kubernetes:core/v1:ConfigMap", "other", properties, &other); err != nil {
						return err
					}
					return stack.Net(ofA(3).Set("labels.edition", edition), option(&other, edition))(ctx)
				}
			}
			s.Up(program("first"))
			uids, watch := c.UIDs(), c.Watch(nodes)

			update := s.StartUp(program("second"))
			_ = update.Wait() // It may pass or be refused.
			require.Contains(t, update.Output(), "ConfigMap other deleted original", update.Output())
			assert.Equal(t, uids, c.UIDs(), update.Output())
			assert.Empty(t, watch.Restarts(), update.Output())
		})
	}
}

func TestAProviderThatLeadsElsewhereDeletesNoRunningNetwork(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	other := cluster.WithHosts(t, 1)
	other.AddNamespace(c.Namespace, nil)
	inputs := ofA(3).Set("namespace", c.Namespace).With(`rollout: {strategy: kubernetes}`)
	through := func(args kubernetes.ProviderArgs) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			args := args // The SDK fills in defaults.
			provider, err := kubernetes.NewProvider(ctx, "ours", &args)
			if err != nil {
				return err
			}
			return stack.Net(inputs, pulumi.Provider(provider))(ctx)
		}
	}
	here, there := kubernetes.ProviderArgs{Kubeconfig: pulumi.String(c.Kubeconfig)}, kubernetes.ProviderArgs{Kubeconfig: pulumi.String(other.Kubeconfig)}
	s.Up(through(here))
	c.AwaitReady(nodes, 3)
	watch := c.Watch(nodes)

	for _, args := range []kubernetes.ProviderArgs{there, {RenderYamlToDirectory: pulumi.String(t.TempDir())}} {
		s.AssertRefused(c, through(args), `provider: its settings no longer lead to the cluster`)
	}
	assert.Empty(t, other.Requests().Where(cluster.Request.Writes))

	t.Log("going back is one more change of provider, which passes once Pulumi has stored it")
	stack.AssertSays(t, s.UpFails(through(here)), `keep them, and the same update passes`)
	s.Up(through(here))
	assert.Empty(t, watch.Restarts())

	t.Log("a network that is lost can be made again elsewhere")
	c.Kubectl("delete", "statefulset/net-a")
	s.Up(through(there))
	other.AwaitReady(nodes, 3)
}
