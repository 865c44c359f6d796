package disks_test

import (
	"context"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestAClaimTemplatesDetailsCanBeAddedEditedAndRemovedWithNoRestart(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := twoNodes("data").With(`headlessService: {name: peers}`)
	s.Up(stack.Net(inputs))
	old, watch := c.Claims(), c.Watch(nodes)
	template := func() corev1.PersistentVolumeClaim { return c.StatefulSet("net-a").Spec.VolumeClaimTemplates[0] }

	labelled := inputs.With(`{replicas: 3, storage: {data: {labels: {backup: daily}, annotations: {owner: ops}}}}`)
	stack.AssertSays(t, s.Preview(stack.Net(labelled)), "created again", "only new claims get the edited labels")
	s.Up(stack.Net(labelled))
	assert.Equal(t, []string{"daily", "ops"}, []string{c.Claim("data-net-a-2").Labels["backup"], c.Claim("data-net-a-2").Annotations["owner"]})
	s.ExpectNoChanges(stack.Net(labelled))

	selecting := inputs.With(`{replicas: 3, storage: {data: {selector: {matchLabels: {disk: ssd}}}}}`)
	s.Up(stack.Net(selecting))
	assert.Empty(t, template().Labels)
	assert.Equal(t, "ssd", template().Spec.Selector.MatchLabels["disk"])

	inputs = inputs.With(`replicas: 3`)
	s.Up(stack.Net(inputs))
	assert.Nil(t, template().Spec.Selector)
	assert.NotContains(t, c.StatefulSet("net-a").Annotations, "nodenetwork/claim-details")
	s.ExpectNoChanges(stack.Net(inputs))
	assert.Empty(t, watch.Restarts())
	assertUntouched(t, c, old...)

	raw := inputs.With(`{storage: {data: {volumeMode: Block}}, template: {spec: {containers: [{name: node, image: "node:1", volumeDevices: [{name: data, devicePath: /dev/data}]}]}}}`)
	entries := offered(s.AssertRefused(c, stack.Net(raw), `storage.data.volumeMode: changes between a file system and a raw device`))
	s.Up(stack.Net(raw.Set("replaceClaims", entries)))
	assertReplaced(t, c, old...)
	assert.Equal(t, corev1.PersistentVolumeBlock, *c.Claim("data-net-a-0").Spec.VolumeMode)
}

func TestClaimLabelsFromATransformOutlastAnEditOfStorage(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	transform := pulumi.Transforms([]pulumi.ResourceTransform{func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		if args.Type != "kubernetes:apps/v1:StatefulSet" {
			return nil
		}
		first := args.Props["spec"].(pulumi.Map)["volumeClaimTemplates"].(pulumi.Array)[0]
		first.(pulumi.Map)["metadata"].(pulumi.Map)["labels"] = pulumi.StringMap{"backup": pulumi.String("daily")}
		return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
	}})
	s.Up(stack.Network("net", twoNodes("data"), transform))
	s.Up(stack.Network("net", twoNodes("data", "logs"), transform))
	assert.Equal(t, map[string]string{"backup": "daily"}, c.StatefulSet("net-a").Spec.VolumeClaimTemplates[0].Labels)
	s.ExpectNoChanges(stack.Network("net", twoNodes("data", "logs"), transform))
}
