package component

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go's collector lets the heap grow to twice what is in use. That suits neither end of this plugin's range: a small network's
// preview spends much of its time in collections, and a copy of a large cluster's pods is doubled.
const (
	leastHeap = 64 << 20
	// ampleHeap is passed only by a quarter of what is in use.
	ampleHeap = 200 << 20
)

// heapGoal is the size that the heap may reach before the next collection.
func heapGoal(inUse uint64) uint64 {
	return max(leastHeap, min(2*inUse, ampleHeap), inUse+inUse/4)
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
