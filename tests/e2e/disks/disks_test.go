// Package disks_test replaces, adds and removes the disks of running networks.
package disks_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var (
	nodes      = cluster.Nodes("net")
	threeNodes = []string{"net-a-0", "net-b-0", "net-c-0"}
	threeDisks = []string{"data-net-a-0", "data-net-b-0", "data-net-c-0"}
)

func TestMain(m *testing.M) { cluster.Share(m) }

// withVolumes is three nodes that mount a volume of 2Gi for each name.
func withVolumes(names ...string) stack.Inputs {
	inputs, mounts := stack.ThreeNodes().With(`rollout: {timeoutSeconds: 120}`), []string{}
	for _, name := range names {
		inputs, mounts = inputs.With(`storage: {%s: {size: 2Gi}}`, name), append(mounts, fmt.Sprintf("{name: %s, mountPath: /%[1]s}", name))
	}
	return inputs.With(`template: {spec: {containers: [{name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}, volumeMounts: [%s]}]}}`, strings.Join(mounts, ", "))
}

func allowSecrets(c *cluster.Cluster, count int) {
	c.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: secrets}, spec: {hard: {secrets: %d}}}`, count))
	c.Kubectl("wait", "resourcequota/secrets", fmt.Sprint(`--for=jsonpath={.status.hard.secrets}=`, count))
}

// offered returns the entries that a command has printed to paste.
func offered(output string) []string {
	_, line, _ := strings.Cut(stack.Diagnostics(output), "replaceClaims: [")
	line, _, _ = strings.Cut(line, "]")
	return regexp.MustCompile(`[\w-]+@[\w-]+`).FindAllString(line, -1)
}

// restarted names each node once for a row of restarts. KWOK is so quick that a new pod can be placed on a disk before that has gone.
func restarted(watch *cluster.Watch) []string { return slices.Compact(watch.Restarts()) }

// assertReplaced checks that each claim has a successor with a volume of its own, and that its volume is kept.
func assertReplaced(t *testing.T, c *cluster.Cluster, old ...corev1.PersistentVolumeClaim) {
	t.Helper()
	for _, claim := range old {
		now := c.Claim(claim.Name)
		assert.NotEqual(t, claim.UID, now.UID, claim.Name)
		assert.NotContains(t, []string{"", claim.Spec.VolumeName}, now.Spec.VolumeName, claim.Name)
		c.Await("the release of "+claim.Spec.VolumeName, func() bool { return c.Volumes()[claim.Spec.VolumeName].Status.Phase != corev1.VolumeBound })
		assert.Equal(t, corev1.PersistentVolumeReclaimRetain, c.Volumes()[claim.Spec.VolumeName].Spec.PersistentVolumeReclaimPolicy, claim.Name)
	}
}

func assertUntouched(t *testing.T, c *cluster.Cluster, old ...corev1.PersistentVolumeClaim) {
	t.Helper()
	for _, claim := range old {
		now := c.Claim(claim.Name)
		assert.Equal(t, []any{claim.UID, claim.Spec, claim.DeletionTimestamp}, []any{now.UID, now.Spec, now.DeletionTimestamp})
		assert.Equal(t, corev1.PersistentVolumeReclaimDelete, c.Volumes()[claim.Spec.VolumeName].Spec.PersistentVolumeReclaimPolicy, claim.Name)
	}
}
