package bench_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// BenchmarkStatus reports the median time of `status` on 300 instances of one node and one claim each, beside `kubectl get pods`.
func BenchmarkStatus(b *testing.B) {
	const count = 300
	c := cluster.WithHosts(b, count)
	newStack(b, c).Up(stack.Network("ours", inputs(upgraded(count, count, 1)).With(`storage: {data: {size: 1Gi}}`)))

	home := b.TempDir() // kubectl keeps its discovery cache there, as it would for a user.
	run := func(program string, args ...string) float64 {
		cmd := exec.Command(program, args...)
		cmd.Env = []string{"KUBECONFIG=" + c.Direct(), "HOME=" + home}
		var output []byte
		var err error
		seconds := timed(func() { output, err = cmd.CombinedOutput() })
		require.NoError(b, err, "%s", output)
		require.Equal(b, count, strings.Count(string(output), "\nours-i"))
		return seconds
	}
	var status, kubectl []float64
	for range rounds * b.N {
		status = append(status, run(process.InRepository("bin", "pulumi-resource-nodenetwork"), "status", "ours"))
		kubectl = append(kubectl, run(process.Tool(b, "kubectl"), "get", "pods"))
	}
	b.ReportMetric(median(status), "status-s")
	b.ReportMetric(median(kubectl), "kubectl-s")
	b.ReportMetric(median(status)/median(kubectl), "status/kubectl")
	b.ReportMetric(0, "ns/op")
}
