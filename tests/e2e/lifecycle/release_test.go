package lifecycle_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func (r running) imageOf(node string) string { return r.cluster.Pod(node).Spec.Containers[0].Image }

func (r running) assertComesBackOn(t *testing.T, image, node string) {
	t.Helper()
	assert.Equal(t, image, r.cluster.LosePod(node).Spec.Containers[0].Image, node)
	r.cluster.AwaitPod(node, cluster.IsReady)
}

func TestWithNoSettingAReleaseThatFailsLateCostsOneNodeAndTheOthersComeBackAsTheyWere(t *testing.T) {
	inputs := stack.WithServices().With(`instances: {a: {replicas: 3}, c: null}`)
	r := start(t, inputs)
	program := func(image, file string) pulumi.RunFunc {
		return stack.AsWritten("net", inputs.With(`{image: %q, files: {config: {data: {a: %s}}}}`, image, file))
	}
	files := r.cluster.Pod("net-a-0").Spec.Volumes[0].ConfigMap.Name
	stack.AssertSays(t, r.stack.Preview(program("node:2", "two")), `On trial for 60s before another node stops: net-a-2\.`)

	update := r.stack.StartUp(program("node:2", "two"))
	r.awaitLine(update, "has to stay up for 50s more")
	r.cluster.MakeUnready("net-a-2")
	stack.AssertSays(t, update.Fails(), `net-a-2 had been up for 1\ds of the 1m0s of its trial`, "comes back as it was")
	r.assertStopped(t, "net-a-2")

	r.assertComesBackOn(t, "node:1", "net-a-0")
	r.assertComesBackOn(t, "node:1", "net-b-0")
	assert.Equal(t, files, r.cluster.Pod("net-b-0").Spec.Volumes[0].ConfigMap.Name)
	r.cluster.Kubectl("get", "configmap", files)

	assert.NotContains(t, r.stack.Up(program("node:1", "one")), "trial")
	assert.Equal(t, []string{"net-a-2", "net-a-0", "net-b-0", "net-a-2"}, r.watch.Restarts())
	for _, set := range []string{"net-a", "net-b"} {
		assert.Equal(t, appsv1.OnDeleteStatefulSetStrategyType, r.cluster.StatefulSet(set).Spec.UpdateStrategy.Type)
	}
	r.stack.ExpectNoChanges(program("node:1", "one"))
	r.stack.Preview(program("node:1", "one"), "--refresh", "--expect-no-changes")
}

func TestAfterAKillANodeThatHasHadItsTurnKeepsTheTemplateAndItsTrialStartsOver(t *testing.T) {
	inputs := ofA(3, stack.ThreeNodes()).With(`instances: {b: null, c: null}`)
	r := start(t, inputs)
	r.stack.Up(network(inputs.Set("image", "node:2")))
	inputs = inputs.With(`{image: "node:3", instances: {a: {replicas: 4}}, rollout: {trialSeconds: 40}}`)

	update := r.stack.StartUp(network(inputs))
	r.awaitLine(update, "net-a-2 is on trial")
	r.kill(update)
	assert.Equal(t, "node:3", r.imageOf("net-a-3"))
	r.assertComesBackOn(t, "node:3", "net-a-2")
	r.assertComesBackOn(t, "node:2", "net-a-1")

	t.Log("an update of the StatefulSet alone has Kubernetes restart no node either")
	watch := r.cluster.Watch(nodes)
	r.stack.Up(network(inputs.Set("image", "node:4")), "--target", "**StatefulSet::net-a")
	assert.Equal(t, int32(4), *r.cluster.StatefulSet("net-a").Spec.UpdateStrategy.RollingUpdate.Partition)

	assert.Contains(t, r.stack.Up(network(inputs.With(`rollout: {trialSeconds: 2}`))), "net-a-2 is on trial")
	assert.Equal(t, []string{"net-a-1", "net-a-0"}, watch.Restarts())
}

func TestAHeldBackRolloutCanTurnToTheStrategyKubernetesAndBack(t *testing.T) {
	inputs := ofA(2, stack.ThreeNodes())
	r := start(t, inputs)
	inputs = inputs.Set("image", "node:2")
	r.stack.Up(network(inputs.With(`rollout: {only: [b]}`)))
	r.assertComesBackOn(t, "node:1", "net-a-1")

	r.stack.AssertRefused(r.cluster, network(inputs.With(`{image: "node:1", rollout: {strategy: kubernetes}}`)), `hold an earlier edit back, .*: net-a, net-c\.`)
	rolling := network(inputs.With(`rollout: {strategy: kubernetes}`))
	r.stack.Preview(rolling)
	r.stack.Up(rolling)
	r.cluster.AwaitPod("net-a-0", func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == "node:2" && cluster.IsReady(pod) })
	r.stack.ExpectNoChanges(rolling)

	watch := r.cluster.Watch(nodes)
	r.stack.Up(network(inputs.With(`{image: "node:3", rollout: {paused: true}}`)))
	assert.Empty(t, watch.Restarts())
	r.assertComesBackOn(t, "node:2", "net-a-0")
}

