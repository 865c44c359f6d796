//go:build linux

package placement

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// busyCluster has 5 hosts and 50 other pods for each node, and turns on both required spreads. Each node has a zonal
// volume, and one in ten shares a host. A tenth of the hosts are tainted, and a fifth of the other pods have a required term.
func busyCluster(nodes int) *world {
	w := hosts(5 * nodes)
	zoneOf := func(host int) string { return fmt.Sprint("zone-", host%3) }
	for host := 1; host <= len(w.Hosts); host++ {
		if w.label(host, zone, zoneOf(host)); host%10 == 0 && host > nodes {
			w.taint(host, "batch", corev1.TaintEffectNoSchedule)
		}
		w.Hosts[host-1] = TrimHost(w.Hosts[host-1])
	}
	for i := range 50 * nodes {
		workload := fmt.Sprint("app-", i/25)
		options := []option{inNamespace(fmt.Sprint("team-", i/25%40)), asking("cpu", fmt.Sprint(50+i%200, "m"), "memory", "512Mi")}
		if i/25%5 == 0 {
			options = append(options, avoiding(hostname, app(workload)))
		}
		w.Pods = append(w.Pods, TrimPod(newPod(fmt.Sprint("pod-", i), i%len(w.Hosts)+1, app(workload), options)))
	}
	for i := range nodes {
		name, host := fmt.Sprint("node-", i), i+1
		if i%10 == 9 {
			host -= 3
		}
		instance, size := labelled("instance", name), asking("cpu", "1", "memory", "4Gi")
		w.running(name, host, instance, size).volume(name, zone, zoneOf(host)).want(Restart, name, instance, size, required, zonesRequired())
	}
	return w
}

func usage(b *testing.B) (cpu time.Duration, peakMB float64) {
	var used syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()), float64(used.Maxrss) * 1024 / 1e6
}

// BenchmarkForecast goes by CPU time, the collector's included, which other work on the machine does not stretch. The
// peak is the whole process's, so it includes the cluster's objects.
func BenchmarkForecast(b *testing.B) {
	for _, c := range []struct {
		name    string
		edit    func(*world)
		verdict Verdict
	}{
		{"placed", func(*world) {}, Placed},
		{"refused", func(w *world) { cpu("5")(w.nodes[len(w.nodes)-1].Pod) }, Stranded},
	} {
		measure := func(b *testing.B, nodes, clusters int) time.Duration {
			debug.FreeOSMemory()
			var worlds []*world
			for range clusters {
				worlds = append(worlds, busyCluster(nodes).edit(c.edit))
			}
			return timeForecasts(b, worlds, c.verdict)
		}
		// One small cluster stays in the CPU's cache from round to round. Ten that take turns do not, nor does the large one.
		var cachedTenth, tenth time.Duration
		b.Run(c.name+"/nodes=100/cached", func(b *testing.B) { cachedTenth = measure(b, 100, 1) })
		b.Run(c.name+"/nodes=100", func(b *testing.B) { tenth = measure(b, 100, 10) })
		b.Run(c.name+"/nodes=1000", func(b *testing.B) {
			each := measure(b, 1000, 1)
			_, peak := usage(b)
			b.ReportMetric(peak, "peak-MB")
			b.ReportMetric(float64(each)/float64(100*time.Millisecond), "cpu/target")
			require.Less(b, each, time.Second)
			require.Less(b, peak, 300.0)
			if tenth > 0 && cachedTenth > 0 {
				b.ReportMetric(float64(each)/float64(tenth), "x-tenth")
				b.ReportMetric(float64(each)/float64(cachedTenth), "x-cached-tenth")
				require.Less(b, each, 15*tenth)
			}
		})
	}
}

// timeForecasts gives the worlds turns, and returns the mean CPU time. All but a world's last node must be placed.
func timeForecasts(b *testing.B, worlds []*world, last Verdict) time.Duration {
	runtime.GC()
	start, _ := usage(b)
	var outcomes []Outcome
	for round := 0; b.Loop(); round++ {
		w := worlds[round%len(worlds)]
		outcomes = Forecast(w.Cluster, w.nodes)
	}
	end, _ := usage(b)
	each := (end - start) / time.Duration(b.N)
	b.ReportMetric(each.Seconds()*1000, "cpu-ms/op")

	require.Empty(b, filter(outcomes[:len(outcomes)-1], func(o Outcome) bool { return o.Verdict != Placed }))
	require.Equal(b, last, outcomes[len(outcomes)-1].Verdict)
	return each
}
