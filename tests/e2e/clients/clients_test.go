// Package clients_test shows with the real endpoints controller that a client Service keeps a Ready node.
package clients_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var nodes = cluster.Nodes("net")

func TestMain(m *testing.M) { cluster.Share(m) }

// watchFewest returns a function that gives the fewest Ready addresses that a Service has had since.
func watchFewest(t *testing.T, c *cluster.Cluster, service string, now int) func() int {
	c.Await("the endpoints of "+service, func() bool { return len(behind(c, service)) == now })
	changes, err := c.Client.DiscoveryV1().EndpointSlices(c.Namespace).Watch(t.Context(), metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service})
	require.NoError(t, err)
	var fewest atomic.Int64
	fewest.Store(int64(now))
	go func() {
		for change := range changes.ResultChan() {
			if slice, isSlice := change.Object.(*discoveryv1.EndpointSlice); isSlice {
				ready := slices.DeleteFunc(slice.Endpoints, func(endpoint discoveryv1.Endpoint) bool { return !*endpoint.Conditions.Ready })
				fewest.Store(min(fewest.Load(), int64(len(ready))))
			}
		}
	}()
	return func() int { return int(fewest.Load()) }
}

func behind(c *cluster.Cluster, service string) []string {
	return slices.Sorted(strings.FieldsSeq(c.Kubectl("get", "endpointslices", "--selector", discoveryv1.LabelServiceName+"="+service,
		"-o", "jsonpath={.items[*].endpoints[?(@.conditions.ready==true)].targetRef.name}")))
}

func onTier(tier, image string) stack.Inputs {
	return stack.ThreeNodes().With(`{image: %q, template: {metadata: {labels: {tier: %s}}}, services: {rpc: {spec: {selector: {tier: %[2]s}, ports: [{port: 80}]}}}}`, image, tier)
}

func TestASelectorMovesWhenAReadyNodeMatchesIt(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(onTier("one", "node:1")))
	fewest := watchFewest(t, c, "net-rpc", 3)
	tier := func() string { return c.Kubectl("get", "service/net-rpc", "-o", "jsonpath={.spec.selector.tier}") }

	s.UpFails(stack.Net(onTier("two", cluster.NeverReadyImage).With(`rollout: {timeoutSeconds: 3}`)))
	assert.Equal(t, "one", tier(), "after a failure")
	s.Up(stack.Net(onTier("one", "node:1")))

	edited := onTier("two", "node:2")
	paused := stack.Net(edited.With(`rollout: {paused: true}`))
	for _, output := range []string{s.Preview(paused), s.Up(paused)} {
		stack.AssertSays(t, output, `These Services stay as they are.*net-rpc`)
	}
	assert.Equal(t, "one", tier(), "while paused")

	stack.AssertSays(t, s.Preview(stack.Net(edited)), `waits until a node that it leads to is up: net-rpc`)
	s.Up(stack.Net(edited))
	assert.Equal(t, "two", tier())
	assert.Equal(t, 1, fewest())
	s.ExpectNoChanges(stack.Net(edited))
}

func TestAServiceMovesToANewInstanceBeforeTheOldOneLeaves(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.ThreeNodes().With(`services: {rpc: {instance: a, spec: {ports: [{port: 80}]}}}`)
	s.Up(stack.Net(inputs))
	fewest := watchFewest(t, c, "net-rpc", 1)

	moved := stack.Net(inputs.With(`{instances: {a: null, d: {template: {metadata: {annotations: {%s: 2s}}}}}, services: {rpc: {instance: d}}}`, cluster.ReadyAfterAnnotation))
	s.Up(moved)

	assert.Equal(t, []string{"net-d-0"}, behind(c, "net-rpc"))
	assert.Equal(t, 1, fewest())
	s.ExpectNoChanges(moved)
}

func TestAServiceMovesInTheEditThatDropsTheBudget(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(onTier("one", "node:1")))
	fewest := watchFewest(t, c, "net-rpc", 3)

	s.Up(stack.Net(onTier("two", "node:2").With(`{instances: {c: null}, disruptionBudget: false, rollout: {timeoutSeconds: 60}}`)))

	assert.Equal(t, 1, fewest())
	assert.Empty(t, c.Kubectl("get", "pdb", "-o", "name"))
}

func TestThePreviewAndStatusNameAServiceWithNoNodeOrOne(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.ThreeNodes().With(`services: {rpc: {instance: a, spec: {ports: [{port: 80}]}}, typo: {spec: {selector: {tier: typo}, ports: [{port: 80}]}}}`)
	const none, one = `These Services select no node.*: net-typo\.`, `Service net-rpc has no Ready node while net-a-0 restarts`
	stack.AssertSays(t, s.Preview(stack.Net(inputs)), none)
	s.Up(stack.Net(inputs))

	edited := inputs.With(`image: "node:2"`)
	stack.AssertSays(t, s.Preview(stack.Net(edited)), none, one)

	s.UpFails(stack.Net(edited.With(`{rollout: {order: [b], timeoutSeconds: 2}, instances: {b: {image: %q}}}`, cluster.NeverReadyImage)))
	status := c.Shell(`"$PLUGIN" status net || test $? = 3`, "PLUGIN="+process.InRepository("bin", "pulumi-resource-nodenetwork"))
	assert.Regexp(t, none, status)
	assert.Regexp(t, one, status)
}

func TestAJobsPodWithTheNetworksLabelsLetsADrainTakeNoMoreNodes(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	c.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: backup, labels: {role: node, network: net}}, spec: {containers: [{name: backup, image: "node:1"}]}}`)
	c.AwaitReady(nodes, 4)

	c.MakeUnready("net-a-0")

	c.Kubectl("wait", "pdb/net", "--for=jsonpath={.status.currentHealthy}=2")
	err := c.Client.CoreV1().Pods(c.Namespace).EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "net-b-0"}})
	assert.True(t, apierrors.IsTooManyRequests(err), "%v", err)

	t.Log("nor does it hold up an update while it is not Ready")
	c.MakeReady("net-a-0")
	c.MakeUnready("backup")
	c.AwaitPod("net-a-0", cluster.IsReady)
	s.Up(stack.Net(stack.ThreeNodes().With(`{image: "node:2", rollout: {timeoutSeconds: 30}}`)))
}
