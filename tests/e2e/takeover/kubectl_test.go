package takeover_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestOneUpdateTakesOverWhatKubectlHasMadeAndLaterEditsArrive(t *testing.T) {
	for _, serverSide := range []bool{true, false} {
		t.Run(fmt.Sprint("serverSide=", serverSide), func(t *testing.T) {
			t.Parallel()
			c := cluster.Shared(t, nil)
			s := stack.New(t, stack.Options{Kubeconfig: c.Account("deployer", manual.AllRules(t)...)})
			s.Pulumi("config", "set", "kubernetes:enableServerSideApply", fmt.Sprint(serverSide))
			db := apply(t, c, "db")
			c.Kubectl("annotate", "service/db", "cloud/balancer=7", "--field-manager=pulumi-cloud-controller")

			s.AssertRefused(c, stack.Net(inputsOf("db")), `StatefulSet db already exists.*set takeOver to true`, `services.client.name: Service db already exists`, `headlessService.name: Service peers-db`)

			inputs := takingOver("db").With(`{image: "node:2", spreadHosts: true, storage: {data: {size: 3Gi}}}`)
			writes, preview := c.Requests().Where(cluster.Request.Writes), s.Preview(stack.Net(inputs), "--diff")
			assert.Len(t, c.Requests().Where(cluster.Request.Writes), len(writes))
			for _, text := range []string{
				"Takes over StatefulSet db, Service peers-db, Service db, PodDisruptionBudget db.", "+ spec.affinity\n", "~ spec.containers[node].image: node:1 => node:2\n",
				"written by kubectl-client-side-apply", "db-1, db-0",
			} {
				assert.Contains(t, preview, text)
			}
			assert.NotContains(t, preview, "replace")

			s.Up(stack.Net(inputs))
			db.assertTakenOver()
			assert.Equal(t, "3Gi", c.Claim("data-db-0").Spec.Resources.Requests.Storage().String())
			assert.Empty(t, c.Claim("data-db-0").OwnerReferences)
			client := service(t, c, "db")
			assert.NotContains(t, client.Spec.Selector, "app")
			assert.NotContains(t, client.Labels, "tier")
			assert.NotContains(t, client.Annotations, "owner")
			if serverSide {
				assert.Equal(t, "7", client.Annotations["cloud/balancer"], "a bystander keeps its field")
			}
			assert.NotContains(t, s.ExpectNoChanges(stack.Net(inputs)), "akes over")
			assert.Contains(t, plugin(t, c, "", "status", "db"), "db-0")
			assert.NotContains(t, plugin(t, c, "", "status", "db"), "no journal")

			inputs = inputs.With("takeOver: null")
			s.ExpectNoChanges(stack.Net(inputs))
			inputs = inputs.With("services: {client: {annotations: null, spec: {sessionAffinity: null}}}")
			s.Preview(stack.Net(inputs))
			s.Up(stack.Net(inputs))
			client = service(t, c, "db")
			assert.NotContains(t, client.Annotations, "stays")
			assert.Equal(t, corev1.ServiceAffinityNone, client.Spec.SessionAffinity)
			s.Refresh()
			s.ExpectNoChanges(stack.Net(inputs))
			db.assertTakenOver()

			s.AssertRefused(c, stack.Net(inputs.With("headlessService: {name: other}")), `headlessService.name: cannot change from "peers-db" to "other"`)
			s.Destroy()
			assert.Empty(t, c.Kubectl("get", "services,poddisruptionbudgets", "--output=name"))
		})
	}
}

