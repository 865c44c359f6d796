package drift_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestARevertArrivesThoughPulumiNeverSavedTheEdit(t *testing.T) {
	for _, upserting := range []bool{false, true} {
		t.Run(fmt.Sprint("created as before 4.29: ", upserting), func(t *testing.T) {
			c, s := stack.OnOwnCluster(t)
			if upserting {
				s.Env = append(s.Env, "KUBECONFIG="+c.Direct())
			}
			inputs := stack.WithServices()
			s.Up(stack.Net(inputs))
			before, uids, forget := c.Specs(nodes), c.UIDs(), s.Remember()
			c.Kubectl("create", "serviceaccount", "other")
			s.Up(stack.Net(inputs.With(`{image: "node:2", labels: {new: label}, instances: {c: {replicas: 2}}, template: {spec: {serviceAccountName: other}},
  services: {rpc: {spec: {ports: [{name: rpc, port: 81}]}}}}`)))
			forget()
			watch := c.Watch(nodes + ",apps.kubernetes.io/pod-index=0")

			stack.AssertSays(t, s.Preview(stack.Net(inputs)), `3 nodes will restart`, `StatefulSet net-a was changed by a revert, or by an update that Pulumi did not save: .*image`)
			s.Up(stack.Net(inputs))

			c.AwaitReady(nodes, 3)
			assert.Equal(t, before, c.Specs(nodes))
			assert.Equal(t, map[string]string{"net-a-0": "node:1", "net-b-0": "node:1", "net-c-0": "node:1"}, c.Images(nodes))
			assert.Equal(t, 1, watch.MostDown())
			assert.Equal(t, uids, c.UIDs())
			assert.NotContains(t, s.ExpectNoChanges(stack.Net(inputs)), "did not save")
			s.Refresh()
			s.ExpectNoChanges(stack.Net(inputs))
			s.Up(stack.Net(inputs.With(`image: "node:3"`)))
		})
	}
}

// The provider now and then saves what its watch had before such an edit. The test puts that in the state.
func TestAnEditOfLabelsStaysThoughTheProviderHasSavedTheOldOnes(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	inputs := stack.ThreeNodes().With(`{labels: {dropped: a, changed: a}, rollout: {strategy: kubernetes}}`)
	s.Up(stack.Net(inputs))
	before := map[resource.URN]any{}
	s.EditState(func(resources []apitype.ResourceV3) {
		for _, saved := range resources {
			before[saved.URN] = saved.Outputs["metadata"]
		}
	})
	edited := stack.Net(inputs.With(`labels: {dropped: null, changed: b, added: b}`))
	time.Sleep(time.Second) // A field manager's time is cut to the second.
	s.Up(edited)
	s.EditState(func(resources []apitype.ResourceV3) {
		for _, saved := range resources {
			if saved.Type == "kubernetes:apps/v1:StatefulSet" {
				saved.Outputs["metadata"] = before[saved.URN]
			}
		}
	})

	assert.NotContains(t, s.Up(edited), "did not save")
	assert.Equal(t, map[string]string{"changed": "b", "added": "b", "role": "node", "network": "net", "instance": "a"}, c.StatefulSet("net-a").Labels)
	s.ExpectNoChanges(edited)
}

func TestWhatAnUnsavedUpdateHasDeletedIsMadeAgain(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.WithServices()
	s.Up(stack.Net(inputs))
	forget := s.Remember()
	s.Up(stack.Net(inputs.With(`{instances: {c: null}, files: {config: {data: {a: two}}}, services: null, disruptionBudget: false}`)))
	c.AwaitReady(nodes, 2)
	forget()

	// The budget is both missing and edited.
	reverted := stack.Net(inputs.With(`maxUnavailable: 2`))
	preview := s.Preview(reverted)
	stack.AssertSays(t, preview, `StatefulSet net-c is not in the cluster. The update makes it again`)
	assert.NotContains(t, preview, "not in the program", "the pods still mount the unsaved ConfigMap")
	s.Up(reverted)

	c.AwaitReady(nodes, 3)
	assert.Equal(t, "one", c.Kubectl("get", "configmap", c.Pod("net-a-0").Spec.Volumes[0].ConfigMap.Name, "-o", "jsonpath={.data.a}"))
	assert.Equal(t, "80", c.Kubectl("get", "service/net-rpc", "-o", "jsonpath={.spec.ports[0].port}"))
	assert.Equal(t, "1", c.Kubectl("get", "pdb/net", "-o", "jsonpath={.spec.minAvailable}"))
	assert.Contains(t, s.ExpectNoChanges(reverted), "not in the program: configmap/net-config-")
	s.Up(stack.Net(inputs.With(`image: "node:2"`)))
	assert.Equal(t, "node:2", c.Images(nodes)["net-c-0"])
}

