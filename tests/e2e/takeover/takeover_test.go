// Package takeover_test adopts networks that kubectl, Helm and other stacks have made.
package takeover_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// manifest is a network called NAME as a person would write it. Its claims go with the StatefulSet, unless that is deleted with care.
const manifest = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: NAME, labels: {app: NAME}}
spec:
  replicas: 2
  serviceName: peers-NAME
  selector: {matchLabels: {app: NAME}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      containers:
        - name: node
          image: "node:1"
          env: [{name: PASSWORD, value: hunter-two}]
          readinessProbe: {tcpSocket: {port: 3001}}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data, labels: {backup: daily}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: peers-NAME}
spec: {clusterIP: None, selector: {app: NAME}, ports: [{name: raft, port: 7000}]}
---
apiVersion: v1
kind: Service
metadata: {name: NAME, labels: {tier: old}, annotations: {owner: ops, stays: a-while}}
spec: {type: NodePort, sessionAffinity: ClientIP, selector: {app: NAME}, ports: [{name: sql, port: 5432}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: NAME}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: NAME}}}
`

func TestMain(m *testing.M) { cluster.Share(m) }

// inputsOf is the same network, with no takeOver.
func inputsOf(name string) stack.Inputs {
	return stack.Inputs{}.With(`
network: %s
headlessService: {name: peers-%[1]s, ports: [{name: raft, port: 7000}]}
services: {client: {name: %[1]s, annotations: {stays: a-while}, spec: {type: NodePort, sessionAffinity: ClientIP, ports: [{name: sql, port: 5432}]}}}
instances: {main: {statefulSetName: %[1]s, replicas: 2}}
storage: {data: {size: 2Gi}}
rollout: {timeoutSeconds: 120}
template:
  metadata: {labels: {app: %[1]s}}
  spec:
    containers:
      - name: node
        image: "node:1"
        env: [{name: PASSWORD, value: hunter-two}]
        readinessProbe: {tcpSocket: {port: 3001}}
        volumeMounts: [{name: data, mountPath: /data}]
`, name)
}

func takingOver(name string) stack.Inputs { return inputsOf(name).With("takeOver: true") }

// running is a network of someone else's, as it was before the takeover.
type running struct {
	t       *testing.T
	c       *cluster.Cluster
	name    string
	claims  []*corev1.PersistentVolumeClaim
	service *corev1.Service
	watch   *cluster.Watch
}

func apply(t *testing.T, c *cluster.Cluster, name string) *running {
	c.Apply(strings.ReplaceAll(manifest, "NAME", name))
	return observe(t, c, name)
}

func observe(t *testing.T, c *cluster.Cluster, name string) *running {
	c.AwaitReady("app="+name, 2)
	claims := []*corev1.PersistentVolumeClaim{c.Claim("data-" + name + "-0"), c.Claim("data-" + name + "-1")}
	return &running{t, c, name, claims, service(t, c, name), c.Watch("app=" + name)}
}

func service(t *testing.T, c *cluster.Cluster, name string) *corev1.Service {
	found, err := c.Client.CoreV1().Services(c.Namespace).Get(t.Context(), name, metav1.GetOptions{})
	require.NoError(t, err)
	return found
}

// assertKept checks what must hold at any time.
func (r *running) assertKept() {
	r.t.Helper()
	for _, old := range r.claims {
		now := r.c.Claim(old.Name)
		assert.Equal(r.t, []any{old.UID, old.Spec.VolumeName, old.DeletionTimestamp}, []any{now.UID, now.Spec.VolumeName, now.DeletionTimestamp})
	}
	old, now := r.service, service(r.t, r.c, r.name)
	require.NotZero(r.t, old.Spec.Ports[0].NodePort)
	assert.Equal(r.t, []any{old.UID, old.Spec.ClusterIP, old.Spec.Ports[0].NodePort}, []any{now.UID, now.Spec.ClusterIP, now.Spec.Ports[0].NodePort})
	assert.LessOrEqual(r.t, r.watch.MostDown(), 1)
}

// assertTakenOver checks that each node has restarted once, under its old DNS name.
func (r *running) assertTakenOver() {
	r.t.Helper()
	r.assertKept()
	assert.Equal(r.t, []string{r.name + "-1", r.name + "-0"}, r.watch.Restarts())
	pods := r.c.Pods(cluster.Nodes(r.name))
	assert.Len(r.t, pods, 2)
	for _, pod := range pods {
		assert.True(r.t, cluster.IsReady(&pod), pod.Name)
		assert.Equal(r.t, pod.Name+".peers-"+r.name, pod.Spec.Hostname+"."+pod.Spec.Subdomain)
	}
	for _, name := range []string{r.name, "peers-" + r.name} {
		found := service(r.t, r.c, name)
		assert.Subset(r.t, found.Spec.Selector, map[string]string{"role": "node", "network": r.name})
		for _, entry := range found.ManagedFields {
			assert.Regexp(r.t, `^pulumi-`, entry.Manager, name)
		}
	}
}

// advised returns the command that a refusal has put on a line of its own.
func advised(t *testing.T, output string) string {
	for line := range strings.Lines(stack.Diagnostics(output)) {
		if command := strings.TrimSpace(line); strings.HasPrefix(command, "kubectl ") {
			return command
		}
	}
	require.Fail(t, "no command is advised", output)
	return ""
}

// run returns the standard output of a program that must succeed.
func run(t *testing.T, c *cluster.Cluster, stdin, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + t.TempDir()}, strings.NewReader(stdin), &stderr
	output, err := cmd.Output()
	require.NoError(t, err, "%s%s", output, &stderr)
	return string(output)
}

func plugin(t *testing.T, c *cluster.Cluster, stdin string, args ...string) string {
	t.Helper()
	return run(t, c, stdin, process.InRepository("bin", "pulumi-resource-nodenetwork"), args...)
}
