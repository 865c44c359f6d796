package rollouts_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func documentedRules(t *testing.T) []rbacv1.PolicyRule {
	return manual.Rules(t, process.InRepository())
}

func TestTheDocumentedRightsAreEnough(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	s := stack.New(t, stack.Options{Kubeconfig: c.Account("deployer", documentedRules(t)...)})
	first := stack.ThreeNodes().With(`
storage: {data: {size: 1Gi}}
files: {config: {data: {node.conf: one}}, keys: {data: {key: one}, secret: true}}
services: {rpc: {spec: {ports: [{port: 3001}]}}}
template:
  spec:
    containers:
      - name: node
        image: "node:1"
        readinessProbe: {tcpSocket: {port: 3001}}
        volumeMounts: [{name: data, mountPath: /data}, {name: config, mountPath: /config}, {name: keys, mountPath: /keys}]`)
	second := first.With(`
spreadHostsRequired: true
rebalance: true
storage: {data: {size: 2Gi}}
files: {config: {data: {node.conf: two}}}`)
	s.Up(stack.Network("net", first))
	watch := c.Watch(nodes)

	// Between them, these steps take every path that needs a right of its own.
	stack.AssertSays(t, s.UpFails(onImage(first.With("rollout: {timeoutSeconds: 4}"), cluster.NeverReadyImage)), "Readiness probe failed: "+cluster.ProbeWords)
	s.Preview(stack.Network("net", second))
	s.Up(stack.Network("net", second))
	assert.Equal(t, append([]string{"net-a-0"}, inOrder...), watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	assert.Equal(t, "2Gi", c.Claims()[0].Spec.Resources.Requests.Storage().String())

	c.MakeUnready("net-c-0")
	c.Kubectl("rollout", "restart", "statefulset/net-b")
	s.Up(stack.Network("net", second.With("rollout: {ignoreUnhealthy: true}")))
	assert.Len(t, watch.Restarts(), 5)
	s.Refresh()
	s.Destroy()

	assert.Empty(t, c.Requests().Where(func(request cluster.Request) bool { return request.Code == http.StatusForbidden }))
}
