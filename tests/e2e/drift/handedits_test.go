package drift_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// These tests show each statement of the runbook on edits with kubectl.

func TestScalingByHandConflictsUnlessReplicasAreExternallyManaged(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.ThreeNodes()
	s.Up(stack.Net(inputs))
	c.Kubectl("scale", "statefulset/net-a", "--replicas=3")
	c.AwaitReady(nodes, 5)
	s.ExpectNoChanges(stack.Net(inputs))

	watch := c.Watch(nodes)
	inputs = inputs.With(`image: "node:2"`)
	s.AssertRefused(c, stack.Net(inputs), `net-a.*spec.replicas.*kubectl`, `externallyManaged`)

	inputs = inputs.With(`externallyManaged: [spec.replicas]`)
	stack.AssertSays(t, s.Preview(stack.Net(inputs)), `5 nodes will restart`)
	s.Up(stack.Net(inputs))
	assert.Equal(t, []string{"net-a-2", "net-a-1", "net-a-0", "net-b-0", "net-c-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	c.Kubectl("wait", "pdb/net", "--for=jsonpath={.status.desiredHealthy}=4")
	s.ExpectNoChanges(stack.Net(inputs))

	s.Up(stack.Net(inputs.With(`{externallyManaged: null, annotations: {pulumi.com/patchForce: "true"}}`)))
	c.AwaitReady(nodes, 3)
}

func TestPatchesByHandLastUntilTheNextUpdateUnlessTheyAreSomeoneElses(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.ThreeNodes()
	s.Up(stack.Net(inputs))
	const patch = `{"spec":{"template":{"spec":{"nodeSelector":{"kubernetes.io/os":"linux"}}}}}`
	patched := func(set string) bool { return c.StatefulSet(set).Spec.Template.Spec.NodeSelector != nil }
	c.Kubectl("patch", "statefulset/net-a", "-p", patch)
	c.Kubectl("patch", "statefulset/net-b", "-p", patch, "--field-manager=oncall")
	// This is the request that `kubectl edit` sends.
	c.Kubectl("patch", "statefulset/net-c", "-p", patch, "--field-manager=kubectl-edit")

	watch := c.Watch(nodes)
	stack.AssertSays(t, s.Up(stack.Net(inputs)), `net-a was edited with kubectl.*"kubectl-patch".*nodeSelector`, `net-c was edited with kubectl`)
	assert.Equal(t, []string{"net-a-0", "net-b-0", "net-c-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())

	inputs = inputs.With(`labels: {edit: first}`)
	s.Up(stack.Net(inputs))
	assert.Equal(t, []bool{false, true, false}, []bool{patched("net-a"), patched("net-b"), patched("net-c")})

	c.Kubectl("patch", "statefulset/net-a", "-p", patch)
	c.Kubectl("rollout", "restart", "statefulset/net-c")
	inputs = inputs.With(`{labels: {edit: second}, externallyManaged: [spec.template.spec.nodeSelector]}`)
	watch = c.Watch(nodes)
	s.Up(stack.Net(inputs))
	s.Up(stack.Net(inputs.With(`labels: {edit: third}`)))
	assert.True(t, patched("net-a"))
	assert.Equal(t, []string{"net-a-0", "net-c-0"}, watch.Restarts())
}

func TestAnImageSetByHandIsTakenBackWithPatchForce(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	// Until an object's first update, the provider's preview forces its way past any conflict.
	s.Up(stack.Net(stack.ThreeNodes().With(`labels: {team: chain}`)))
	c.Kubectl("set", "image", "statefulset/net-a", "node=node:hotfix")

	edited := stack.ThreeNodes().With(`image: "node:2"`)
	stack.AssertSays(t, s.PreviewFails(stack.Net(edited)), `net-a was edited with kubectl.*conflict.*patchForce`)
	forced := stack.Net(edited.With(`annotations: {pulumi.com/patchForce: "true"}`))
	s.Preview(forced)
	s.Up(forced)
	assert.Equal(t, "node:2", c.Images(nodes)["net-a-0"])
}

func TestScalingDownByHandIsRefusedWhereItWouldBlockTheRollout(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	c.Kubectl("scale", "statefulset/net-c", "--replicas=0")
	c.AwaitReady(nodes, 2)

	onlyA := stack.ThreeNodes().With(`instances: {a: {image: "node:2"}}`)
	s.AssertRefused(c, stack.Net(onlyA), `net-c.*spec.replicas was set to 0.*disruption budget`)
	s.Up(stack.Net(onlyA.With(`externallyManaged: [spec.replicas]`)))
	assert.Equal(t, map[string]string{"net-a-0": "node:2", "net-b-0": "node:1"}, c.Images(nodes))
}

func TestAnEditOfItsTemplateBringsBackAnInstanceThatWasScaledToZero(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	c.Kubectl("scale", "statefulset/net-c", "--replicas=0")
	c.AwaitReady(nodes, 2)

	s.Up(stack.Net(stack.ThreeNodes().With(`image: "node:2"`)))
	assert.Equal(t, map[string]string{"net-a-0": "node:2", "net-b-0": "node:2", "net-c-0": "node:2"}, c.Images(nodes))
}

func TestAnExternallyManagedFieldCountsInTheForecast(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	inputs := stack.OnePod().With(`{instances: {a: {}}, externallyManaged: [spec.template.spec.tolerations]}`)
	s.Up(stack.Net(inputs))
	for _, host := range cluster.Hosts(3) {
		c.Taint(host.Name, corev1.Taint{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule})
	}
	c.Kubectl("patch", "statefulset/net-a", "-p", `{"spec":{"template":{"spec":{"tolerations":[{"key":"dedicated","operator":"Exists"}]}}}}`)

	s.Up(stack.Net(inputs.With(`image: "node:2"`)))
	assert.Equal(t, "node:2", c.Images(nodes)["net-a-0"])
}

func TestAStatefulSetDeletedByHandIsWaitedOutAndMadeAgain(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := stack.Net(stack.ThreeNodes())
	s.Up(program)
	c.Kubectl("patch", "statefulset/net-a", "-p", `{"metadata":{"finalizers":["example.com/slow"]}}`)
	c.Kubectl("delete", "statefulset/net-a", "--wait=false")
	stack.AssertSays(t, s.Preview(program), `net-a is still being deleted`)
	stack.AssertSays(t, s.UpFails(stack.Net(stack.ThreeNodes().With(`rollout: {timeoutSeconds: 2}`))), `nothing was changed`, `net-a is still being deleted`)

	c.Kubectl("patch", "statefulset/net-a", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	c.AwaitReady(nodes, 2)
	stack.AssertSays(t, s.Preview(program), `net-a is not in the cluster. The update makes it again`)
	s.Up(program)
	c.AwaitReady(nodes, 3)
}

func TestAStatefulSetMadeAgainByHandStopsTheRolloutUntilARefresh(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	copied := filepath.Join(t.TempDir(), "net-b.yaml")
	require.NoError(t, os.WriteFile(copied, []byte(c.Kubectl("get", "statefulset/net-b", "-o", "yaml")), 0o600))
	c.Kubectl("replace", "--force", "--validate=false", "--filename", copied)
	c.AwaitPod("net-b-0", func(pod *corev1.Pod) bool {
		return cluster.IsReady(pod) && pod.OwnerReferences[0].UID == c.StatefulSet("net-b").UID
	})

	watch := c.Watch(nodes)
	edited := stack.Net(stack.ThreeNodes().With(`instances: {a: {image: "node:2"}, b: {}, c: {}}`))
	stack.AssertSays(t, s.UpFails(edited), `net-b is not the one that Pulumi knows.*--refresh`)
	assert.Empty(t, watch.Restarts())

	s.Up(edited, "--refresh")
	assert.Equal(t, []string{"net-a-0"}, watch.Restarts())
}
