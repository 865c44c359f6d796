package sim

import (
	"errors"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// longestLag bounds how far a watch that has not broken is behind. Each kind of object has a watch of its own.
const longestLag = 300 * time.Millisecond

var errWatch = errors.New("the watch has ended")

// watch is the running update's copy of the world. Its methods accept nil, for no watch.
type watch struct {
	world   *world
	live    network.Snapshot
	hosts   network.Hosts
	changed func()
	// The network's watches and the hosts' can break apart.
	ofNetwork, ofHosts stream
	// These are when the last event of each kind arrives.
	setsAt, podsAt, claimsAt, pullsAt, hostsAt time.Duration
	// lists counts the times that the network was listed. What was sent before one never arrives.
	lists int
}

type stream struct {
	// cut means that no more events are sent, which the reader learns from err a little later.
	cut bool
	err error
}

func (w *world) snapshot() network.Snapshot {
	return network.Snapshot{
		Name: networkName, Namespace: namespace, Sets: labelled(w, w.visibleSets()), Pods: labelled(w, w.pods), Claims: w.claims,
		Journal: w.journal, Holder: w.holder, Pulls: w.pulls, Recreating: w.noted,
	}
}

func (v *watch) catchUp() {
	v.lists++
	v.setsAt, v.podsAt, v.claimsAt, v.pullsAt = 0, 0, 0, 0
	v.live = v.world.snapshot()
}

func (v *watch) send(s *stream, last *time.Duration, arrive func()) {
	if w, lists := v.world, v.lists; !s.cut {
		*last = max(*last, w.now+w.upTo(longestLag))
		w.after(*last-w.now, func() {
			if s == &v.ofHosts || lists == v.lists {
				arrive()
			}
		})
	}
}

func (v *watch) sendSets() {
	if v != nil {
		sets := labelled(v.world, v.world.visibleSets())
		v.send(&v.ofNetwork, &v.setsAt, func() { v.live.Sets = sets; v.changed() })
	}
}

func (v *watch) sendPods() {
	if v != nil {
		pods := labelled(v.world, v.world.pods)
		v.podsAt = max(v.podsAt, v.world.stalledUntil)
		v.send(&v.ofNetwork, &v.podsAt, func() { v.live.Pods = pods; v.changed() })
	}
}

func (v *watch) sendClaims() {
	if v != nil {
		claims := v.world.claims
		v.send(&v.ofNetwork, &v.claimsAt, func() { v.live.Claims = claims; v.changed() })
	}
}

func (v *watch) sendPulls() {
	if v != nil {
		pulls := v.world.pulls
		v.send(&v.ofNetwork, &v.pullsAt, func() { v.live.Pulls = pulls; v.changed() })
	}
}

func (v *watch) sendHosts() {
	if v != nil {
		hosts := v.world.hosts
		v.send(&v.ofHosts, &v.hostsAt, func() { v.hosts = hosts })
	}
}

// interrupt breaks the network's watches, the hosts', or in an outage both.
func (v *watch) interrupt() {
	if v == nil {
		return
	}
	w := v.world
	both, hostsOnly := w.now < w.outageUntil, w.oneIn(4)
	if both || !hostsOnly {
		v.cut(&v.ofNetwork, &v.setsAt, v.catchUp)
	}
	if both || hostsOnly {
		v.cut(&v.ofHosts, &v.hostsAt, func() { v.hosts = w.hosts })
	}
}

func (v *watch) cut(s *stream, last *time.Duration, list func()) {
	if !s.cut {
		v.send(s, last, func() { s.err = errWatch; v.changed() })
		s.cut = true
		v.listLater(s, list)
	}
}

// listLater mends a stream once the weather allows.
func (v *watch) listLater(s *stream, list func()) {
	w := v.world
	w.after(max(w.watchesBrokenUntil-w.now, 0)+time.Second, func() {
		if w.now < w.watchesBrokenUntil {
			v.listLater(s, list)
			return
		}
		list()
		*s = stream{}
		v.changed()
	})
}
