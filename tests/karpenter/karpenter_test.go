// Package karpenter tests placementCheck provision against the real Karpenter. `make e2e-karpenter` runs it.
package karpenter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var nodes = cluster.Nodes("net")

const standIns = "nodenetwork/stand-in"

// asking has one host for each node, and a volume that ties it to its zone.
func asking(cpus string) stack.Inputs {
	return stack.WithContainer(stack.Inputs{}.With(`{resources: {requests: {cpu: %q}}, volumeMounts: [{name: data, mountPath: /data}]}`, cpus)).
		With(`{placementCheck: provision, spreadHostsRequired: true, rollout: {timeoutSeconds: 60}, storage: {data: {size: 1Gi, storageClassName: %s}}}`, cluster.ZonalClass)
}

// running starts on a cluster with no host. Karpenter removes a host as soon as it is empty.
func running(t *testing.T, inputs stack.Inputs) (*cluster.Cluster, *stack.Stack) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	c.StartKarpenter(`disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 0s},`)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	stack.AssertSays(t, s.Preview(stack.Net(inputs)), "These nodes start once an autoscaler has added a host: net-a-0, net-b-0, net-c-0")
	s.Up(stack.Net(inputs))
	c.AwaitReady(nodes, 3)
	return c, s
}

func zones(c *cluster.Cluster) map[string]string {
	zones := map[string]string{}
	for node, host := range c.Placement(nodes) {
		zones[node] = c.Kubectl("get", "node", host, `--output=jsonpath={.metadata.labels.topology\.kubernetes\.io/zone}`)
	}
	return zones
}

// assertHostsCameFirst requires that each of some nodes has a host that was there before it stopped, and has stopped once.
func assertHostsCameFirst(t *testing.T, c *cluster.Cluster, watch *cluster.Watch, before map[string]string, moved ...string) {
	assert.ElementsMatch(t, moved, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	for _, change := range watch.Changes() {
		if host := c.Placement(nodes)[change.Node]; !change.Ready {
			assert.NotEqual(t, before[change.Node], host)
			made, err := c.Client.CoreV1().Nodes().Get(t.Context(), host, metav1.GetOptions{})
			require.NoError(t, err)
			assert.True(t, made.CreationTimestamp.Time.Before(change.At), "%s stopped at %s, and its host came at %s", change.Node, change.At, made.CreationTimestamp)
		}
	}
	assert.Empty(t, c.Pods(standIns))
}

func TestAnEditThatNeedsLargerHostsGetsThemInTheVolumesZones(t *testing.T) {
	c, s := running(t, asking("500m"))
	s.AssertRefused(c, stack.Net(asking("3").With("placementCheck: refuse")), `\n\s*Set placementCheck to "provision", and a host is added first: an autoscaler has marked`)

	before, inZones, watch := c.Placement(nodes), zones(c), c.Watch(nodes)
	stack.AssertSays(t, s.Preview(stack.Net(asking("3"))), "net-a-0 needs a new host")
	s.Up(stack.Net(asking("3")))
	assertHostsCameFirst(t, c, watch, before, "net-a-0", "net-b-0", "net-c-0")
	assert.Equal(t, inZones, zones(c))
	s.ExpectNoChanges(stack.Net(asking("3")))
}

func TestADrainOfEveryHostKeepsTheZonesSpread(t *testing.T) {
	inputs := asking("500m").With("spreadZonesRequired: true")
	c, s := running(t, inputs)
	before, inZones, watch := c.Placement(nodes), zones(c), c.Watch(nodes)
	assert.Contains(t, command.Start(t, c.Kubeconfig, "check net").Exits(0), "unknown: needs a new host")

	t.Log(command.Start(t, c.Kubeconfig, "drain --selector karpenter.sh/nodepool=default").Exits(0))
	assertHostsCameFirst(t, c, watch, before, "net-a-0", "net-b-0", "net-c-0")
	assert.Equal(t, inZones, zones(c))
	s.ExpectNoChanges(stack.Net(inputs))
}

func TestAPoolAtItsLimitStopsNoNode(t *testing.T) {
	c, s := running(t, asking("500m"))
	c.Kubectl("patch", "nodepool", "default", "--type=merge", `--patch={"spec": {"limits": {"cpu": "0"}}}`)
	watch := c.Watch(nodes)
	stack.AssertSays(t, s.UpFails(stack.Net(asking("3").With("rollout: {timeoutSeconds: 20}"))), "No host came within 20s, and net-a-0 still runs")
	assert.Contains(t, c.Kubectl("get", "events", "--field-selector", "involvedObject.name=net-a-0-stand-in"), "limits")

	s.Up(stack.Net(asking("500m").With("rollout: {timeoutSeconds: 20}")))
	assert.Contains(t, command.Start(t, c.Kubeconfig, "drain "+c.Placement(nodes)["net-b-0"]).Exits(command.NotFine), "No host came within 20s, and net-b-0 still runs")
	assert.Empty(t, watch.Restarts())
	assert.Empty(t, c.Pods(standIns))
}