func TestARevertIsTriedAgainAndFinishedAfterAKillAndTheNextEditArrives(t *testing.T) {
	inputs := stack.WithServices().With(`rollout: {onFailure: revert}`)
	r := start(t, inputs)
	before := r.cluster.Images(nodes)
	bad := network(inputs.With(`{image: "node:2", files: {config: {data: {a: two}}}, instances: {c: {image: %q}}}`, cluster.InvalidImage))

	stack.AssertSays(t, r.stack.UpFails(bad), "net-c-0 cannot run", `the last good template is back, also on net-c-0, net-b-0, net-a-0\. All 3 nodes are Ready`)
	r.assertStopped(t, "net-a-0", "net-b-0", "net-c-0", "net-c-0", "net-b-0", "net-a-0")
	assert.Equal(t, before, r.cluster.Images(nodes))
	r.assertComesBackOn(t, "node:1", "net-c-0")

	stack.AssertSays(t, r.stack.Preview(bad), "3 nodes will restart")
	r.gate.Hold("net-c-0")
	update := r.stack.StartUp(bad)
	r.awaitLine(update, "reverting: net-c-0 is not Ready")
	r.kill(update)
	r.gate.Open()
	stack.AssertSays(t, r.stack.UpFails(bad), "in the middle of its revert", "also on net-b-0, net-a-0")
	assert.Equal(t, before, r.cluster.Images(nodes))

	good := network(inputs.Set("image", "node:3"))
	r.stack.Preview(good)
	r.stack.Up(good)
	assert.Equal(t, map[string]string{"net-a-0": "node:3", "net-b-0": "node:3", "net-c-0": "node:3"}, r.cluster.Images(nodes))
	assert.Equal(t, 1, r.watch.MostDown())
	r.stack.ExpectNoChanges(good)
}

func TestANodeThatStopsBeingHealthyIsRevertedAndTheStepsWordsAreShown(t *testing.T) {
	inputs := withSteps(stack.ThreeNodes(), "isHealthy", "canStop").With(`rollout: {onFailure: revert, trialSeconds: 30}`)
	r := startWithApplication(t, inputs)

	update := r.stack.StartUp(network(inputs.Set("image", "node:2")))
	r.awaitLine(update, "net-a-0 is on trial")
	bad := r.cluster.Pod("net-a-0").UID
	r.answers(func(_, _ string, reply http.ResponseWriter, _ *http.Request) bool {
		unwell := slices.ContainsFunc(r.cluster.Pods(nodes), func(pod corev1.Pod) bool { return pod.UID == bad })
		if unwell {
			http.Error(reply, "500 blocks behind", http.StatusServiceUnavailable)
		}
		return unwell
	})

	stack.AssertSays(t, update.Fails(), "net-a-0 had been up for", "isHealthy answered with status 503", "500 blocks behind", "also on net-a-0")
	r.assertStopped(t, "net-a-0", "net-a-0")
	assert.Equal(t, "node:1", r.imageOf("net-a-0"))
}

// Kubernetes 1.33 stored `creationTimestamp: null` in each revision, and 1.34 makes a second one when such a template returns.
func TestAnEqualTemplateThatAnOlderKubernetesHasStoredRestartsNoNode(t *testing.T) {
	inputs := ofA(3, stack.ThreeNodes()).With(`instances: {b: null, c: null}`)
	r := start(t, inputs)
	r.stack.UpFails(network(inputs.Set("image", cluster.InvalidImage)))
	name := r.cluster.Pod("net-a-0").Labels[appsv1.StatefulSetRevisionLabel]
	var revision appsv1.ControllerRevision
	require.NoError(t, json.Unmarshal([]byte(r.cluster.Kubectl("get", "controllerrevision", name, "-o", "json")), &revision))
	revision.UID, revision.ResourceVersion = "", ""
	revision.Data.Raw = bytes.Replace(revision.Data.Raw, []byte(`"metadata": {`), []byte(`"metadata": {"creationTimestamp": null,`), 1)
	r.cluster.Kubectl("delete", "controllerrevision", name)
	_, err := r.cluster.Client.AppsV1().ControllerRevisions(r.cluster.Namespace).Create(t.Context(), &revision, metav1.CreateOptions{})
	require.NoError(t, err)

	stack.AssertSays(t, r.stack.Preview(network(inputs)), "1 node will restart")
	r.stack.Up(network(inputs))
	require.NotEqual(t, name, r.cluster.StatefulSet("net-a").Status.UpdateRevision)
	r.assertStopped(t, "net-a-2", "net-a-2")
	r.stack.ExpectNoChanges(network(inputs))
}
