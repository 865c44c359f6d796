package inplace_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

const pulls = "nodenetwork/pre-pull"

func TestAMistypedImageCostsNoNodeAndNoPullIsLeftBehind(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	c.AddNamespace("strict", map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	c.Apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: least, namespace: strict}, spec: {limits: [{type: Container, min: {cpu: 50m}}]}}`)
	// It has room for one pull at a time.
	c.Apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: pods, namespace: strict}, spec: {hard: {pods: 4}}}`)
	s := stack.NewAmbush(t, c)
	inputs := stack.ThreeNodes().With(`{namespace: strict, spreadHostsRequired: true, rollout: {prePull: true}, template: {metadata: {labels: {app: chain}}, spec: {
		imagePullSecrets: [{name: registry}], tolerations: [{key: dedicated, operator: Exists}], securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
		containers: [{name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}}`)
	s.Up(stack.Network("net", inputs))
	watch := c.Watch(nodes)

	// Only the last instance has the typo.
	typo := stack.Network("net", inputs.With(`{image: "node:2", instances: {c: {image: %q}}}`, cluster.MissingImage))
	stack.AssertSays(t, s.Preview(typo), `hosts pull node:2, `+cluster.MissingImage)
	stack.AssertSays(t, s.UpFails(typo), `cannot pull a new image of net-c-0.*not found`)
	assert.Empty(t, c.Pods(pulls))

	c.Kubectl("wait", "--namespace=strict", "resourcequota/pods", "--for=jsonpath={.status.used.pods}=3")
	// The LimitRange rejects the first try.
	s.UpKilledAfter(typo, `POST .*/pods$`, `POST .*/pods$`)
	require.Len(t, c.Pods(pulls), 1)
	left := c.Pods(pulls)[0]
	assert.Equal(t, map[string]string{pulls: "net"}, left.Labels)
	assert.Equal(t, c.Pod("net-a-0").Spec.NodeName, left.Spec.NodeName)
	assert.Equal(t, "registry", left.Spec.ImagePullSecrets[0].Name)
	assert.Contains(t, left.Spec.Tolerations, corev1.Toleration{Key: "dedicated", Operator: corev1.TolerationOpExists})
	s.Up(stack.Network("net", inputs.With(`rollout: null`)))
	assert.Empty(t, c.Pods(pulls))
	assert.Empty(t, watch.Restarts())

	s.Up(stack.Network("net", inputs.With(`image: "node:2"`)))
	assert.Equal(t, []string{"net-a-0", "net-b-0", "net-c-0"}, watch.Restarts())
	assert.Empty(t, c.Pods(pulls))
}
