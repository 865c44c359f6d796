package drift_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// These tests show each statement of the runbook on edits with kubectl.

func TestScalingByHandConflictsUnlessReplicasAreExternallyManaged(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.ThreeNodes()
	s.Up(stack.Net(inputs))
	c.Kubectl("scale", "statefulset/net-a", "--replicas=3")
	c.AwaitReady(nodes, 5)
	s.AssertRefused(c, stack.Net(inputs), `net-a.*spec.replicas.*kubectl`)

	watch := c.Watch(nodes)
	inputs = inputs.With(`image: "node:2"`)
	s.AssertRefused(c, stack.Net(inputs), `net-a.*spec.replicas.*kubectl`, `externallyManaged`)

	inputs = inputs.With(`externallyManaged: [spec.replicas]`)
	stack.AssertSays(t, s.Preview(stack.Net(inputs)), `5 nodes will restart`)
	s.Up(stack.Net(inputs))
	assert.Equal(t, []string{"net-a-2", "net-a-1", "net-a-0", "net-b-0", "net-c-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	c.Kubectl("wait", "pdb/net", "--for=jsonpath={.status.desiredHealthy}=4")
	s.ExpectNoChanges(stack.Net(inputs))

	s.Up(stack.Net(inputs.With(`{externallyManaged: null, annotations: {pulumi.com/patchForce: "true"}}`)))
	c.AwaitReady(nodes, 3)
}

func TestAFieldThatTheProgramLeavesUnsetStaysWhoeverHasSetIt(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.WithServices()
	s.Up(stack.Net(inputs))
	const patch = `{"spec":{"template":{"spec":{"nodeSelector":{"kubernetes.io/os":"linux"}}}}}`
	c.Kubectl("patch", "statefulset/net-a", "-p", patch)
	c.Kubectl("patch", "statefulset/net-b", "-p", patch, "--field-manager=oncall")
	c.Kubectl("rollout", "restart", "statefulset/net-c")
	c.Kubectl("annotate", "service/net-rpc", "owner=oncall")

	watch := c.Watch(nodes)
	stack.AssertSays(t, s.Up(stack.Net(inputs)), `net-a has fields that field manager "kubectl-patch" has set: .*nodeSelector`)
	s.Up(stack.Net(inputs.With(`labels: {edit: first}`)))
	s.Up(stack.Net(inputs.With(`labels: {edit: second}`)))

	assert.Equal(t, []string{"net-a-0", "net-b-0", "net-c-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	assert.NotEmpty(t, c.StatefulSet("net-a").Spec.Template.Spec.NodeSelector)
	assert.NotEmpty(t, c.StatefulSet("net-b").Spec.Template.Spec.NodeSelector)
	assert.Equal(t, "oncall", c.Kubectl("get", "service/net-rpc", "-o", "jsonpath={.metadata.annotations.owner}"))
}

const forced = `annotations: {pulumi.com/patchForce: "true"}`

func TestAnImageSetByHandIsNeverRolledOutAndHasTwoWaysOut(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	watch := c.Watch(nodes)
	c.Kubectl("set", "image", "statefulset/net-a", "node=node:stray")

	for _, edit := range []string{`{}`, `image: "node:2"`} {
		output := s.AssertRefused(c, stack.Net(stack.ThreeNodes().With("%s", edit)),
			`StatefulSet net-a: .*image was set by field manager "kubectl-set"`, `put the same in the program.*patchForce`)
		assert.NotContains(t, output, "conflict")
	}

	back := stack.Net(stack.ThreeNodes().With(forced))
	assert.NotContains(t, s.Preview(back), "will restart")
	s.Up(back)
	s.Up(stack.Net(stack.ThreeNodes()))
	assert.Equal(t, "node:1", c.StatefulSet("net-a").Spec.Template.Spec.Containers[0].Image)
	assert.Empty(t, watch.Restarts())

	t.Log("an equal value is taken over, and the next edit meets no other owner")
	c.Kubectl("set", "image", "statefulset/net-a", "node=node:hotfix")
	for _, image := range []string{"node:hotfix", "node:2"} {
		program := stack.Net(stack.ThreeNodes().With(`instances: {a: {image: %q}}`, image))
		s.Preview(program)
		s.Up(program)
		assert.Equal(t, image, c.Images(nodes)["net-a-0"])
	}
}

func withVariable(value string) stack.Inputs {
	return stack.WithContainer(map[string]any{"env": []any{map[string]any{"name": "A", "value": value}}})
}

func TestAHandEditDuringTheRolloutStopsIt(t *testing.T) {
	for edit, says := range map[string]string{
		"image node=node:stray": `net-b: .*image was set by field manager "kubectl-set".*during this update`,
		"env A-":                `removed .*env.* from StatefulSet net-b during this update`,
	} {
		t.Run(edit, func(t *testing.T) {
			t.Parallel()
			gate := &cluster.Gate{}
			c := cluster.Shared(t, gate.Probe)
			s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
			s.Up(stack.Net(withVariable("a")))
			gate.Hold("net-a-0")
			edited := withVariable("a").With(`image: "node:2"`)
			run := s.StartUp(stack.Net(edited))
			run.AwaitHeld(c, "net-a-0")

			c.Kubectl("set", strings.Fields(edit)[0], "statefulset/net-b", strings.Fields(edit)[1])
			gate.Open()

			stack.AssertSays(t, run.Fails(), says)
			assert.Equal(t, "node:1", c.Images(nodes)["net-b-0"])
			if edit == "env A-" {
				s.Up(stack.Net(edited))
				assert.Len(t, c.Pod("net-b-0").Spec.Containers[0].Env, 1)
			}
		})
	}
}

func TestAnEmptyValueIsAValueAndAnEntryThatTheProgramDropsGoesWhole(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(withVariable("")))
	c.Kubectl("set", "env", "statefulset/net-a", "A=theirs")

	s.AssertRefused(c, stack.Net(withVariable("")), `net-a: .*env.*value was set by field manager "kubectl-set"`)

	assert.NotContains(t, s.Up(stack.Net(stack.ThreeNodes())), "restart with them")
	assert.Empty(t, c.Pod("net-a-0").Spec.Containers[0].Env)
}

func TestAnEditThatWasUndoneByHandIsNoContradictionAndOneThatRunsStillIs(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.WithServices().With(`services: {rpc: {annotations: {tier: one}}}`)
	s.Up(stack.Net(inputs))
	made := c.StatefulSet("net-a").CreationTimestamp.Time
	c.Await("a later second than the first revision's", func() bool { return time.Since(made) > 2*time.Second })
	for _, image := range []string{"node:stray", "node:1"} {
		c.Kubectl("set", "image", "statefulset/net-a", "node="+image)
		c.Await("the controller", func() bool { set := c.StatefulSet("net-a"); return set.Status.ObservedGeneration == set.Generation })
	}
	for _, tier := range []string{"stray", "one"} {
		c.Kubectl("annotate", "--overwrite", "service/net-rpc", "tier="+tier)
	}

	inputs = inputs.With(`image: "node:2"`)
	s.Up(stack.Net(inputs))
	inputs = inputs.With(`services: {rpc: {annotations: {tier: two}}}`)
	s.Up(stack.Net(inputs))

	c.Kubectl("patch", "statefulset/net-a", "-p", `{"spec": {"template": {"spec": {"containers": [{"name": "node", "image": "node:hotfix"}]}}}}`)
	c.LosePod("net-a-0")
	c.Kubectl("patch", "statefulset/net-a", "-p", `{"metadata": {"annotations": {"note": "hotfix"}}}`)
	s.AssertRefused(c, stack.Net(inputs.With(`image: "node:3"`)), `net-a: .*image was set by field manager "kubectl-patch"`)
}

func TestAPodWhoseImageWasSetByHandRestarts(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := stack.Net(stack.ThreeNodes())
	s.Up(program)
	c.Kubectl("set", "image", "pod/net-b-0", "node=node:stray")

	stack.AssertSays(t, s.Preview(program), `1 node will restart.*net-b-0`, `Someone has changed the running pods of net-b-0.*image`)
	s.Up(program)
	assert.Equal(t, "node:1", c.Images(nodes)["net-b-0"])
	s.ExpectNoChanges(program)
}

func TestAServiceAndADeploymentGoByTheSameRule(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	both := func(net, web string) pulumi.RunFunc {
		return stack.All(stack.Net(stack.WithServices().With("%s", net)), stack.Deployment("web", stack.OnePod().With("%s", web)))
	}
	s.Up(both(`{}`, `{}`))

	c.Kubectl("set", "selector", "service/net-rpc", "app=other")
	s.AssertRefused(c, both(`{}`, `{}`), `Service net-rpc: spec.selector was set by field manager "kubectl-set"`)
	s.Preview(both(forced, `{}`))
	s.Up(both(forced, `{}`))
	assert.Equal(t, "net", c.Kubectl("get", "service/net-rpc", "-o", "jsonpath={.spec.selector.network}"))

	c.Kubectl("set", "image", "deployment/web", "node=node:stray")
	s.AssertRefused(c, both(forced, `{}`), `Deployment web: .*image was set by field manager "kubectl-set"`)
	s.Up(both(`{}`, forced))
	assert.Equal(t, "node:1", c.Kubectl("get", "deployment/web", "-o", "jsonpath={.spec.template.spec.containers[0].image}"))

	c.Kubectl("scale", "deployment/web", "--replicas=3")
	s.Up(both(`{services: {rpc: {annotations: {certificate: one}}}}`, `{externallyManaged: [spec.replicas]}`))
	c.Kubectl("annotate", "--overwrite", "service/net-rpc", "certificate=two", "--field-manager=cloud")
	s.AssertRefused(c, both(`{services: {rpc: {annotations: {certificate: one}}}}`, `{externallyManaged: [spec.replicas]}`), `or leave the field out`)
	s.Up(both(`{}`, `{externallyManaged: [spec.replicas], spreadHosts: true}`))
	assert.Equal(t, "two", c.Kubectl("get", "service/net-rpc", "-o", "jsonpath={.metadata.annotations.certificate}"))
	assert.Equal(t, "3", c.Kubectl("get", "deployment/web", "-o", "jsonpath={.spec.replicas}"))
	s.AssertRefused(c, both(`{}`, `{spreadHosts: true}`), `Deployment web: spec.replicas was set by`, `externallyManaged`)
}

func TestABudgetThatWasPatchedShowsAsWorkAndIsPutBack(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := stack.Net(stack.ThreeNodes())
	s.Up(program)
	status := func() string {
		return c.Shell(`"$PLUGIN" status net || test $? = 3`, "PLUGIN="+process.InRepository("bin", "pulumi-resource-nodenetwork"))
	}
	for _, patch := range []string{`{"minAvailable": 0}`, `{"minAvailable": null, "maxUnavailable": 3}`} {
		c.Kubectl("patch", "pdb/net", "-p", `{"spec": `+patch+`}`)

		stack.AssertSays(t, s.PreviewFails(program, "--expect-no-changes"), `PodDisruptionBudget net`)
		assert.Regexp(t, `(?s)NOT settled.*PodDisruptionBudget net has been changed by someone else`, status())

		s.Up(program)
		assert.Equal(t, "2/", c.Kubectl("get", "pdb/net", "-o", "jsonpath={.spec.minAvailable}/{.spec.maxUnavailable}"))
		s.ExpectNoChanges(program)
		assert.Contains(t, status(), "net is settled")
	}
}

func TestEachEditArrivesAfterABackupToolHasMadeTheObjectsAgain(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := func(image, more, ports string) pulumi.RunFunc {
		return stack.Net(stack.ThreeNodes().With(`{template: {spec: {containers: [{name: node, image: %q, readinessProbe: {tcpSocket: {port: 1}}, %s}]}},
			services: {rpc: {spec: {ports: [%s]}}}}`, image, more, ports))
	}
	const more, fewer = `env: [{name: A, value: a}, {name: B, value: b}], ports: [{containerPort: 1}, {containerPort: 2}]`, `env: [{name: A, value: a}], ports: [{containerPort: 1}]`
	const two, one = `{name: a, port: 1}, {name: b, port: 2}`, `{name: a, port: 1}`
	s.Up(program("node:1", more, two))
	c.Shell(`kubectl get statefulsets,services,pdb -o json >"$FILE"
		kubectl delete --filename "$FILE"
		kubectl wait pods --all --for=delete 2>/dev/null || true
		kubectl create --filename "$FILE" --field-manager=velero --validate=false`, "FILE="+filepath.Join(t.TempDir(), "backup.json"))
	c.AwaitReady(nodes, 3)
	watch := c.Watch(nodes)

	for _, edited := range []pulumi.RunFunc{program("node:2", more, two), program("node:2", fewer, one)} {
		s.Preview(edited)
		s.Up(edited)
		s.ExpectNoChanges(edited)
	}

	container := c.Pod("net-c-0").Spec.Containers[0]
	assert.Equal(t, []any{"node:2", 1, 1}, []any{container.Image, len(container.Env), len(container.Ports)})
	assert.Equal(t, "1", c.Kubectl("get", "service/net-rpc", "-o", "jsonpath={.spec.ports[*].port}"))
	assert.Equal(t, 1, watch.MostDown())
}

func TestAnInstanceThatWasScaledToZeroByHandIsRefusedToo(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	c.Kubectl("scale", "statefulset/net-c", "--replicas=0")
	c.AwaitReady(nodes, 2)

	onlyA := stack.ThreeNodes().With(`instances: {a: {image: "node:2"}}`)
	s.AssertRefused(c, stack.Net(onlyA), `net-c: spec.replicas was set by someone else`)
	s.Up(stack.Net(onlyA.With(`externallyManaged: [spec.replicas]`)))
	assert.Equal(t, map[string]string{"net-a-0": "node:2", "net-b-0": "node:1"}, c.Images(nodes))

	s.Up(stack.Net(onlyA.With(forced)))
	c.AwaitReady(nodes, 3)
}

func TestAnExternallyManagedFieldCountsInTheForecast(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	inputs := stack.OnePod().With(`{instances: {a: {}}, externallyManaged: [spec.template.spec.tolerations]}`)
	s.Up(stack.Net(inputs))
	for _, host := range cluster.Hosts(3) {
		c.Taint(host.Name, corev1.Taint{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule})
	}
	c.Kubectl("patch", "statefulset/net-a", "-p", `{"spec":{"template":{"spec":{"tolerations":[{"key":"dedicated","operator":"Exists"}]}}}}`)

	s.Up(stack.Net(inputs.With(`image: "node:2"`)))
	assert.Equal(t, "node:2", c.Images(nodes)["net-a-0"])
}

func TestAStatefulSetDeletedByHandIsWaitedOutAndMadeAgain(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := stack.Net(stack.ThreeNodes())
	s.Up(program)
	c.Kubectl("patch", "statefulset/net-a", "-p", `{"metadata":{"finalizers":["example.com/slow"]}}`)
	c.Kubectl("delete", "statefulset/net-a", "--wait=false")
	stack.AssertSays(t, s.Preview(program), `net-a is still being deleted`)
	stack.AssertSays(t, s.UpFails(stack.Net(stack.ThreeNodes().With(`rollout: {timeoutSeconds: 2}`))), `nothing was changed`, `net-a is still being deleted`)

	c.Kubectl("patch", "statefulset/net-a", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	c.AwaitReady(nodes, 2)
	stack.AssertSays(t, s.Preview(program), `net-a is not in the cluster. The update makes it again`)
	s.Up(program)
	c.AwaitReady(nodes, 3)
}

func TestAStatefulSetMadeAgainByHandStopsTheRolloutUntilARefresh(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	copied := filepath.Join(t.TempDir(), "net-b.yaml")
	require.NoError(t, os.WriteFile(copied, []byte(c.Kubectl("get", "statefulset/net-b", "-o", "yaml")), 0o600))
	c.Kubectl("replace", "--force", "--validate=false", "--filename", copied)
	c.AwaitPod("net-b-0", func(pod *corev1.Pod) bool {
		return cluster.IsReady(pod) && pod.OwnerReferences[0].UID == c.StatefulSet("net-b").UID
	})

	watch := c.Watch(nodes)
	edited := stack.Net(stack.ThreeNodes().With(`instances: {a: {image: "node:2"}, b: {}, c: {}}`))
	stack.AssertSays(t, s.UpFails(edited), `net-b is not the one that Pulumi knows.*--refresh`)
	assert.Empty(t, watch.Restarts())

	s.Up(edited, "--refresh")
	assert.Equal(t, []string{"net-a-0"}, watch.Restarts())
}
