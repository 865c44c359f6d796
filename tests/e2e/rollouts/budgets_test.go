package rollouts_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestADrainMayEvictOneNodeOfANetworkOfOneAndOfTwo(t *testing.T) {
	t.Parallel()
	var gate cluster.Gate
	c := cluster.Shared(t, gate.Probe)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	both := func(image string) pulumi.RunFunc {
		one := stack.OnePod().With("instances: {a: {}}").Set("image", image)
		return stack.All(stack.Network("one", one), stack.Network("two", one.With("instances: {b: {}}")))
	}
	evict := func(pod string) error {
		return c.Client.CoreV1().Pods(c.Namespace).EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod}})
	}
	s.Up(both("node:1"))

	gate.Hold("one-a-0", "two-a-0")
	for _, pod := range []string{"one-a-0", "two-a-0"} {
		c.Await("the eviction of "+pod, func() bool { return evict(pod) == nil })
		c.AwaitPod(pod, cluster.IsHeld)
	}
	err := evict("two-b-0")
	assert.True(t, apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause), "the second eviction gave %v", err)

	gate.Open()
	c.AwaitReady("role=node", 3)
	s.Up(both("node:2"))
	assert.Equal(t, map[string]string{"one-a-0": "node:2", "two-a-0": "node:2", "two-b-0": "node:2"}, c.Images("role=node"))
}

func TestSomeoneElsesBudgetIsRespected(t *testing.T) {
	inputs := stack.ThreeNodes().With("disruptionBudget: false")
	net := start(t, inputs)
	net.gate.Hold("net-a-0")
	update := net.stack.StartUp(onImage(inputs, "node:2"))
	update.AwaitHeld(net.cluster, "net-a-0")

	// One that was there from the start would have had the update refused.
	net.cluster.Kubectl("create", "poddisruptionbudget", "freeze", "--selector", nodes, "--min-available", "3")
	net.gate.Open()
	update.Await(net.cluster, "a refused eviction", func() bool {
		return slices.ContainsFunc(net.cluster.Requests().To("create", "pods/eviction"), func(request cluster.Request) bool {
			return request.Code == http.StatusTooManyRequests
		})
	})
	update.Await(net.cluster, "word of the budget", func() bool { return strings.Contains(update.Output(), "freeze") })
	require.Equal(t, inOrder[:1], net.watch.Restarts())
	net.cluster.Kubectl("patch", "poddisruptionbudget", "freeze", "--patch", `{"spec": {"minAvailable": 2}}`)
	update.Succeeds()
	assert.Equal(t, inOrder, net.watch.Restarts())
	assert.Equal(t, 1, net.watch.MostDown())

	// Kubernetes evicts no pod that two budgets cover.
	stack.AssertSays(t, net.stack.UpFails(onImage(stack.ThreeNodes(), "node:3")), "disruptionBudget")
	assert.Equal(t, inOrder, net.watch.Restarts())

	net.stack.Up(onImage(inputs, "node:3"))
	assert.Equal(t, allOn("node:3"), net.cluster.Images(nodes))
	assert.Equal(t, 1, net.watch.MostDown())
}

func TestTheBudgetIsBackAfterAFailedUpdateWithoutOneIsReverted(t *testing.T) {
	net := start(t, stack.ThreeNodes())
	broken, reverted := onImage(stack.ThreeNodes().With("disruptionBudget: false"), cluster.InvalidImage), stack.Network("net", stack.ThreeNodes())
	budgets := func() string {
		return net.cluster.Kubectl("get", "pdb", "-o", "jsonpath={.items[*].spec.minAvailable}")
	}
	net.stack.UpFails(broken)
	net.stack.Up(reverted)
	assert.Equal(t, "2", budgets())

	t.Log("a budget that is in the rollout's way has to go first")
	net.cluster.Kubectl("create", "poddisruptionbudget", "other", "--selector", nodes, "--min-available", "1")
	net.stack.UpFails(broken)
	assert.Equal(t, "1", budgets())
	net.cluster.Kubectl("delete", "pdb/other")
	net.stack.Up(reverted)
	assert.Equal(t, "2", budgets())
	net.stack.ExpectNoChanges(reverted)
}

func TestTheBudgetFollowsWhoeverDoesTheScaling(t *testing.T) {
	net := start(t, stack.OnePod().With("{instances: {a: {replicas: 3}}, externallyManaged: [spec.replicas]}"))
	net.cluster.Kubectl("scale", "statefulset/net-a", "--replicas=6")
	net.cluster.Kubectl("wait", "pdb/net", "--for=jsonpath={.status.currentHealthy}=6")
	all := slices.Collect(maps.Keys(net.cluster.Images(nodes)))
	net.gate.Hold(all...)

	evicted := 0
	for _, pod := range all {
		if net.cluster.Client.CoreV1().Pods(net.cluster.Namespace).EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod}}) == nil {
			evicted++
		}
	}
	assert.Equal(t, 1, evicted)
}
