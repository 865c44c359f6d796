package cluster

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
)

// Clock is the time in which a cluster lives.
type Clock interface {
	Now() time.Time
	// Sleep returns at the given moment, or sooner if the alarm has rung or ctx ends. The alarm may be nil.
	Sleep(ctx context.Context, until time.Time, alarm Alarm)
	// Every returns at once, and calls a function after each period until ctx ends.
	Every(ctx context.Context, period time.Duration, call func())
	// Together calls a function with each number below count, several at a time, and waits for them all.
	Together(count int, call func(int))
}

// Alarm wakes a sleeper. Rings that come while nobody sleeps count as one.
type Alarm chan struct{}

// NewAlarm returns an alarm that has not rung.
func NewAlarm() Alarm { return make(Alarm, 1) }

// Ring never blocks.
func (a Alarm) Ring() {
	select {
	case a <- struct{}{}:
	default:
	}
}

// WallClock is the real time.
type WallClock struct{}

// Now implements Clock.
func (WallClock) Now() time.Time { return time.Now() }

// Sleep implements Clock.
func (WallClock) Sleep(ctx context.Context, until time.Time, alarm Alarm) {
	select {
	case <-ctx.Done():
	case <-alarm:
	case <-time.After(time.Until(until)):
	}
}

// Every implements Clock.
func (c WallClock) Every(ctx context.Context, period time.Duration, call func()) {
	go func() {
		for c.Sleep(ctx, c.Now().Add(period), nil); ctx.Err() == nil; c.Sleep(ctx, c.Now().Add(period), nil) {
			call()
		}
	}()
}

const callsAtOnce = 16

// Together implements Clock.
func (WallClock) Together(count int, call func(int)) {
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for i := range count {
		group.Go(func() error {
			call(i)
			return nil
		})
	}
	_ = group.Wait() // No call has an error.
}