func TestWhatAnUnsavedUpdateHasMadeIsListedOrTakenOver(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.ApplyClientSide()
	inputs := stack.WithServices()
	s.Up(stack.Net(inputs))
	forget := s.Remember()
	grown := inputs.With(`{instances: {d: {files: {config: {data: {a: own}}}}}}`)
	s.Up(stack.Net(grown))
	forget()
	watch := c.Watch(nodes)

	s.PreviewFails(stack.Net(inputs), "--expect-no-changes")
	stack.AssertSays(t, s.Up(stack.Net(inputs)), `not in the program: statefulset/net-d\.`)
	assert.Equal(t, "2", c.Kubectl("get", "pdb/net", "-o", "jsonpath={.spec.minAvailable}"))
	stack.AssertSays(t, s.Preview(stack.Net(grown)), `StatefulSet net-d was made by an update that Pulumi did not save`)
	stack.AssertSays(t, s.Up(stack.Net(grown)), `StatefulSet net-d was made by an update that Pulumi did not save`)
	assert.Empty(t, watch.Restarts())

	assert.NotContains(t, s.Up(stack.Net(inputs)), "not in the program")
	c.AwaitReady(nodes, 3)
}

func TestAKillBetweenMakingAnObjectAndSavingItIsNoDeadEnd(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	var unanswered atomic.Pointer[[]string]
	s := stack.New(t, stack.Options{Kubeconfig: c.Intercept(func(reply http.ResponseWriter, request *http.Request, forward http.Handler) {
		if request.Method != http.MethodPost || request.URL.Query().Has("dryRun") {
			forward.ServeHTTP(reply, request)
			return
		}
		answer, made := httptest.NewRecorder(), metav1.PartialObjectMetadata{}
		request.Header.Del("Accept-Encoding")
		forward.ServeHTTP(answer, request)
		if json.Unmarshal(answer.Body.Bytes(), &made) == nil && slices.Contains(*unanswered.Load(), made.Kind+"/"+made.Name) {
			<-request.Context().Done()
			return
		}
		maps.Copy(reply.Header(), answer.Header())
		reply.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(reply)
	})})
	program := stack.Net(stack.WithServices().With(`instances: {b: null, c: null}`))

	for _, objects := range [][]string{{"Service/net-nodes"}, {"StatefulSet/net-a", "Service/net-rpc"}} {
		unanswered.Store(&objects)
		update := s.StartUp(program)
		for _, object := range objects {
			update.Await(c, object, func() bool { return c.Kubectl("get", object, "--ignore-not-found", "-o", "name") != "" })
		}
		update.Kill()
		s.Cancel()
	}
	c.AwaitReady(nodes, 1)
	watch := c.Watch(nodes)
	unanswered.Store(&[]string{})
	address := c.Kubectl("get", "service/net-rpc", "-o", "jsonpath={.metadata.uid} {.spec.clusterIP}")

	s.Up(program)
	s.ExpectNoChanges(program)
	assert.Equal(t, address, c.Kubectl("get", "service/net-rpc", "-o", "jsonpath={.metadata.uid} {.spec.clusterIP}"))
	assert.Empty(t, watch.Restarts())
}

func TestNothingIsMadeAgainInAnotherCluster(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	other := cluster.WithHosts(t, 1)
	other.AddNamespace(c.Namespace, nil)
	inputs := stack.ThreeNodes().Set("namespace", c.Namespace)
	s.Env = append(s.Env, "KUBECONFIG="+other.Kubeconfig)

	stack.AssertSays(t, s.UpFails(stack.Net(inputs)), `net-a is not in the cluster. If this is the right cluster`)
	stack.AssertSays(t, s.UpFails(stack.Net(inputs.With(`services: {new: {spec: {ports: [{port: 1}]}}}`))), `net-. is not in the cluster`)
	stack.AssertSays(t, s.UpFails(stack.Net(inputs.With(`image: "node:2"`))), `not found`)
	assert.Empty(t, other.Requests().From("pulumi-nodenetwork").Where(cluster.Request.Writes))
}

func TestASpreadDeploymentListsWhatWasNotSaved(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := stack.Deployment("web", stack.OnePod())
	s.Up(program)
	forget := s.Remember()
	s.Up(stack.Deployment("web", stack.OnePod().With(`replicas: 3`)))
	forget()

	stack.AssertSays(t, s.Up(program), `Deployment web was changed by an update that Pulumi did not save: spec.replicas.*--refresh`)
	assert.NotContains(t, s.Up(program, "--refresh"), "did not save")
	c.AwaitReady("", 1)
}
