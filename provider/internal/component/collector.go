package component

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go's collector lets the heap grow to twice what is in use, which would double the copy of a large cluster's pods.
// Past ampleHeap it may grow only by a quarter.
const ampleHeap = 180 << 20

// heapGoal is the size that the heap may reach before the next collection.
func heapGoal(inUse uint64) uint64 {
	return max(min(2*inUse, ampleHeap), inUse+inUse/4)
}

// paceCollector applies heapGoal, now and after each collection, unless the user has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	inUse := max(live[0].Value.Uint64(), 4<<20) // The runtime's own floor, which it scales by the percentage too.
	debug.SetGCPercent(int(100 * (heapGoal(inUse) - inUse) / inUse))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}
