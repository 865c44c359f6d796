package sim

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// Result is how a history went.
type Result struct {
	// Broken says which promise was broken and how, or is empty.
	Broken string
	// Outcomes has one entry for each update that was played.
	Outcomes []Outcome
	// Moments has the highest Fault.At that each got to.
	Moments []int
	// Events counts what happened in the model, and Faults the faults that struck.
	Events int
	Faults [faultKinds]int
	Deeds
}

// Deeds counts the claims replaced, the StatefulSets made anew or taken over, the pods resized, the images pulled beforehand,
// the hosts that an autoscaler has added, and the nodes that a command has stopped.
type Deeds struct{ replaced, recreated, takenOver, resized, pulled, provisioned, commanded int }

// Outcome is what anyone with access to the cluster can see of one update.
type Outcome struct {
	Exit Exit
	// Restarts names a node for each time that its pod was told to stop, in order.
	Restarts []string
	// Images and Down describe the nodes once the cluster has come to rest. Only a plain history has them.
	Images map[string]string
	Down   []string
}

// Exit is how an update has ended.
type Exit string

// The ways for an update to end.
const (
	Succeeded Exit = "succeeded"
	Refused   Exit = "was refused"
	Failed    Exit = "failed"
	Killed    Exit = "was killed"
)

// rest is long enough for whatever is under way in the cluster to end.
const rest = 90 * time.Second

// Play runs a history. chance seeds every delay, and each choice of the scheduler's. story may be nil.
func Play(history History, chance uint64, story io.Writer) Result {
	w := newWorld(history, chance, story)
	e := &engine{world: w}
	if history.Foreign != nil {
		if err := w.runForeign(*history.Foreign); err != nil {
			w.breaks("the program is refused: %v", err)
		}
	}
	for _, update := range history.Updates {
		if w.broken != "" {
			break
		}
		e.play(update)
	}
	if w.broken == "" && !history.Plain {
		e.settle(history.Last)
	}
	return Result{Broken: w.broken, Outcomes: e.outcomes, Moments: e.moments, Events: w.events, Faults: w.struck, Deeds: w.Deeds}
}

// Shrink drops the updates and faults that a broken promise does not depend on.
func Shrink(history History, chance uint64) History {
	try := func(updates []Update) bool {
		shorter := history
		shorter.Updates = updates
		if Play(shorter, chance, nil).Broken == "" {
			return false
		}
		history = shorter
		return true
	}
	for i := len(history.Updates) - 1; i >= 0; i-- {
		if try(slices.Delete(slices.Clone(history.Updates), i, i+1)) {
			continue
		}
		for j := len(history.Updates[i].Faults) - 1; j >= 0; j-- {
			updates := slices.Clone(history.Updates)
			updates[i].Faults = slices.Delete(slices.Clone(updates[i].Faults), j, j+1)
			try(updates)
		}
	}
	return history
}

// Tell writes the story of a seed, made as short as it can be if it breaks a promise, and says whether it does.
func Tell(seed uint64, story io.Writer) (broken bool) {
	history := Draw(seed)
	if Play(history, seed, nil).Broken != "" {
		history = Shrink(history, seed)
	}
	fmt.Fprintf(story, "seed %d: %s\n", seed, history)
	return Play(history, seed, story).Broken != ""
}
