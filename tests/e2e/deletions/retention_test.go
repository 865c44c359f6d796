package deletions_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var sixNodes = stack.WithStorage().With(`instances: {a: {replicas: 3}, b: {replicas: 2}}`)

// deleteClaimsWith sets the retention policy of some StatefulSets, and waits until their first claims have an owner.
func deleteClaimsWith(c *cluster.Cluster, sets ...string) {
	for _, set := range sets {
		c.Kubectl("patch", "statefulset", set, "--field-manager=finops", "-p", `{"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete", "whenScaled": "Delete"}}}`)
		c.Await("an owner", func() bool { return len(c.Claim("data-"+set+"-0").OwnerReferences) > 0 })
	}
}

func TestClaimsStayWhateverRetentionPolicySomeoneHasSet(t *testing.T) {
	for _, strategy := range []string{"guarded", "kubernetes"} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			c := cluster.Shared(t, nil)
			s := stack.New(t, stack.Options{Kubeconfig: c.Account("deployer", manual.Rules(t, process.InRepository())...)})
			inputs := sixNodes.Set("rollout.strategy", strategy)
			s.Up(stack.Net(inputs))
			c.AwaitReady(nodes, 6)
			claims := c.Claims()
			deleteClaimsWith(c, "net-a", "net-b", "net-c")
			smaller := stack.Net(inputs.With(`instances: {a: {replicas: 1}, b: null}`))

			if strategy == "kubernetes" {
				stack.AssertSays(t, s.UpFails(smaller, "--target", "**StatefulSet::net-a"), `would delete the claims of net-a-1, net-a-2`)
			}
			stack.AssertSays(t, s.Preview(smaller), `RetentionPolicy of net-a, net-b to Delete. It is set back to Retain`, `left behind`)
			s.Up(smaller)
			c.AwaitReady(nodes, 2)
			assertKept(t, c, claims[1:5])
			s.ExpectNoChanges(smaller)

			stack.AssertSays(t, s.Destroy(), `left behind.*data-net-c-0`)
			c.AwaitReady(nodes, 0)
			assertKept(t, c, claims)
			assert.Empty(t, c.Requests().Where(func(request cluster.Request) bool { return request.Code == http.StatusForbidden }))
		})
	}
}

func TestAClaimOutlivesAnyOwnerThatTheUpdateDeletes(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.WithStorage().With(`{instances: {b: {replicas: 2}}, services: {rpc: {spec: {ports: [{port: 80}]}}}}`)
	s.Up(stack.Net(inputs))
	s.Up(stack.Net(inputs.With(`instances: {b: {replicas: 1}}`)))
	claims := c.Claims()
	own := func(claim, apiVersion, kind, owner string) {
		c.Kubectl("patch", "pvc", claim, "-p", fmt.Sprintf(`{"metadata": {"ownerReferences": [{"apiVersion": %q, "kind": %q, "name": %q, "uid": %q}]}}`,
			apiVersion, kind, owner, c.Kubectl("get", kind, owner, "-o", "jsonpath={.metadata.uid}")))
	}
	// The controller looks after a claim only while that has a pod.
	own("data-net-b-1", "apps/v1", "StatefulSet", "net-b")
	own("data-net-a-0", "v1", "Service", "net-rpc")

	s.Up(stack.Net(inputs.With(`{instances: {b: null}, services: null}`)))
	assertKept(t, c, claims)
}

func TestNoNodeLeavesWhereItsClaimsCannotBeKept(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(sixNodes))
	claims, smaller := c.Claims(), sixNodes.With(`instances: {a: {replicas: 1}}`)

	stack.AssertSays(t, s.PreviewFails(stack.Net(smaller, stack.EachStatefulSet(func(spec pulumi.Map, _ *pulumi.ResourceOptions) {
		spec["persistentVolumeClaimRetentionPolicy"] = pulumi.Map{"whenScaled": pulumi.String("Delete")}
	}))), `would delete the claims of net-a-1, net-a-2`, `transform`)

	deleteClaimsWith(c, "net-a")
	c.Admit(func(resource string, object []byte) (patch, denial string) {
		if resource == "statefulsets" && strings.Contains(string(object), `"whenScaled":"Retain"`) {
			denial = "disks must not linger"
		}
		return "", denial
	})
	s.AssertRefused(c, stack.Net(smaller), `StatefulSet net-a: Kubernetes would delete claims.*disks must not linger`)
	assert.Len(t, c.Claims(), len(claims))
}
