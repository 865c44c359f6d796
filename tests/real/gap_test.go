package real

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

// BenchmarkWriteGap gives three nodes a new image twice while a client writes: in an update, and then in a plain RollingUpdate of the same pods.
func BenchmarkWriteGap(b *testing.B) {
	for _, of := range []system{redis, etcd} {
		b.Run(of.name, func(b *testing.B) {
			e := newExample(b, of)
			e.up()
			e.startClient()
			ours := e.longestGap(func() { e.roll(edit{key: "image", value: e.push("2")}) })
			e.assertNoWriteIsLost()
			// That is as long between two nodes as the Redis example leaves.
			plain := e.longestGap(func() { e.rollPlainly(e.push("3"), 10) })

			b.ReportMetric(ours.Seconds(), "ours-s")
			b.ReportMetric(plain.Seconds(), "plain-s")
			b.ReportMetric(ours.Seconds()/plain.Seconds(), "ours/plain")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkDrainGap empties the host of the Redis leader twice while a client writes: with `drain`, and then with `kubectl drain`.
func BenchmarkDrainGap(b *testing.B) {
	e := newExample(b, redis)
	e.up()
	e.startClient()
	nodes := cluster.Nodes(e.name)
	gapOf := func(script string) time.Duration {
		require.Len(b, e.hosts(), 3, "each node has a host of its own")
		leader := e.redisPrimary()
		host := e.cluster.Pod(leader).Spec.NodeName
		gap := e.longestGap(func() {
			e.cluster.Shell(script, "HOST="+host)
			e.cluster.AwaitReady(nodes, 3)
		})
		require.NotEqual(b, host, e.cluster.Pod(leader).Spec.NodeName)

		// The node goes back to its own host.
		e.cluster.Uncordon(host)
		others := slices.DeleteFunc([]string{"host-1", "host-2", "host-3"}, func(other string) bool { return other == host })
		e.cluster.Kubectl(append([]string{"cordon"}, others...)...)
		e.cluster.Kubectl("delete", "pod", "--namespace", e.name, leader)
		e.cluster.AwaitReady(nodes, 3)
		e.cluster.Kubectl(append([]string{"uncordon"}, others...)...)
		e.awaitEveryWriteOnEveryRedis()
		return gap
	}
	ours := gapOf(`kubectl nodenetwork drain "$HOST"`)
	e.assertNoWriteIsLost()
	plain := gapOf(`kubectl drain "$HOST" --pod-selector ` + nodes + ` --delete-emptydir-data`)
	b.ReportMetric(ours.Seconds(), "ours-s")
	b.ReportMetric(plain.Seconds(), "kubectl-s")
	b.ReportMetric(ours.Seconds()/plain.Seconds(), "ours/kubectl")
	b.ReportMetric(0, "ns/op")
}

// rollPlainly has Kubernetes give the nodes an image, and waits until each has been Ready on it.
func (e example) rollPlainly(image string, minReadySeconds int) {
	set := []string{"--namespace", e.name, "statefulset/" + e.name + "-server"}
	e.cluster.Kubectl(append([]string{"patch", "--patch", fmt.Sprintf(`{"spec": {"minReadySeconds": %d, "updateStrategy": {"type": "RollingUpdate"}}}`, minReadySeconds)}, set...)...)
	var images []string
	for _, container := range e.cluster.StatefulSet(e.name + "-server").Spec.Template.Spec.Containers {
		images = append(images, container.Name+"="+image)
	}
	e.cluster.Kubectl(slices.Concat([]string{"set", "image"}, set, images)...)
	for ordinal := 2; ordinal >= 0; ordinal-- {
		e.cluster.AwaitPod(fmt.Sprint(e.name, "-server-", ordinal), func(pod *corev1.Pod) bool { return cluster.IsReady(pod) && pod.Spec.Containers[0].Image == image })
	}
}