func TestAKillAfterAnyWriteOfATakeoverIsFinishedByTheNextUpdate(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	const label, headless, client, budget = `PATCH .*/pods/`, `PATCH .*/services/peers-`, `PATCH .*/services/db`, `PATCH .*/poddisruptionbudgets/`
	// The plugin hands each object's fields over, and the provider then moves them to its own manager and applies it.
	for i, writes := range [][]string{
		{label}, {headless}, {client}, {budget},
		{headless, headless}, {headless, headless, headless}, {client, client}, {client, client, client}, {budget, budget, budget},
		{`DELETE .*/statefulsets/`}, {`PATCH .*/statefulsets/`}, {`POST .*/eviction$`},
	} {
		if !process.InSample(i, 3) {
			continue
		}
		name := fmt.Sprint("db", i)
		db, s := apply(t, c, name), stack.NewAmbush(t, c)
		s.AnyWriter = true
		s.UpKilledAfter(stack.Net(takingOver(name)), writes...)
		db.assertKept()
		if i < 11 {
			assert.Empty(t, db.watch.Restarts(), "%v", writes)
		}
		s.Preview(stack.Net(takingOver(name)))
		s.Up(stack.Net(takingOver(name)))
		db.assertTakenOver()
		s.ExpectNoChanges(stack.Net(inputsOf(name)))
		require.False(t, t.Failed(), "after %v", writes)
	}
}

func TestAPodThatTheOldStatefulSetMakesAfterAKillIsAdoptedToo(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	db, s := apply(t, c, "db"), stack.NewAmbush(t, c)
	s.UpKilledAfter(stack.Net(takingOver("db")), `PATCH .*/services/peers-`)
	c.Kubectl("delete", "pod", "db-0")
	c.AwaitReady("app=db", 2)
	db.watch = c.Watch("app=db")
	s.Up(stack.Net(takingOver("db")))
	db.assertTakenOver()
}

func TestATakeoverCanWaitAndAddAVolumeAndANode(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	db := apply(t, c, "db")
	inputs := takingOver("db").With(`{instances: {main: {replicas: 3}}, storage: {logs: {size: 1Gi}}}`)
	s.Up(stack.Net(inputs.With("{rollout: {paused: true}, instances: {main: {replicas: 2}}}")))
	assert.Empty(t, db.watch.Restarts())
	s.Up(stack.Net(inputs))
	assert.ElementsMatch(t, []string{"db-0", "db-1"}, db.watch.Restarts())
	assert.Len(t, c.Claims(), 6)
	c.AwaitReady(cluster.Nodes("db"), 3)
	s.ExpectNoChanges(stack.Net(inputs))
}

func TestWhatRenderHasPrintedIsTakenOverWithNoRestart(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := inputsOf("db").With(`{files: {conf: {data: {a: b}}}, template: {spec: {containers: [{name: node, image: "node:1", volumeMounts: [{name: conf, mountPath: /conf}, {name: data, mountPath: /data}]}]}}}`)
	text, err := json.Marshal(inputs)
	require.NoError(t, err)
	c.Apply(plugin(t, c, string(text), "render"))
	db := observe(t, c, "db")

	inputs = inputs.With("takeOver: true")
	stack.AssertSays(t, s.Preview(stack.Net(inputs)), `template of db is the same as the live one`)
	s.Up(stack.Net(inputs))
	db.assertKept()
	assert.Empty(t, db.watch.Restarts())
	s.ExpectNoChanges(stack.Net(inputs))
}

func TestABadTemplateInATakeoverCostsOneNodeHoweverOftenItIsRun(t *testing.T) {
	t.Parallel()
	gate := &cluster.Gate{}
	c := cluster.Shared(t, gate.Probe)
	db, s := apply(t, c, "db"), stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	gate.Hold("db-1")
	for range 2 {
		stack.AssertSays(t, s.UpFails(stack.Net(takingOver("db").With(`{image: "node:2", rollout: {timeoutSeconds: 5}}`))), "db-1")
		assert.Equal(t, []string{"db-1"}, db.watch.Restarts())
	}
	gate.Open()
	s.Up(stack.Net(takingOver("db")))
	db.assertKept()
	assert.Equal(t, map[string]string{"db-0": "node:1", "db-1": "node:1"}, c.Images(cluster.Nodes("db")))
}
