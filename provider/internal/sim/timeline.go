package sim

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var dawn = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// timeline is the virtual clock. Nothing happens in the model but while it is told to let time pass.
type timeline struct {
	now time.Duration
	// coming is sorted so that the next event is last.
	coming []event
	events int
}

type event struct {
	at     time.Duration
	happen func()
}

func (t *timeline) Now() time.Time { return dawn.Add(t.now) }

// stamp is the time as the API server keeps it.
func (t *timeline) stamp() metav1.Time { return metav1.NewTime(dawn.Add(t.now.Truncate(time.Second))) }

// after keeps events of one moment in the order in which they were asked for.
func (t *timeline) after(delay time.Duration, happen func()) {
	at := t.now + delay
	place, _ := slices.BinarySearchFunc(t.coming, at, func(e event, at time.Duration) int { return cmp.Compare(at, e.at) })
	t.coming = slices.Insert(t.coming, place, event{at, happen})
}

func (t *timeline) pass(span time.Duration) { t.passUntil(t.now+span, func() bool { return false }) }

func (t *timeline) passUntil(end time.Duration, woken func() bool) {
	for !woken() {
		last := len(t.coming) - 1
		if last < 0 || t.coming[last].at > end {
			t.now = max(t.now, end)
			return
		}
		next := t.coming[last]
		t.coming, t.now = t.coming[:last], next.at
		t.events++
		next.happen()
	}
}

// loop is a controller that runs once, a little after any number of pokes.
type loop struct {
	run     func()
	pending bool
	// stalledUntil is when a slow controller gets going again.
	stalledUntil time.Duration
}

func (w *world) poke(l *loop, longest time.Duration) {
	if !l.pending {
		l.pending = true
		w.after(max(l.stalledUntil-w.now, 0)+w.upTo(longest), func() {
			l.pending = false
			l.run()
		})
	}
}
