package examples

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/examples/cockroachdb/program"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

func TestCockroachDBStartsThoughItsNodesWaitForTheInitJob(t *testing.T) {
	t.Parallel()
	initHasRun := func(_ *corev1.Pod, all []*corev1.Pod) bool {
		return slices.ContainsFunc(all, func(pod *corev1.Pod) bool { return pod.Labels[batchv1.JobNameLabel] != "" })
	}
	c := cluster.Start(t, cluster.Options{Hosts: mixedHosts(), Probe: initHasRun, Application: answering(""), Commands: map[string]string{"sh": "true"}})
	c.AddNamespace("cockroachdb", nil)
	e := newExample(t, c, "cockroachdb", program.Run)

	e.up()
	c.AwaitReady(cluster.Nodes("cockroachdb"), 3)
	assert.Equal(t, linuxHosts, e.hostsOf(""))
	e.expectNoChanges()

	e.changeImage("cockroachdb")
	e.destroy()
}
