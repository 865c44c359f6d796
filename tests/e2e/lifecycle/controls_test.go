package lifecycle_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func withFile(text string, inputs stack.Inputs) stack.Inputs {
	return inputs.With(`{files: {config: {data: {node.conf: %s}}, keys: {secret: true, data: {key: %[1]s-key}}}, template: {spec: {containers: [
		{name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}, volumeMounts: [{name: config, mountPath: /config}, {name: keys, mountPath: /keys}]}]}}}`, text)
}

func (r running) files() []string {
	return strings.Fields(r.cluster.Kubectl("get", "configmap,secret", "-l", nodes, "-o", "name"))
}

func TestAnUpdateThatIsCutShortKeepsTheOldFilesAndTheNextGoesOn(t *testing.T) {
	net := start(t, withFile("first", stack.ThreeNodes()))
	second := withFile("second", stack.ThreeNodes())

	paused := network(second.With(`rollout: {paused: true}`))
	assert.NotContains(t, net.stack.Preview(paused), "to delete")
	stack.AssertSays(t, net.stack.Up(paused), `rollout.paused is set.*Still to restart: net-a-0, net-b-0, net-c-0`)
	assert.Empty(t, net.watch.Restarts())
	assert.Len(t, net.files(), 4)
	assert.Contains(t, net.stack.ExpectNoChanges(paused), "Still to restart")
	assert.NotContains(t, net.stack.Export(), "Zmlyc3Qta2V5")

	stack.AssertSays(t, net.stack.Up(network(second.With(`rollout: {only: [b]}`))), `rollout.only .*Still to restart: net-a-0, net-c-0`)
	net.assertStopped(t, "net-b-0")
	assert.Len(t, net.files(), 4)

	const limit = 10 * time.Second
	timed := network(second.With(`rollout: {stopAfterSeconds: %v, order: ["*", a]}`, limit.Seconds()))
	net.gate.Hold("net-c-0")
	update := net.stack.StartUp(timed)
	update.AwaitHeld(net.cluster, "net-c-0")
	time.Sleep(limit)
	net.gate.Open()
	stack.AssertSays(t, update.Succeeds(), `stopAfterSeconds is over.*Still to restart: net-a-0\.`)
	assert.True(t, cluster.IsReady(net.cluster.Pod("net-c-0")))
	assert.Len(t, net.files(), 4)

	assert.NotContains(t, net.stack.Up(timed), "not in the program")
	net.assertStopped(t, "net-b-0", "net-c-0", "net-a-0")
	assert.Len(t, net.files(), 2)
	net.stack.ExpectNoChanges(timed)
}

func TestOldFilesAndRemovedInstancesOutliveAnErrorThatPulumiGoesOnFrom(t *testing.T) {
	net := start(t, withFile("first", stack.ThreeNodes()))
	second := withFile("second", stack.ThreeNodes())
	net.stack.UpFails(network(second.With(`instances: {a: {image: %q}}`, cluster.InvalidImage)), "--continue-on-error")
	assert.Len(t, net.files(), 4)

	// The Service fails, so the Rollout is skipped.
	net.cluster.Admit(func(resource string, object []byte) (patch, denial string) {
		if resource == "services" && bytes.Contains(object, []byte("net-rpc")) {
			denial = "no new Services"
		}
		return "", denial
	})
	third := withFile("third", stack.ThreeNodes()).With(`{services: {rpc: {spec: {ports: [{port: 80}]}}}, rollout: {paused: true}, instances: {c: null}}`)
	net.stack.UpFails(network(third), "--continue-on-error")
	assert.Len(t, net.files(), 6)
	net.assertStopped(t, "net-a-0")

	net.stack.Up(network(third.With(`{services: null, rollout: null}`)))
	assert.Len(t, net.files(), 2)
	assert.Equal(t, []string{"net-a-0", "net-b-0"}, net.podNames())
}

func TestAPausedUpdateRemovesNoNode(t *testing.T) {
	inputs := fourOfA.With(`{instances: {b: {}}, services: {rpc: {perNode: true, spec: {ports: [{port: 80}]}}}}`)
	net := start(t, inputs)
	smaller := ofA(3, inputs).With(`instances: {b: null}`)
	services := func() []string {
		return strings.Fields(net.cluster.Kubectl("get", "service", "-l", nodes, "-o", "name"))
	}

	paused := network(smaller.With(`rollout: {paused: true}`))
	assert.NotContains(t, net.stack.Preview(paused), "to delete")
	stack.AssertSays(t, net.stack.Up(paused), `Still to leave: net-a-3, net-b-0`)
	net.stack.ExpectNoChanges(paused)
	assert.Empty(t, net.watch.Restarts())
	assert.Len(t, services(), 6)
	assert.Equal(t, "4", net.cluster.Kubectl("get", "pdb/net", "-o", "jsonpath={.spec.minAvailable}"))

	status := exec.Command(process.InRepository("bin", "pulumi-resource-nodenetwork"), "status", "net", "--kubeconfig", net.cluster.Kubeconfig)
	table, _ := status.CombinedOutput()
	assert.Equal(t, 3, status.ProcessState.ExitCode())
	assert.Regexp(t, `(?s)net-a-3 .* leaving\nnet-b-0 .* leaving\n.*Still to leave: net-a-3, net-b-0`, string(table))

	net.stack.Up(network(smaller))
	net.assertStopped(t, "net-a-3", "net-b-0")
	assert.Len(t, services(), 4)
	net.stack.ExpectNoChanges(network(smaller))
}

func TestNodesOfTwoZonesAreNeverDownTogether(t *testing.T) {
	inputs := stack.OnePod().With(`{maxUnavailable: 4, rollout: {byZone: true}}`)
	for i, name := range []string{"a", "b", "c", "d"} {
		inputs = inputs.With(`instances: {%s: {template: {spec: {nodeSelector: {kubernetes.io/hostname: host-%d}}}}}`, name, i+1)
	}
	net := startOn(t, cluster.Hosts(4, "east", "west"), inputs)
	stack.AssertSays(t, net.stack.Preview(onImage(2, inputs)), `in this order: net-a-0, net-c-0, net-b-0, net-d-0\. Nodes of two zones`)

	net.gate.Hold("net-a-0", "net-c-0")
	update := net.stack.StartUp(onImage(2, inputs))
	update.AwaitHeld(net.cluster, "net-a-0")
	update.AwaitHeld(net.cluster, "net-c-0")
	net.gate.Hold("net-c-0")
	net.cluster.AwaitPod("net-a-0", cluster.IsReady)
	net.awaitLine(update, "net-c-0 is not Ready")
	assert.Equal(t, []string{"net-a-0", "net-c-0"}, net.watch.Restarts())
	net.gate.Open()
	update.Succeeds()
	assert.Equal(t, []string{"net-a-0", "net-c-0", "net-b-0", "net-d-0"}, net.watch.Restarts())
}
