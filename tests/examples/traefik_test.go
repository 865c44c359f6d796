package examples

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
)

func TestTraefikDeploysRollsAndRuns(t *testing.T) {
	t.Parallel()
	const selector = "deployment=traefik"
	c := cluster.Start(t, cluster.Options{Hosts: mixedHosts()})
	c.AddNamespace("traefik", nil)
	e := newExample(t, c, "traefik", nil)

	e.up()
	c.AwaitReady(selector, 3)
	assert.Equal(t, linuxHosts, e.hostsOf(selector))
	e.expectNoChanges()

	checkTraefikServer(t, c, c.Pods(selector)[:1])

	uids, watch := c.UIDs(), c.Watch(selector)
	e.stack.Pulumi("config", "set", "image", nextImage)
	e.up()
	c.Await("three new pods", func() bool { return len(watch.Changes()) == 6 })
	c.AwaitReady(selector, 3)
	for _, pod := range c.Pods(selector) {
		assert.Equal(t, nextImage, pod.Spec.Containers[0].Image)
	}
	for i, change := range watch.Changes() {
		assert.Equal(t, i%2 == 1, change.Ready, "a pod must turn Ready before the next one goes: %v", watch.Changes())
	}
	assert.Equal(t, linuxHosts, e.hostsOf(selector))
	assert.Equal(t, uids, c.UIDs())
	e.destroy()
}

// checkTraefikServer shows that the real program finds an Ingress with the example's arguments and rights.
func checkTraefikServer(t *testing.T, c *cluster.Cluster, pods []corev1.Pod) {
	traefik := localPods(t, c.Client, pods, "traefik")[0]
	traefik.extraEnv = []string{"KUBECONFIG=" + kubeconfigOf(t, c, "traefik", traefik.pod.Spec.ServiceAccountName)}
	c.Kubectl("create", "service", "clusterip", "site", "--tcp=80")
	c.Kubectl("create", "ingress", "site", "--class=traefik", "--rule=site.example/*=site:80")

	traefik.start()
	awaitReady(t, traefik)
	// The Service has no pods, so a route to it answers 503.
	eventually(t, func() error { return traefik.get(8000, "/", "site.example", http.StatusServiceUnavailable) })
	assert.NoError(t, traefik.get(8000, "/", "other.example", http.StatusNotFound))
}

// kubeconfigOf stands in for the token that a kubelet would mount.
func kubeconfigOf(t *testing.T, c *cluster.Cluster, namespace, account string) string {
	config, err := clientcmd.LoadFromFile(c.Kubeconfig)
	require.NoError(t, err)
	for _, user := range config.AuthInfos {
		user.Token = strings.TrimSpace(c.Kubectl("create", "token", "--namespace", namespace, account))
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*config, path))
	return path
}
