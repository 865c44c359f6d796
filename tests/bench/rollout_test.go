package bench_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

// BenchmarkRollout gives a new image to 10 nodes that take 1.5 s each to turn Ready.
func BenchmarkRollout(b *testing.B) {
	const count = 10
	c := cluster.Start(b, cluster.Options{Hosts: cluster.Hosts(count), ReadyAfter: 1500 * time.Millisecond, StopAtOnce: true})
	safely := map[string]float64{}
	for _, tool := range []tool{ours(b, c), raw(b, c), openTofu(b, c)} {
		apply := func(wanted images) {
			tool.apply(wanted)
			awaitImages(c, tool.name, wanted)
		}
		apply(upgraded(count, count, 1))

		watch := c.Watch(cluster.Nodes(tool.name))
		seconds := timed(func() { apply(upgraded(count, count, 2)) })
		b.ReportMetric(float64(watch.MostDown()), tool.name+"-most-down")
		if tool.name == "ours" {
			b.ReportMetric(overFloor(watch.Changes()), "ours/floor")
		} else {
			// One instance to a command, with a wait between, is how these are made safe.
			watch = c.Watch(cluster.Nodes(tool.name))
			seconds = timed(func() {
				for few := 1; few <= count; few++ {
					apply(upgraded(count, few, 3))
				}
			})
		}
		require.Equal(b, 1, watch.MostDown())
		safely[tool.name] = seconds
		b.ReportMetric(seconds, tool.name+"-safe-s")
	}
	b.ReportMetric(safely["ours"]/safely["raw"], "ours/raw")
	b.ReportMetric(safely["ours"]/safely["tofu"], "ours/tofu")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkLongRollout does the same to 100 nodes. The other tools would need a command for each.
func BenchmarkLongRollout(b *testing.B) {
	const count = 100
	c := cluster.Start(b, cluster.Options{Hosts: cluster.Hosts(count), ReadyAfter: 1500 * time.Millisecond, StopAtOnce: true})
	tool := ours(b, c)
	tool.apply(upgraded(count, count, 1))
	watch := c.Watch(cluster.Nodes(tool.name))
	tool.apply(upgraded(count, count, 2))
	require.Equal(b, 1, watch.MostDown())
	b.ReportMetric(overFloor(watch.Changes()), "ours/floor")
	b.ReportMetric(0, "ns/op")
}

func awaitImages(c *cluster.Cluster, network string, wanted images) {
	c.Await("the new images", func() bool {
		pods := c.Pods(cluster.Nodes(network))
		for _, pod := range pods {
			if !cluster.IsReady(&pod) || pod.Spec.Containers[0].Image != wanted[pod.Labels["instance"]] {
				return false
			}
		}
		return len(pods) == len(wanted)
	})
}

// overFloor divides the time from the first eviction to the last node Ready by the sum of the nodes' own times down.
func overFloor(changes []cluster.Change) float64 {
	var floor time.Duration
	wentDown := map[string]time.Time{}
	for _, change := range changes {
		if change.Ready {
			floor += change.At.Sub(wentDown[change.Node])
		} else {
			wentDown[change.Node] = change.At
		}
	}
	return changes[len(changes)-1].At.Sub(changes[0].At).Seconds() / floor.Seconds()
}
