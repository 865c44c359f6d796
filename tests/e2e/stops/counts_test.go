package stops_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestNodesThatWereAddedByHandOutliveAnEditInEveryModeOfTheProvider(t *testing.T) {
	for mode, variable := range map[string]string{
		"server-side": "PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY=true",
		"client-side": "PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY=false",
		"patchForce":  "PULUMI_K8S_ENABLE_PATCH_FORCE=true",
	} {
		t.Run(mode, func(t *testing.T) {
			c, s := stack.OnSharedCluster(t)
			s.Env = append(s.Env, variable)
			s.Up(stack.Net(ofA(2)))
			if mode == "patchForce" {
				c.Kubectl("scale", "statefulset/net-a", "--replicas=5")
			} else {
				c.Kubectl("patch", "statefulset/net-a", "-p", `{"spec": {"replicas": 5}}`)
			}
			c.AwaitReady(nodes, 5)
			watch, labelled := c.Watch(nodes), ofA(2).With(`labels: {team: chain}`)

			s.AssertRefused(c, stack.Net(labelled), `net-a: spec.replicas was set by field manager "kubectl`, `externallyManaged`)
			earlier := len(c.Requests())
			s.UpFails(stack.Net(labelled), "--continue-on-error")
			s.UpFails(stack.Net(labelled), "--target", "**StatefulSet::net-a")
			assert.Empty(t, c.Requests()[earlier:].Where(cluster.Request.Writes))

			s.Up(stack.Net(labelled.With(`externallyManaged: [spec.replicas]`)))
			assert.Equal(t, "chain", c.StatefulSet("net-a").Labels["team"])
			assert.Empty(t, watch.Restarts())

			s.Up(stack.Net(labelled.With(`annotations: {pulumi.com/patchForce: "true"}`)))
			assertLeftInTurn(t, watch, "net-a-4", "net-a-3", "net-a-2")
		})
	}
}

func TestACountThatTheProgramHasAgreedToIsItsOwnToLower(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(ofA(2)))
	c.Kubectl("scale", "statefulset/net-a", "--replicas=4")
	s.Up(stack.Net(ofA(4)))
	watch := c.Watch(nodes)

	s.Up(stack.Net(ofA(2)))
	assertLeftInTurn(t, watch, "net-a-3", "net-a-2")
}

func TestOrphanedPodsAreNotAdoptedOnlyToBeStopped(t *testing.T) {
	c, first := stack.OnSharedCluster(t)
	first.Up(stack.Net(ofA(1)))
	one := first.Remember()
	first.Up(stack.Net(ofA(4)))
	c.Kubectl("delete", "statefulset/net-a", "--cascade=orphan")
	watch := c.Watch(nodes)

	first.AssertRefused(c, stack.Net(ofA(1)), `would adopt pods .*net-a-1, net-a-2, net-a-3`, `Raise the instance's replicas`)

	t.Log("nor by putting back the StatefulSet that an older state has")
	one()
	stack.AssertSays(t, first.UpFails(stack.Net(ofA(4))), `could stop net-a-1, net-a-2, net-a-3 at once`, `--refresh`)

	t.Log("nor by a first update")
	c.Kubectl("delete", "service/net-nodes", "pdb/net")
	second := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	second.AssertRefused(c, stack.Net(ofA(1)), `would adopt pods`)
	second.Up(stack.Net(ofA(4)))
	assert.Empty(t, watch.Restarts())
	second.Up(stack.Net(ofA(1)))
	assertLeftInTurn(t, watch, "net-a-3", "net-a-2", "net-a-1")
}

func TestACountThatIsRaisedDuringTheUpdateIsNotWrittenOver(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	var armed atomic.Bool
	s := stack.New(t, stack.Options{Kubeconfig: c.Intercept(func(reply http.ResponseWriter, request *http.Request, forward http.Handler) {
		// The checks are over when the provider updates the headless Service.
		if request.Method == http.MethodPatch && strings.HasSuffix(request.URL.Path, "/services/net-nodes") && armed.Swap(false) {
			c.Kubectl("patch", "statefulset/net-a", "-p", `{"spec": {"replicas": 4}}`)
			c.AwaitReady(nodes, 4)
		}
		forward.ServeHTTP(reply, request)
	})})
	s.Up(stack.Net(ofA(2)))
	watch := c.Watch(nodes)

	armed.Store(true)
	stack.AssertSays(t, s.UpFails(stack.Net(ofA(2).With(`labels: {team: chain}`))), `would stop them at once: net-a-2, net-a-3`)
	assert.Empty(t, watch.Restarts())
}

func TestNoTransformStopsANode(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(ofA(3)))
	uids, watch := c.UIDs(), c.Watch(nodes)
	setting := func(key string, value pulumi.Input) pulumi.RunFunc {
		return stack.Net(ofA(3), stack.EachStatefulSet(func(spec pulumi.Map, _ *pulumi.ResourceOptions) { spec[key] = value }))
	}

	s.AssertRefused(c, setting("replicas", pulumi.Int(1)), `at once: net-a-1, net-a-2`, `transform`)
	s.AssertRefused(c, setting("ordinals", pulumi.Map{"start": pulumi.Int(2)}), `at once: net-a-0, net-a-1`)
	s.Up(setting("updateStrategy", pulumi.Map{"type": pulumi.String("RollingUpdate")}))
	assert.Equal(t, appsv1.OnDeleteStatefulSetStrategyType, c.StatefulSet("net-a").Spec.UpdateStrategy.Type, "the strategy is the rollout's")
	stack.AssertSays(t, s.UpFails(stack.Net(ofA(3), stack.EachStatefulSet(func(spec pulumi.Map, _ *pulumi.ResourceOptions) { delete(spec, "replicas") }))), `at once: net-a-1, net-a-2`)

	t.Log("Pulumi would replace a StatefulSet over any of these")
	s.Up(stack.Net(ofA(3), stack.EachStatefulSet(func(spec pulumi.Map, _ *pulumi.ResourceOptions) {
		spec["revisionHistoryLimit"], spec["serviceName"], spec["podManagementPolicy"] = pulumi.Int(3), pulumi.String("other"), pulumi.String("OrderedReady")
	})))
	assert.Equal(t, uids, c.UIDs())
	assert.Empty(t, watch.Restarts())
}

func TestAnAccountIsDroppedWithinTheBudgetByTheEditThatTurnsTheGuardOn(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.ApplyClientSide()
	c.Kubectl("create", "serviceaccount", "node")
	s.Up(stack.Net(stack.ThreeNodes().With(`{rollout: {strategy: kubernetes}, template: {spec: {serviceAccountName: node}}}`)))
	c.AwaitReady(nodes, 3)
	watch := c.Watch(nodes)

	s.Up(stack.Net(stack.ThreeNodes().With(`rollout: {paused: true}`)))
	assert.Empty(t, watch.Restarts())
}
