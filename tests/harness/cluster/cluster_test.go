package cluster_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

const statefulSet = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: net}
spec:
  replicas: %d
  podManagementPolicy: Parallel
  selector: {matchLabels: {role: node, network: net}}
  template:
    metadata: {labels: {role: node, network: net}}
    spec: {containers: [{name: node, image: node}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {storageClassName: zonal, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

// replacePod waits by UID. kubectl's own wait can miss the deletion of a pod whose successor has its name, and never end.
func replacePod(c *cluster.Cluster, name string) {
	old := c.Pod(name).UID
	c.Kubectl("delete", "pod", name, "--wait=false")
	c.AwaitPod(name, func(pod *corev1.Pod) bool { return pod.UID != old })
}

// The other packages trust the watch's verdict, so it must be seen to report an outage.
func TestTheWatchSeesEveryOutageAndRestart(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(3, "east"), Probe: cluster.Quorum(3)})
	nodes := cluster.Nodes("net")

	c.Apply(fmt.Sprintf(statefulSet, 2))
	c.AwaitPod("net-1", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	c.Kubectl("patch", "pvc", "data-net-1", "--patch", `{"spec": {"resources": {"requests": {"storage": "2Gi"}}}}`)
	c.Await("the volume to grow", func() bool { return c.Claims()[1].Status.Capacity.Storage().String() == "2Gi" })
	require.False(t, cluster.IsReady(c.Pod("net-1")), "Ready without a quorum")
	c.Apply(fmt.Sprintf(statefulSet, 3))
	c.AwaitReady(nodes, 3)

	watch := c.Watch(nodes)
	replacePod(c, "net-2")
	c.AwaitReady(nodes, 3)
	assert.Equal(t, 1, watch.MostDown())

	c.RestartAPIServer()
	c.MakeUnready("net-0")
	replacePod(c, "net-1")
	c.MakeReady("net-0")
	c.AwaitReady(nodes, 3)
	assert.Equal(t, 2, watch.MostDown())
	assert.Equal(t, []string{"net-2", "net-1"}, watch.Restarts())
	assert.Len(t, watch.Changes(), 6)
}

func TestTheKubeletsReportWhatRealOnesWould(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 1)
	require.Empty(t, c.Requests())

	for name, want := range map[string]struct{ image, reason string }{
		"missing":  {cluster.MissingImage, "ImagePullBackOff"},
		"invalid":  {cluster.InvalidImage, "InvalidImageName"},
		"crashing": {cluster.CrashingImage, "CrashLoopBackOff"},
	} {
		c.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: node, image: %q}]}}`, name, want.image))
		c.AwaitPod(name, func(pod *corev1.Pod) bool {
			statuses := pod.Status.ContainerStatuses
			return len(statuses) == 1 && statuses[0].State.Waiting != nil && statuses[0].State.Waiting.Reason == want.reason
		})
		assert.False(t, cluster.IsReady(c.Pod(name)))
	}
	assert.Len(t, c.Requests().From("kubectl").To("create", "pods"), 3)

	c.Kubectl("create", "job", "init", "--image", "node")
	c.Kubectl("wait", "job/init", "--for", "condition=Complete", "--timeout", "3m")
	c.Kubectl("create", "service", "loadbalancer", "public", "--tcp", "80")
	c.Kubectl("wait", "service/public", "--for", "jsonpath={.status.loadBalancer.ingress}", "--timeout", "3m")

	c.Kubectl("run", "stuck", "--image", "node")
	c.AwaitPod("stuck", cluster.IsReady)
	c.KillHost("host-1")
	c.Kubectl("delete", "pod", "stuck", "--wait=false")
	c.AddHosts(cluster.Host{Name: "host-2"})
	c.Kubectl("run", "later", "--image", "node")
	c.AwaitPod("later", cluster.IsReady)
	assert.NotNil(t, c.Pod("stuck").DeletionTimestamp)

	limited := c.Account("reader", rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list"}})
	rights := c.Kubectl("--kubeconfig", limited, "auth", "can-i", "--list", "--namespace", metav1.NamespaceDefault)
	assert.Regexp(t, `pods .*\[list\]`, rights)
	assert.NotContains(t, rights, "*.*")
	assert.Equal(t, http.StatusCreated, c.Requests().To("create", "jobs")[0].Code)
}
