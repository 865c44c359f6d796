package real

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/registry"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestOnARealHostAResizeAndAPullCostNoContainerAndAReplacedDiskKeepsItsData(t *testing.T) {
	s := startShells(t)
	c := s.cluster
	sized := func(cpu, memory string) stack.Inputs {
		node := s.node("true").With(`{resources: {requests: {cpu: 50m, memory: 16Mi}, limits: {cpu: %s, memory: %s}}, volumeMounts: [{name: auth, mountPath: /auth}, {name: data, mountPath: /data}],
			resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: NotRequired}]}`, cpu, memory)
		return s.inputs().With(`{storage: {data: {size: 1Gi}}, rollout: {prePull: true}}`).Set("template.spec.containers", []any{node})
	}
	containers := func() (all []any) {
		for _, pod := range c.Pods(cluster.Nodes("net")) {
			status := pod.Status.ContainerStatuses[0]
			all = append(all, pod.UID, status.ContainerID, status.RestartCount, status.Ready)
		}
		return all
	}
	limits := func() []string {
		return strings.Fields(c.Exec("net-b-0", "cat", "/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/memory.max"))
	}
	// This gives the running network its first volume.
	s.stack.Up(s.network(sized("500m", "64Mi")))
	before := containers()
	assert.Equal(t, []string{"50000", "100000", "67108864"}, limits())

	inputs := sized("800m", "128Mi")
	stack.AssertSays(t, s.stack.Preview(s.network(inputs)), `2 nodes will be resized in place`)
	t.Log(stack.Diagnostics(s.stack.Up(s.network(inputs))))
	assert.Equal(t, []string{"80000", "100000", "134217728"}, limits())
	assert.Equal(t, before, containers())

	stack.AssertSays(t, s.stack.UpFails(s.network(inputs.Set("image", registry.Host+"/shell:absent"))), `cannot pull a new image of net-.-0.*shell:absent: not found`)
	assert.Equal(t, before, containers())
	// The last image has no shell, nor any other program, so only its pull can succeed.
	bare := c.Registry.Push("bare:1", registry.Image{Bare: true})
	s.stack.UpFails(s.network(inputs.With(`instances: {a: {image: %q}}`, bare)))
	events, err := c.Client.CoreV1().Events(metav1.NamespaceDefault).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=Pulled"})
	assert.NoError(t, err)
	assert.Condition(t, func() bool {
		return pulledBy(events.Items, "net-a-0-pull", "Successfully pulled") && pulledBy(events.Items, "net-a-0", bare+`" already present`)
	})
	assert.Len(t, c.Pods(""), 2)
	s.stack.Up(s.network(inputs))

	c.Exec("net-a-0", "sh", "-c", "echo ledger >/data/kept; sync")
	volume := c.Claim("data-net-a-0").Spec.VolumeName
	s.stack.Up(s.network(inputs.Set("replaceClaims", c.Entries("data-net-a-0"))))
	assert.NotContains(t, c.Exec("net-a-0", "ls", "/data"), "kept")
	c.Shell(manual.Block(t, "docs/disks.md", "recover.sh"), "VOLUME="+volume, "NAMESPACE=default", "CLAIM=data-net-a-0")
	s.stack.Up(s.network(inputs.Set("replaceClaims", c.Entries("data-net-a-0"))))
	assert.Equal(t, "ledger\n", c.Exec("net-a-0", "cat", "/data/kept"))
}

func pulledBy(events []corev1.Event, pod, words string) bool {
	return slices.ContainsFunc(events, func(event corev1.Event) bool {
		return event.InvolvedObject.Name == pod && strings.Contains(event.Message, words)
	})
}
