package bench_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

const rounds = 9

func timed(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkPreview reports the median time of a preview with no change. The tools take turns.
func BenchmarkPreview(b *testing.B) {
	for _, count := range []int{3, 30, 300} {
		b.Run(fmt.Sprintf("instances=%d", count), func(b *testing.B) {
			c := cluster.WithHosts(b, count)
			wanted := upgraded(count, count, 1)
			tools := []tool{ours(b, c), raw(b, c), openTofu(b, c)}
			for _, tool := range tools {
				tool.apply(wanted)
				c.AwaitReady(cluster.Nodes(tool.name), count)
			}
			seconds := map[string][]float64{}
			for range rounds * b.N {
				for _, tool := range tools {
					seconds[tool.name] = append(seconds[tool.name], timed(func() { tool.preview(wanted) }))
				}
			}
			for _, tool := range tools {
				b.ReportMetric(median(seconds[tool.name]), tool.name+"-s")
			}
			b.ReportMetric(median(seconds["ours"])/median(seconds["raw"]), "ours/raw")
			b.ReportMetric(median(seconds["ours"])/median(seconds["tofu"]), "ours/tofu")
			b.ReportMetric(0, "ns/op")
		})
	}
}
