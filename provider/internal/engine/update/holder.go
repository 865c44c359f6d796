package update

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"k8s.io/client-go/util/retry"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// A run acts only within actWithin of its last renewal, and others wait longer than that, so no two clocks have to agree.
const (
	renewEvery = 2 * time.Second
	actWithin  = 8 * time.Second
	deadAfter  = 12 * time.Second
)

// tenure is this run's hold on the network. It is renewed beside the driver, which a step or a write may keep busy for minutes.
type tenure struct {
	sync.Mutex
	own network.Holder
	// written means that the cluster has had own, so that any other holder, or none, is a sign of another run.
	written bool
	renewed time.Time
	lost    error
	stop    func()
}

// awaitHolder watches the holder that the reading has shown. One that renews is the rival, and any other has ended or died.
func (d *driver) awaitHolder(ctx context.Context) (err error) {
	for began := d.Clock.Now(); d.Clock.Now().Sub(began) < deadAfter; {
		d.Clock.Sleep(ctx, d.Clock.Now().Add(renewEvery/4), nil)
		now, _, err := d.Cluster.Holder(ctx, d.Spec.Namespace, d.Spec.Network)
		if err != nil && !errors.Is(err, network.ErrNoService) {
			return err
		}
		if !now.Equal(d.live.Holder) {
			break
		}
	}
	first := d.live.Holder
	if d.live, err = checks.Read(ctx, d.Cluster, d.Clock, d.Spec, d.Preview); !d.live.Holder.Equal(first) {
		d.rival = d.live.Holder
	}
	return err
}

// hold takes the network for this run until release. Called again, it makes sure that the run still has it.
func (d *driver) hold(ctx context.Context) error {
	t := &d.tenure
	if t.own.ID == "" {
		t.own = network.Holder{ID: rand.Text(), Who: d.Who, Since: d.Clock.Now().UTC().Truncate(time.Second)}
		d.keepRenewing(ctx)
	}
	if unconfirmed, lost := d.holdFaults(); unconfirmed != nil && lost == nil {
		if err := d.retrier().Retry(ctx, d.renew); err != nil {
			return errors.New(report.NotHeld(err))
		}
	}
	_, lost := d.holdFaults()
	return lost
}

func (d *driver) isHolding() bool { return d.tenure.stop != nil }

// keepRenewing goes on after Ctrl-C, since the run may still be creating a StatefulSet again.
func (d *driver) keepRenewing(ctx context.Context) {
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	d.tenure.stop = stop
	d.Clock.Every(renewing, renewEvery, func() {
		attempt, cancel := context.WithTimeout(renewing, actWithin/2)
		defer cancel()
		_ = d.renew(attempt) // The driver waits while the last renewal is too old.
	})
}

// renew writes the holder, unless another run has the network. A holder that was there before the checks has been seen to be dead. It returns an error only if another try may help.
func (d *driver) renew(ctx context.Context) error {
	t, sent := &d.tenure, d.Clock.Now()
	t.Lock()
	own, written := t.own, t.written
	t.Unlock()
	own.Renewed = sent.UTC()
	var lost error
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		now, version, err := d.Cluster.Holder(ctx, d.Spec.Namespace, d.Spec.Network)
		isFree := !written && (now.ID == "" || now.Equal(d.found.Live.Holder))
		if err == nil && now.ID != own.ID && !isFree {
			lost = errors.New(report.LostTo(now))
		} else if err == nil {
			err = d.Cluster.SetHolder(ctx, d.Spec.Namespace, d.Spec.Network, own, version)
		}
		return err
	})

	t.Lock()
	defer t.Unlock()
	switch {
	case lost != nil:
		t.lost = lost
	case err == nil:
		t.renewed, t.written = sent, true
	case written && errors.Is(err, network.ErrNoService):
		t.lost = errors.New(report.LostTo(network.Holder{}))
	// A run that cannot write to the Service at all has no journal either, and without that it stops no Ready node.
	case !written && plan.IsFinal(err):
		t.renewed = sent
	default:
		return err
	}
	d.changed.Ring()
	return nil
}

// holdFaults returns why the run may not act just now, and why it may never act again.
func (d *driver) holdFaults() (unconfirmed, lost error) {
	t := &d.tenure
	t.Lock()
	defer t.Unlock()
	if d.Clock.Now().Sub(t.renewed) > actWithin {
		unconfirmed = report.ErrUnrenewed
	}
	return unconfirmed, t.lost
}

// release spares the next run the wait for a dead holder, which is all that a failure of it costs.
func (d *driver) release(ctx context.Context) {
	t := &d.tenure
	if !d.isHolding() {
		return
	}
	t.stop()
	t.stop = nil
	_ = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		now, version, err := d.Cluster.Holder(ctx, d.Spec.Namespace, d.Spec.Network)
		if err != nil || now.ID != t.own.ID {
			return err
		}
		return d.Cluster.SetHolder(ctx, d.Spec.Namespace, d.Spec.Network, network.Holder{}, version)
	})
}
