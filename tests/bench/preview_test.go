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

// BenchmarkPreview compares a preview with no change with that of the same objects in other tools.
func BenchmarkPreview(b *testing.B) {
	comparePreviews(b, []int{3, 30, 300}, func(b *testing.B, c *cluster.Cluster) []tool { return []tool{ours(b, c), raw(b, c), openTofu(b, c)} })
}

// BenchmarkPreviewBesideBareStatefulSets compares it with what a user had before.
func BenchmarkPreviewBesideBareStatefulSets(b *testing.B) {
	comparePreviews(b, []int{3, 30}, func(b *testing.B, c *cluster.Cluster) []tool {
		return []tool{ours(b, c, backendDefaults...), bare(b, c, backendDefaults...)}
	})
}

// comparePreviews reports each tool's median time, and the first tool's over each other's. The tools take turns.
func comparePreviews(b *testing.B, counts []int, toolsOn func(*testing.B, *cluster.Cluster) []tool) {
	for _, count := range counts {
		b.Run(fmt.Sprintf("instances=%d", count), func(b *testing.B) {
			c := cluster.WithHosts(b, count)
			wanted, tools := upgraded(count, count, 1), toolsOn(b, c)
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
			for i, tool := range tools {
				if b.ReportMetric(median(seconds[tool.name]), tool.name+"-s"); i > 0 {
					b.ReportMetric(median(seconds["ours"])/median(seconds[tool.name]), "ours/"+tool.name)
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
