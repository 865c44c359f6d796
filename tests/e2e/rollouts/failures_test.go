package rollouts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestAnOverfullQuotaStopsNoNodeAndAPodThatCannotBeCreatedIsReportedWithTheControllersReason(t *testing.T) {
	net := start(t, stack.ThreeNodes())
	net.cluster.Kubectl("create", "quota", "tight", "--hard", "pods=2")
	net.cluster.Kubectl("wait", "quota/tight", "--for", "jsonpath={.status.used.pods}=3", "--timeout", "3m")

	stack.AssertSays(t, net.stack.UpFails(toNode2), "nothing was changed", "ResourceQuota tight has no room")
	assert.Empty(t, net.watch.Restarts())

	stack.AssertSays(t, net.stack.UpFails(stack.Network("net", stack.ThreeNodes().With("instances: {d: {}}"))), "net-d-0", "exceeded quota: tight")
}

func TestRelaxingRequiredWhileANodeIsPendingNeedsIgnoreUnhealthy(t *testing.T) {
	net := startAlone(t, stack.ThreeNodes().With("spreadHostsRequired: true"))
	net.cluster.LoseHost(net.cluster.Placement(nodes)["net-c-0"])
	net.cluster.AwaitPod("net-c-0", cluster.IsUnschedulable)
	relaxed := stack.ThreeNodes().With("spreadHosts: true")

	output := net.stack.UpFails(stack.Network("net", relaxed.With("rollout: {timeoutSeconds: 90}")))

	stack.AssertSays(t, output, `(?s)net-c-0 is Pending.*host-. .*net-[ab]-0.*host-. .*net-[ab]-0.*ignoreUnhealthy`, "repel")
	assert.NotContains(t, output, "not Ready within")
	assert.Equal(t, 1, net.watch.MostDown())

	// The timeout is shorter than the scheduler's five minutes between tries of a Pending pod.
	net.stack.Up(stack.Network("net", relaxed.With("rollout: {ignoreUnhealthy: true, timeoutSeconds: 120}")))

	for _, pod := range net.cluster.Pods(nodes) {
		assert.True(t, cluster.IsReady(&pod), pod.Name)
		assert.Empty(t, pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, pod.Name)
	}
	assert.Len(t, net.cluster.Placement(nodes), 3)
	assert.LessOrEqual(t, net.watch.MostDown(), 2)
}

func TestAPodStuckOnADeadHostIsReportedAndNeverForceDeleted(t *testing.T) {
	inputs := stack.ThreeNodes().With("{spreadHosts: true, template: {spec: {terminationGracePeriodSeconds: 1}}}")
	net := startAlone(t, inputs)
	stuck := net.cluster.Pod("net-b-0")
	net.cluster.KillHost(stuck.Spec.NodeName)

	output := net.stack.UpFails(onImage(inputs, "node:2"))

	stack.AssertSays(t, output, "net-b-0 .*Terminating.*"+stuck.Spec.NodeName, "never force-deleted", "untouched: net-a-0, net-c-0")
	require.Equal(t, stuck.UID, net.cluster.Pod("net-b-0").UID)
	assert.Equal(t, []string{"net-b-0"}, net.watch.Restarts())

	net.cluster.LoseHost(stuck.Spec.NodeName)
	net.stack.Up(onImage(inputs, "node:2"))
	assert.Equal(t, []string{"net-b-0", "net-a-0", "net-c-0"}, net.watch.Restarts())
	assert.Equal(t, 1, net.watch.MostDown())
}
