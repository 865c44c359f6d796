package component

import (
	"os"
	"runtime/debug"
)

// memoryLimit leaves room under 300 MB for the executable, which Go does not count. With no limit, the heap would grow to twice
// the copy of a large cluster's pods. A heap that needs more than the limit gets it, and the collector then takes up to half of the CPU.
const memoryLimit = 224 << 20

func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
}
