package cluster

import (
	"context"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Exec runs a command in the first container of a pod on a real host, and returns what it printed.
func (c *Cluster) Exec(name string, command ...string) string {
	c.t.Helper()
	pod := c.Pod(name)
	return c.Kubectl(append([]string{"exec", "--namespace", pod.Namespace, name, "--container", pod.Spec.Containers[0].Name, "--"}, command...)...)
}

// Log returns the log of a pod's first container.
func (c *Cluster) Log(name string) string {
	c.t.Helper()
	pod := c.Pod(name)
	log, err := c.Client.CoreV1().Pods(pod.Namespace).GetLogs(name, &corev1.PodLogOptions{Container: pod.Spec.Containers[0].Name}).DoRaw(c.t.Context())
	require.NoError(c.t, err)
	return string(log)
}

// ExplainFailure logs the warnings and the end of every container's log, if the test has failed when it ends.
func (c *Cluster) ExplainFailure(failed func() bool) {
	c.t.Cleanup(func() {
		if !failed() {
			return
		}
		// The test's own context has ended by now.
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		core := c.Client.CoreV1()
		if events, err := core.Events(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"}); err == nil {
			for _, event := range events.Items {
				c.t.Logf("%s %s (%d times): %s", event.LastTimestamp.Format("15:04:05"), event.InvolvedObject.Name, event.Count, event.Message)
			}
		}
		if pods, err := core.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{}); err == nil {
			for _, pod := range pods.Items {
				for _, container := range pod.Spec.Containers {
					log, _ := core.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: container.Name, TailLines: new(int64(40))}).DoRaw(ctx)
					c.t.Logf("%s, container %s:\n%s", pod.Name, container.Name, log)
				}
			}
		}
	})
}
