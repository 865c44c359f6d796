package sim

import (
	"context"
	"strings"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// These are the figures that the manual gives: a holder that has not renewed for deadAfter may be replaced, and costs an update at most longestWait.
const renewEvery, deadAfter, longestWait = 2 * time.Second, 12 * time.Second, 15 * time.Second

const otherRun = "a colleague's update"

// holding is who acts on the network. Another run only holds it, and changes nothing.
type holding struct {
	holder            network.Holder
	renewalsFailUntil time.Duration
	// who describes the update that runs, and runBegan and holderAtStart are as it began.
	who           string
	runBegan      time.Duration
	holderAtStart network.Holder
	// displaced means that another run has taken the network from it.
	displaced bool
}

func (d *drawer) withOtherRuns(update Update, moments int) Update {
	if d.rivals != nil && d.rivals.oneIn(2) {
		fault := Fault{Kind: OtherRunActs, For: update.Pause + d.rivals.upTo(time.Minute)}
		if d.rivals.oneIn(2) {
			fault = Fault{Kind: OtherRunTakes, At: 1 + d.rivals.IntN(moments), For: deadAfter + d.rivals.upTo(time.Minute)}
		}
		update.Faults = append(update.Faults, fault)
	}
	return update
}

func (w *world) noteRun() (who string) {
	w.who, w.runBegan, w.holderAtStart, w.displaced = "update "+w.next(), w.now, w.holder, false
	return w.who
}

func (w *world) isHeld() bool { return w.holder.Who == w.who }

func (w *world) otherRunHolds() bool { return w.holder.Who == otherRun }

// startOtherRun has a run hold the network for as long as the fault lasts. Under OtherRunTakes it first waits for the holder to seem dead.
func (w *world) startOtherRun(fault Fault) {
	id, seen, ended := w.next(), w.holder, false
	var renew func()
	renew = func() {
		if w.holder.ID == id {
			w.holder.Renewed = w.Now()
			w.after(renewEvery, renew)
		}
	}
	take := func() {
		if !ended && (w.holder.ID == "" || w.holder.Equal(seen) && !w.otherRunHolds()) {
			w.tell("another run takes the network")
			w.displaced, w.holder = w.displaced || w.isHeld(), network.Holder{ID: id, Who: otherRun, Since: w.Now()}
			renew()
		}
	}
	if fault.Kind == OtherRunTakes && seen.ID != "" {
		w.renewalsFailUntil = w.now + deadAfter + w.upTo(deadAfter)
		w.after(deadAfter, take)
	} else {
		take()
	}
	w.mendAfter(fault.For, func() {
		if ended = true; w.holder.ID == id {
			w.holder = network.Holder{}
		}
	})
}

// judgeWait is called once the update has read the cluster.
func (w *world) judgeWait() {
	if waited := w.now - w.runBegan; w.holderAtStart.ID != "" && waited > longestWait {
		w.breaks("promise 9: the update waited %s for %s", waited, w.holderAtStart.Who)
	}
}

// judgeHolding is called as an update ends.
func (w *world) judgeHolding(exit Exit, failure error) {
	named := failure != nil && strings.Contains(failure.Error(), "another run is acting on this network: ")
	switch heldThroughout := w.otherRunHolds() && w.holder.ID == w.holderAtStart.ID; {
	case heldThroughout && (w.writes > 0 || exit == Succeeded || exit == Refused && !named):
		w.breaks("promise 9: another run held the network, and the update %s after %d writes", exit, w.writes)
	case named && !strings.Contains(failure.Error(), otherRun):
		w.breaks("promise 9: the update was refused for a run that had ended")
	case w.displaced && exit == Succeeded:
		w.breaks("promise 9: another run took the network, and the update succeeded")
	}
}

// The holder's requests take no time and are no moment for a fault, since renewals run beside the driver.

func (s *session) Every(ctx context.Context, period time.Duration, call func()) {
	s.after(period, func() {
		if ctx.Err() == nil {
			call()
			s.Every(ctx, period, call)
		}
	})
}

func (s *session) Holder(ctx context.Context, _, _ string) (network.Holder, string, error) {
	switch {
	case s.killed || ctx.Err() != nil:
		return network.Holder{}, "", context.Canceled
	case s.now < max(s.outageUntil, s.renewalsFailUntil):
		return network.Holder{}, "", errUnreachable
	}
	return s.holder, "", nil
}

func (s *session) SetHolder(_ context.Context, _, _ string, holder network.Holder, _ string) error {
	if s.otherRunHolds() {
		s.breaks("promise 9: the update has taken the network from a run that was alive")
	}
	s.holder = holder
	return nil
}
