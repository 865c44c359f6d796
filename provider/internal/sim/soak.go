package sim

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
)

// Tally sums up many histories.
type Tally struct {
	Histories, Updates, Events int
	Exits                      map[Exit]int
	Faults                     [faultKinds]int
	Deeds
	// FirstBroken is the lowest seed that breaks a promise, or 0.
	FirstBroken uint64
}

// Soak plays the seeds from 1 to count on every core, and stops at a broken promise.
func Soak(count uint64) Tally {
	tally := Tally{Exits: map[Exit]int{}}
	var (
		mutex   sync.Mutex
		taken   uint64
		workers sync.WaitGroup
	)
	// next books the last seed's result, and hands out another seed, or 0.
	next := func(seed uint64, result Result) uint64 {
		mutex.Lock()
		defer mutex.Unlock()
		if seed != 0 {
			tally.add(seed, result)
		}
		if taken == count || tally.FirstBroken != 0 {
			return 0
		}
		taken++
		return taken
	}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for seed := next(0, Result{}); seed != 0; {
				seed = next(seed, Play(Draw(seed), seed, nil))
			}
		})
	}
	workers.Wait()
	return tally
}

func (t *Tally) add(seed uint64, result Result) {
	t.Histories, t.Updates, t.Events = t.Histories+1, t.Updates+len(result.Outcomes), t.Events+result.Events
	t.Deeds = Deeds{t.replaced + result.replaced, t.remade + result.remade, t.resized + result.resized, t.pulled + result.pulled}
	for _, outcome := range result.Outcomes {
		t.Exits[outcome.Exit]++
	}
	for kind, count := range result.Faults {
		t.Faults[kind] += count
	}
	if result.Broken != "" && (t.FirstBroken == 0 || seed < t.FirstBroken) {
		t.FirstBroken = seed
	}
}

func (t Tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%12d histories\n%12d events\n%12d updates\n", t.Histories, t.Events, t.Updates)
	for _, exit := range []Exit{Succeeded, Refused, Failed, Killed} {
		fmt.Fprintf(&text, "%12d   where the update %s\n", t.Exits[exit], exit)
	}
	fmt.Fprintf(&text, "%12d claims replaced\n%12d StatefulSets made anew\n%12d pods resized\n%12d images pulled beforehand\n", t.replaced, t.remade, t.resized, t.pulled)
	for kind, count := range t.Faults {
		fmt.Fprintf(&text, "%12d faults: %s\n", count, FaultKind(kind))
	}
	return text.String()
}
