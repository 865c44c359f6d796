package drift_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestAServiceAccountThatIsRemovedGoes(t *testing.T) {
	for _, clientSide := range []bool{false, true} {
		t.Run(fmt.Sprint("client-side: ", clientSide), func(t *testing.T) {
			c, s := stack.OnSharedCluster(t)
			if clientSide {
				s.ApplyClientSide()
			}
			c.Kubectl("create", "serviceaccount", "node")
			both := func(template string) pulumi.RunFunc {
				return stack.All(stack.Net(stack.ThreeNodes().With("%s", template)), stack.Deployment("web", stack.OnePod().With("%s", template)))
			}
			s.Up(both(`template: {spec: {serviceAccountName: node}}`))
			watch := c.Watch(nodes)

			stack.AssertSays(t, s.Preview(both(`{}`)), `3 nodes will restart`)
			s.Up(both(`{}`))

			c.AwaitReady("", 4)
			for _, pod := range c.Pods("") {
				assert.Equal(t, "default", pod.Spec.ServiceAccountName, pod.Name)
			}
			assert.Len(t, watch.Restarts(), 3)
			s.ExpectNoChanges(both(`{}`))
		})
	}
}

func TestTheFirstEditOfObjectsCreatedByPostPassesItsPreview(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := func(container string, port int) pulumi.RunFunc {
		const template = `template: {spec: {containers: [{name: node, image: "node:1", resources: {requests: {cpu: 1000m}}, %s}]}}`
		return stack.All(
			stack.Net(stack.ThreeNodes().With(template, container).With(`services: {rpc: {spec: {ports: [{name: rpc, port: %d}]}}}`, port)),
			stack.Deployment("web", stack.OnePod().With(template, container)))
	}
	const tcp, env, port = `readinessProbe: {tcpSocket: {port: 1}}`, `env: [{name: A, value: a}]`, `ports: [{name: p, containerPort: 1}]`
	first := strings.Join([]string{tcp, env, port}, ", ")
	s.Up(program(first, 80))
	assert.NotRegexp(t, `StatefulSet|Service`, s.Preview(program(first, 80)))

	all := first
	for from, to := range map[string]string{
		tcp:  `readinessProbe: {exec: {command: [ready]}}`,
		env:  `env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]`,
		port: `ports: [{name: p, containerPort: 2}]`,
	} {
		stack.AssertSays(t, s.Preview(program(strings.Replace(first, from, to, 1), 80)), `3 nodes will restart`)
		all = strings.Replace(all, from, to, 1)
	}
	assert.Contains(t, s.Preview(program(first, 81)), "Service net-rpc update")

	s.Up(program(all, 81))
	container := c.Pod("net-a-0").Spec.Containers[0]
	assert.Nil(t, container.ReadinessProbe.TCPSocket)
	assert.Empty(t, container.Env[0].Value)
	assert.Len(t, container.Ports, 1)
	assert.Equal(t, "81", c.Kubectl("get", "service/net-rpc", "-o", "jsonpath={.spec.ports[*].port}"))
}

func TestAHandEditIsNamedBeforeItRestartsANode(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := stack.Net(stack.ThreeNodes())
	s.Up(program)
	c.Kubectl("patch", "statefulset/net-a", "--field-manager=oncall", "-p", `{"spec":{"template":{"spec":{"containers":[{"name":"node","args":["--debug"]}]}}}}`)
	c.Kubectl("patch", "statefulset/net-b", "--field-manager=oncall", "--type=json", "-p", `[{"op":"remove","path":"/spec/template/spec/containers/0/readinessProbe"}]`)
	c.Kubectl("wait", "statefulset/net-b", "--for=jsonpath={.status.observedGeneration}=2")

	for _, output := range []string{s.Preview(program), s.Up(program)} {
		stack.AssertSays(t, output, `net-a has fields that field manager "oncall" has set: .*\.args`, `changed or removed fields of StatefulSet net-b that the program sets: .*readinessProbe`)
	}
	assert.NotNil(t, c.Pod("net-b-0").Spec.Containers[0].ReadinessProbe)
	assert.NotContains(t, s.ExpectNoChanges(program), "oncall")
}

func TestATemplateVolumeGivesWayToTheClaimOfItsName(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.WithStorage().With(`template: {spec: {volumes: [{name: data, emptyDir: {}}]}}`)
	stack.AssertSays(t, s.Up(stack.Net(inputs)), `warning: template.spec.volumes\[0\].name: .*claim takes its place`)
	s.Up(stack.Net(inputs.With(`image: "node:2"`)))
	assert.Equal(t, "data-net-a-0", c.Pod("net-a-0").Spec.Volumes[0].PersistentVolumeClaim.ClaimName)
}

func TestAFieldThatTheClusterDoesNotStoreIsListed(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	c.Admit(func(resource string, object []byte) (patch, denial string) {
		if resource == "statefulsets" && bytes.Contains(object, []byte(`"workingDir"`)) {
			patch = `[{"op": "remove", "path": "/spec/template/spec/containers/0/workingDir"}]`
		}
		return patch, ""
	})
	program := stack.Net(stack.WithContainer(map[string]any{"workingDir": "/data"}))

	stack.AssertSaysOnce(t, s.Up(program), `does not store .*workingDir in net-a, net-b, net-c`)

	t.Log("the webhook patches no update, so the next one gets the field there")
	assert.NotContains(t, s.Up(program), "does not store")
	assert.Equal(t, "/data", c.Pod("net-c-0").Spec.Containers[0].WorkingDir)
}
