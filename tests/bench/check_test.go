package bench_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// BenchmarkCheck reports the median time and peak memory of `check` for 100 nodes on 500 hosts, beside `kubectl get pods,nodes`,
// and then for ten times as many of both. Each node has a host of its own, and a volume in that host's zone.
func BenchmarkCheck(b *testing.B) {
	hosts := cluster.Hosts(5000, "east", "north", "west")
	c := cluster.Start(b, cluster.Options{})
	s, home := newStack(b, c), b.TempDir() // kubectl keeps its discovery cache there, as it would for a user.
	run := func(says, program string, args ...string) (seconds, megabytes float64) {
		// A child counts its parent's memory as its own until it has started the program, so a small parent starts it.
		cmd := exec.Command("python3", append([]string{"-c", measured, program}, args...)...)
		cmd.Env = []string{"KUBECONFIG=" + c.Direct(), "HOME=" + home}
		var figures strings.Builder
		cmd.Stderr = &figures
		output, err := cmd.Output()
		require.NoError(b, err, "%s%s", output, &figures)
		require.Contains(b, string(output), says)
		_, err = fmt.Sscan(figures.String(), &seconds, &megabytes)
		require.NoError(b, err, &figures)
		return seconds, megabytes
	}
	measure := func(nodes int, more []cluster.Host) (check, kubectl, peak float64) {
		c.AddHosts(more...)
		network := stack.WithStorage().With(`{instances: null, spreadHostsRequired: true, spreadZones: true, replicas: %d, storage: {data: {storageClassName: %s}}}`, nodes/10, cluster.ZonalClass)
		for i := range 10 {
			network = network.With(`instances: {i%d: {}}`, i)
		}
		s.Up(stack.Network("ours", network))
		var checks, kubectls, peaks []float64
		for range rounds * b.N {
			seconds, megabytes := run(fmt.Sprintf("%d of %[1]d nodes Ready", nodes), process.InRepository("bin", "kubectl-nodenetwork"), "check", "ours")
			checks, peaks = append(checks, seconds), append(peaks, megabytes)
			seconds, _ = run("ours-i9-0", process.Tool(b, "kubectl"), "get", "pods,nodes")
			kubectls = append(kubectls, seconds)
		}
		return median(checks), median(kubectls), median(peaks)
	}
	small, kubectl, smallPeak := measure(100, hosts[:500])
	large, _, largePeak := measure(1000, hosts[500:])
	b.ReportMetric(small, "check-s")
	b.ReportMetric(kubectl, "kubectl-s")
	b.ReportMetric(small/kubectl, "check/kubectl")
	b.ReportMetric(smallPeak, "check-MB")
	b.ReportMetric(large/small, "tenfold-time")
	b.ReportMetric(largePeak/smallPeak, "tenfold-memory")
	b.ReportMetric(0, "ns/op")
}

// measured runs a program, and prints its seconds and its peak megabytes.
const measured = `import os, sys, time
began = time.monotonic()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.monotonic() - began, usage.ru_maxrss / 1024, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))`
