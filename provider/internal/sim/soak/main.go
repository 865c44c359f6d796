// Command soak plays many of the simulator's histories, or tells the story of one. `make soak` runs it.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/sim"
)

func main() {
	runs := flag.Uint64("runs", 1_000_000, "how many histories to play")
	from := flag.Uint64("from", 1, "the seed of the first of them")
	seed := flag.Uint64("seed", 0, "the one history to tell")
	stop := flag.Bool("stop", false, "stop at the first broken promise")
	flag.Parse()
	// A history leaves much garbage and keeps little, and a heap of one size is never handed back and faulted in again.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(3 << 30)

	if *seed == 0 {
		began := time.Now()
		goOn := list
		if *stop {
			goOn = sim.UntilBroken
		}
		tally := sim.Soak(max(*from, 1), *runs, goOn)
		fmt.Printf("%s%12s on %d cores\n", tally, time.Since(began).Round(time.Second), runtime.GOMAXPROCS(0))
		*seed = tally.FirstBroken
	}
	if *seed != 0 && sim.Tell(*seed, os.Stdout) {
		fmt.Printf("`make soak SEED=%d` tells this again.\n", *seed)
		os.Exit(1)
	}
}

// list names each seed that breaks a promise as it is found, and shows how far a long run has got.
func list(seed uint64, result sim.Result) (goOn bool) {
	if result.Broken != "" {
		fmt.Printf("seed %d: %s\n", seed, result.Broken)
	}
	if seed%25_000 == 0 {
		fmt.Printf("at seed %d\n", seed)
	}
	return true
}
