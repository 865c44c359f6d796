package rollouts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestAnImageThatNeverTurnsReadyCostsOneNodeUntilItIsReverted(t *testing.T) {
	net := start(t, stack.ThreeNodes())
	broken := onImage(stack.ThreeNodes().With("rollout: {timeoutSeconds: 4}"), cluster.NeverReadyImage)

	for range 2 {
		stack.AssertSays(t, net.stack.UpFails(broken), "net-a-0 was not Ready within 4s", "Readiness probe failed: "+cluster.ProbeWords, "untouched: net-b-0, net-c-0", "revert")
		assert.Equal(t, []string{"net-a-0"}, net.watch.Restarts())
	}

	reverted := stack.Network("net", stack.ThreeNodes())
	stack.AssertSays(t, net.stack.Preview(reverted), "1 node will restart.*net-a-0")
	net.stack.Up(reverted)
	assert.Equal(t, []string{"net-a-0", "net-a-0"}, net.watch.Restarts())
	assert.Equal(t, 1, net.watch.MostDown())
	assert.Equal(t, allOn("node:1"), net.cluster.Images(nodes))
	assert.True(t, cluster.IsReady(net.cluster.Pod("net-a-0")))
	net.stack.ExpectNoChanges(reverted)
}

func TestACauseThatCannotClearIsQuotedWithoutWaitingOutTheTimeout(t *testing.T) {
	net := start(t, stack.ThreeNodes())

	for image, cause := range map[string]string{
		cluster.MissingImage: "net-a-0 .*(ErrImagePull|ImagePullBackOff).*not found",
		cluster.InvalidImage: "net-a-0 .*InvalidImageName.*must be lowercase",
	} {
		output := net.stack.UpFails(onImage(stack.ThreeNodes().With("rollout: {timeoutSeconds: 90}"), image))
		stack.AssertSays(t, output, cause, "untouched: net-b-0, net-c-0", "revert")
		assert.NotContains(t, output, "not Ready within")
	}

	assert.Equal(t, []string{"net-a-0", "net-a-0"}, net.watch.Restarts())
	assert.Equal(t, 1, net.watch.MostDown())
}

func TestAnOverfullQuotaStopsNoNodeAndAPodThatCannotBeCreatedIsReportedWithTheControllersReason(t *testing.T) {
	net := start(t, stack.ThreeNodes())
	net.cluster.Kubectl("create", "quota", "tight", "--hard", "pods=2")
	net.cluster.Kubectl("wait", "quota/tight", "--for", "jsonpath={.status.used.pods}=3", "--timeout", "3m")

	stack.AssertSays(t, net.stack.UpFails(toNode2), "nothing was changed", "ResourceQuota tight has no room")
	assert.Empty(t, net.watch.Restarts())

	stack.AssertSays(t, net.stack.UpFails(stack.Network("net", stack.ThreeNodes().With("instances: {d: {}}"))), "net-d-0", "exceeded quota: tight")
}

func TestAHostThatDiesInARolloutIsBlamedAndTheEditIsNot(t *testing.T) {
	for name, die := range map[string]func(*cluster.Cluster, string){"unreachable": (*cluster.Cluster).KillHost, "gone": (*cluster.Cluster).LoseHost} {
		t.Run(name, func(t *testing.T) {
			inputs := stack.ThreeNodes().With("spreadHostsRequired: true")
			net := startAlone(t, inputs)
			net.gate.Hold("net-a-0")
			update := net.stack.StartUp(onImage(inputs.With("rollout: {timeoutSeconds: 12}"), "node:2"))
			update.AwaitHeld(net.cluster, "net-a-0")
			host := net.cluster.Pod("net-a-0").Spec.NodeName
			die(net.cluster, host)

			failure := stack.Failure(update.Fails())

			assert.Contains(t, failure, "Host "+host+" is down or gone, and net-a-0 was on it")
			assert.NotContains(t, failure, "revert")
		})
	}
}

func TestTooFewHostsOnTheFirstUpdateLeadWithPlacementCheck(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	c.Cordon("host-3")
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	inputs := stack.OnePod().With("{spreadHostsRequired: true, instances: {a: {}, b: {}, c: {replicas: 2}}, storage: {data: {size: 1Gi, storageClassName: local}}}")

	output := s.UpFails(stack.Network("net", inputs))

	assert.Regexp(t, `error occurred:\s+\* placementCheck is "refuse".*autoscaler.*"warn"`, stack.Failure(output))
	const counts = `4 nodes need a host each, and 2 can take one.\n +host-1  net-.-.( \(by then\))?\n +host-2  net-.-.( \(by then\))?\n +host-3  not eligible`
	stack.AssertSays(t, output, "will stay Pending: "+counts, "It has no host: "+counts)

	update := s.StartUp(stack.Network("net", inputs.With("placementCheck: warn")))
	update.Await(c, "a wait for a host", func() bool { return strings.Contains(update.Output(), "s] net-") })
	c.AddHosts(cluster.Host{Name: "added-1"}, cluster.Host{Name: "added-2"})
	update.Succeeds()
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

func TestRetriesOfABadImageCostOneNodeThoughIgnoreUnhealthyWasLeftOn(t *testing.T) {
	inputs := stack.ThreeNodes().With("rollout: {ignoreUnhealthy: true}")
	net := start(t, inputs)

	net.stack.UpFails(onImage(inputs, cluster.InvalidImage))
	for _, image := range []string{cluster.InvalidImage, cluster.MissingImage} {
		stack.AssertSays(t, net.stack.UpFails(onImage(inputs, image)), "untouched: net-b-0, net-c-0", "ignoreUnhealthy skips only nodes that failed on their own")
	}
	net.stack.Up(onImage(inputs, "node:2"))

	assert.Equal(t, allOn("node:2"), net.cluster.Images(nodes))
	assert.Equal(t, 1, net.watch.MostDown())
}
