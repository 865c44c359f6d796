package sim

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// Tally sums up many histories.
type Tally struct {
	Histories, Updates, Events int
	Exits                      map[Exit]int
	Faults                     [faultKinds]int
	Deeds
	// Broken counts the seeds that break a promise, and FirstBroken is the lowest of them, or 0.
	Broken      int
	FirstBroken uint64
}

// Soak plays count seeds on every core, starting with first, for as long as goOn says so. That gets each result, one at a time.
func Soak(first, count uint64, goOn func(seed uint64, result Result) bool) Tally {
	tally := Tally{Exits: map[Exit]int{}}
	var (
		mutex   sync.Mutex
		taken   atomic.Uint64
		stopped atomic.Bool
		workers sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for place := taken.Add(1); place <= count && !stopped.Load(); place = taken.Add(1) {
				seed := first + place - 1
				result := Play(Draw(seed), seed, nil)
				mutex.Lock()
				if tally.add(seed, result); !goOn(seed, result) {
					stopped.Store(true)
				}
				mutex.Unlock()
			}
		})
	}
	workers.Wait()
	return tally
}

// UntilBroken makes Soak stop at the first broken promise.
func UntilBroken(_ uint64, result Result) bool { return result.Broken == "" }

func (t *Tally) add(seed uint64, result Result) {
	t.Histories, t.Updates, t.Events = t.Histories+1, t.Updates+len(result.Outcomes), t.Events+result.Events
	t.Deeds = Deeds{t.replaced + result.replaced, t.recreated + result.recreated, t.takenOver + result.takenOver, t.resized + result.resized, t.pulled + result.pulled,
		t.provisioned + result.provisioned, t.commanded + result.commanded}
	for _, outcome := range result.Outcomes {
		t.Exits[outcome.Exit]++
	}
	for kind, count := range result.Faults {
		t.Faults[kind] += count
	}
	if result.Broken != "" {
		if t.Broken++; t.Broken == 1 || seed < t.FirstBroken {
			t.FirstBroken = seed
		}
	}
}

func (t Tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%12d histories\n%12d   that break a promise\n%12d events\n%12d updates\n", t.Histories, t.Broken, t.Events, t.Updates)
	for _, exit := range []Exit{Succeeded, Refused, Failed, Killed} {
		fmt.Fprintf(&text, "%12d   where the update %s\n", t.Exits[exit], exit)
	}
	fmt.Fprintf(&text, "%12d claims replaced\n%12d StatefulSets made anew\n%12d pods resized\n%12d images pulled beforehand\n", t.replaced, t.recreated, t.resized, t.pulled)
	fmt.Fprintf(&text, "%12d StatefulSets taken over\n%12d hosts added on demand\n%12d nodes stopped by a command\n", t.takenOver, t.provisioned, t.commanded)
	for kind, count := range t.Faults {
		fmt.Fprintf(&text, "%12d faults: %s\n", count, FaultKind(kind))
	}
	return text.String()
}
