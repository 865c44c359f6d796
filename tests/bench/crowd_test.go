package bench_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// BenchmarkCrowdedCluster reports the plugin's peak memory for 1,000 nodes on 5,000 hosts with 50,000 other pods. It previews a
// new image for all the nodes, and then rolls it out to a tenth of them.
func BenchmarkCrowdedCluster(b *testing.B) {
	const hosts, nodes, others = 5000, 1000, 50000
	c := cluster.Start(b, cluster.Options{Hosts: cluster.Hosts(hosts, "east", "north", "west")})
	s := newStack(b, c)
	network := stack.OnePod().With(`{spreadHostsRequired: true, spreadZones: true, replicas: %d, maxUnavailable: 10, storage: {data: {size: 1Gi}}}`, nodes/10)
	for i := range 10 {
		network = network.With(`instances: {i%d: {}}`, i)
	}
	s.Up(stack.Network("ours", network))
	addWorkloads(b, c, others, hosts)

	network = network.With(`image: "node:2"`)
	var previewing float64
	seconds := timed(func() { previewing = peakMegabytes(b, s.Start(stack.Network("ours", network), "preview")) })
	rolling := peakMegabytes(b, s.StartUp(stack.Network("ours", network.With(`rollout: {only: [i0]}`))))
	b.ReportMetric(seconds, "preview-s")
	b.ReportMetric(previewing, "preview-peak-MB")
	b.ReportMetric(rolling, "rollout-peak-MB")
	b.ReportMetric(max(previewing, rolling)/300, "peak/target")
	b.ReportMetric(0, "ns/op")
}

// addWorkloads deals pods to the hosts, in workloads of 25 with the labels that a chart gives. One workload in five has a required term.
func addWorkloads(b *testing.B, c *cluster.Cluster, pods, hosts int) {
	const teams = 40
	for team := range teams {
		c.AddNamespace(fmt.Sprint("team-", team), nil)
	}
	var creating errgroup.Group
	creating.SetLimit(16)
	for i := range pods {
		workload := i / 25
		app := map[string]string{"app.kubernetes.io/name": fmt.Sprint("app-", workload)}
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("app-%d-5d9c7b6f4-%05d", workload, i), Labels: map[string]string{
				"app.kubernetes.io/name": app["app.kubernetes.io/name"], "app.kubernetes.io/managed-by": "Helm", "pod-template-hash": fmt.Sprint("5d9c7b", workload),
			}},
			Spec: corev1.PodSpec{NodeName: fmt.Sprint("host-", i%hosts+1), Containers: []corev1.Container{{
				Name: "app", Image: "app:1",
				Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
					corev1.ResourceCPU: resource.MustParse(fmt.Sprint(50+workload%200, "m")), corev1.ResourceMemory: resource.MustParse("512Mi"),
				}},
			}}},
		}
		// While KWOK started them all, the network's pods would wait in line.
		pod.Annotations = map[string]string{cluster.UnattendedAnnotation: "true"}
		if workload%5 == 0 {
			pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: app}},
			}}}
		}
		creating.Go(func() error {
			_, err := c.Client.CoreV1().Pods(fmt.Sprint("team-", workload%teams)).Create(b.Context(), pod, metav1.CreateOptions{})
			return err
		})
	}
	require.NoError(b, creating.Wait())
}
