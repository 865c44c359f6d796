package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// BenchmarkScale creates a network and rolls it, and reports the plugin's peak memory and its requests in the rollout.
func BenchmarkScale(b *testing.B) {
	for _, count := range []int{30, 300} {
		b.Run(fmt.Sprintf("instances=%d", count), func(b *testing.B) {
			c := cluster.WithHosts(b, count)
			s := newStack(b, c)
			requests := func() int { return len(c.Requests().From("pulumi-nodenetwork")) }
			up := func(version int) float64 {
				return peakMegabytes(b, s.StartUp(stack.Network("ours", inputs(upgraded(count, count, version)))))
			}
			creating, before := up(1), requests()
			b.ReportMetric(max(creating, up(2)), "peak-MB")
			b.ReportMetric(float64(requests()-before)/float64(count), "requests/node")
			b.ReportMetric(0, "ns/op")
		})
	}
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMegabytes follows the plugin's peak resident memory, as Linux counts it, until the command ends.
func peakMegabytes(b *testing.B, run *stack.Run) (peak float64) {
	for ; !run.Exited(); time.Sleep(100 * time.Millisecond) {
		for _, pid := range run.Children() {
			// A process that has just ended has no files, so errors here mean nothing.
			program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if mark := highWaterMark.FindSubmatch(status); mark != nil && filepath.Base(program) == "pulumi-resource-nodenetwork" {
				kilobytes, _ := strconv.ParseFloat(string(mark[1]), 64)
				peak = max(peak, kilobytes*1024/1e6)
			}
		}
	}
	run.Succeeds()
	require.Positive(b, peak, "the plugin's process was never seen")
	return peak
}
