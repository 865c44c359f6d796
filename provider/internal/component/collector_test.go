package component

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALargeHeapIsNotDoubled(t *testing.T) {
	for inUse, want := range map[uint64]uint64{4: 8, 50: 100, 120: 180, 400: 500} {
		assert.Equal(t, want<<20, heapGoal(inUse<<20), inUse)
	}
}

func TestTheCollectorsPaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	paceCollector()
	held := make([]byte, 2*ampleHeap)
	assert.Eventually(t, func() bool {
		runtime.GC()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(percent)
		return percent[0].Value.Uint64() <= 25
	}, time.Minute, 10*time.Millisecond)
	runtime.KeepAlive(held)
}
