// Package inplace_test makes the edits that are to cost no restart, or no node.
package inplace_test

import (
	"net/http"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var nodes = cluster.Nodes("net")

// asking is two nodes that may change their CPU in place, but not their memory.
func asking(resources string) pulumi.RunFunc {
	return stack.Network("net", stack.Inputs{}.With(`{instances: {a: {}, b: {}}, spreadHostsRequired: true, template: {spec: {containers: [{
		name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}, resources: %s, resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]}]}}}`, resources))
}

func smallHosts(t *testing.T) *cluster.Cluster {
	t.Parallel()
	four := map[corev1.ResourceName]string{"cpu": "4"}
	return cluster.Start(t, cluster.Options{Hosts: []cluster.Host{{Name: "one", Capacity: four}, {Name: "two", Capacity: four}}})
}

func cpusOf(c *cluster.Cluster, node string) string {
	return c.Pod(node).Spec.Containers[0].Resources.Requests.Cpu().String()
}

// restartsInstead is the whole test on a Kubernetes that resizes no pod. It says whether this is one.
func restartsInstead(t *testing.T, c *cluster.Cluster) bool {
	if !c.IsBefore("1.33") {
		return false
	}
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	s.Up(asking(`{requests: {cpu: 1}}`))
	watch, more := c.Watch(nodes), asking(`{requests: {cpu: 2}}`)
	stack.AssertSays(t, s.Preview(more), `2 nodes will restart`)
	for range 2 {
		stack.AssertSays(t, s.Up(more), `does not store .*resizePolicy in net-a, net-b`)
	}
	assert.Equal(t, []string{"net-a-0", "net-b-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	return true
}

func TestMoreCPUCostsNoRestartWhereTheHostHasIt(t *testing.T) {
	c := smallHosts(t)
	if restartsInstead(t, c) {
		return
	}
	c.AllowResizes(nil)
	s := stack.New(t, stack.Options{Kubeconfig: c.Account("deployer", manual.AllRules(t)...)})
	s.Up(asking(`{requests: {cpu: 1, memory: 1Gi}}`))
	watch := c.Watch(nodes)

	// No other host would take a restarted node.
	c.Cordon("one")
	more := asking(`{requests: {cpu: 2000m, memory: 1Gi}}`)
	preview := s.Preview(more)
	stack.AssertSays(t, preview, `2 nodes will be resized in place.*net-a-0, net-b-0`)
	assert.NotContains(t, preview, "will restart")
	stack.AssertSays(t, s.Up(more), `resized 2 nodes in place`)
	assert.Equal(t, "2", cpusOf(c, "net-b-0"))
	s.ExpectNoChanges(more)
	c.Uncordon("one")

	stack.AssertSays(t, s.PreviewFails(asking(`{requests: {cpu: 8, memory: 1Gi}}`)), `would leave net-a-0 with no host`)
	stack.AssertSays(t, s.Preview(asking(`{requests: {cpu: 2, memory: 2Gi}}`)), `2 nodes will restart`, `does not say NotRequired for memory`)
	assert.Empty(t, watch.Restarts())

	c.AddHosts(cluster.Hosts(2)...)
	large := asking(`{requests: {cpu: 8, memory: 1Gi}}`)
	stack.AssertSays(t, s.Preview(large), `2 nodes will restart`, `net-a-0 cannot be resized in place.* has less than 8 cpu free`)
	s.Up(large)
	assert.Equal(t, []string{"net-a-0", "net-b-0"}, watch.Restarts())
	assert.Empty(t, c.Requests().Where(func(request cluster.Request) bool { return request.Code == http.StatusForbidden }))
}

func TestANodeRestartsWhereTheClusterWillNotResizeIt(t *testing.T) {
	c := smallHosts(t)
	if restartsInstead(t, c) {
		return
	}
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	s.Up(asking(`{requests: {cpu: 1}, limits: {cpu: 3, memory: 1Gi}}`))
	watch := c.Watch(nodes)

	stack.AssertSays(t, s.Up(asking(`{requests: {cpu: 2}, limits: {cpu: 3, memory: 1Gi}}`)), `net-a-0 cannot be resized in place`, `restarted 2 nodes`)

	c.AllowResizes(func(pod *corev1.Pod) bool { return pod.Name == "net-b-0" })
	guaranteed := asking(`{limits: {cpu: 3, memory: 1Gi}}`)
	stack.AssertSays(t, s.Preview(guaranteed), `2 nodes will restart`, `net-a-0, net-b-0 cannot be resized in place.*QOS`)
	stack.AssertSays(t, s.Up(asking(`{requests: {cpu: 1}, limits: {cpu: 3, memory: 1Gi}}`)), `net-b-0 cannot be resized in place.*Infeasible`, `resized 1 node in place`)
	s.Up(guaranteed)
	assert.Equal(t, []string{"net-a-0", "net-b-0", "net-b-0", "net-a-0", "net-b-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
}

func TestAResizeThatIsKilledAndThenRevertedIsUndone(t *testing.T) {
	c := smallHosts(t)
	if restartsInstead(t, c) {
		return
	}
	c.AllowResizes(nil)
	s := stack.NewAmbush(t, c)
	s.Up(asking(`{requests: {cpu: 1}}`))
	watch := c.Watch(nodes)

	s.UpKilledAfter(asking(`{requests: {cpu: 2}}`), `PATCH .*/resize$`)
	assert.Equal(t, "2", cpusOf(c, "net-a-0"))
	s.Up(asking(`{requests: {cpu: 1}}`))
	assert.Equal(t, "1", cpusOf(c, "net-a-0"))
	assert.Empty(t, c.Pod("net-a-0").Annotations)
	assert.Empty(t, watch.Restarts())
}
