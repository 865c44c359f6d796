package real

import (
	"fmt"
	"slices"
	"testing"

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
