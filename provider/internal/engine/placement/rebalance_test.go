package placement

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestRebalance(t *testing.T) {
	only := func(host string) option { return selecting(hostname, host) }
	doubled := func(w *world) *world { return w.running("a", 1).running("b", 1) }
	for _, c := range []struct {
		name  string
		world *world
		want  []Move
	}{
		{"a balanced network stays", hosts(3).running("a", 1).running("b", 2).all(Keep), nil},
		{"one of two moves, though two hosts are free", doubled(hosts(3)).all(Keep), []Move{{"b", "host-1", "host-2"}}},
		{"two of three move", doubled(hosts(4)).running("c", 1).all(Keep), []Move{{"b", "host-1", "host-3"}, {"c", "host-1", "host-2"}}},
		{"nothing moves to a host with a node", doubled(hosts(2)).running("c", 1).running("d", 2).all(Keep), nil},
		{"nor to one that is cordoned or full", doubled(hosts(3)).cordon(2).other("x", 3, cpu("4")).all(Keep, cpu("1")), nil},
		{"nor from a dead one", doubled(hosts(2)).kill(1).all(Keep), nil},
		{"the node whose volume can follow moves", doubled(hosts(2)).volume("b", hostname, "host-1").all(Keep), []Move{{"a", "host-1", "host-2"}}},
		{"a zonal volume moves within its zone",
			doubled(hostsIn("east", "west", "east")).volume("a", zone, "east").volume("b", zone, "east").all(Keep), []Move{{"b", "host-1", "host-3"}}},
		{"a node leaves a host to one that has no other",
			doubled(hosts(4)).running("c", 2).running("d", 2).want(Keep, "a").want(Keep, "b").want(Keep, "c", only("host-2")).want(Keep, "d", only("host-3")),
			[]Move{{"b", "host-1", "host-4"}, {"d", "host-2", "host-3"}}},
		{"or stays, so that its neighbour goes instead",
			doubled(hosts(4)).running("c", 2).running("d", 2).
				want(Keep, "a", only("host-4")).want(Keep, "b", only("host-3")).want(Keep, "c", only("host-2")).want(Keep, "d", only("host-3")),
			[]Move{{"a", "host-1", "host-4"}, {"d", "host-2", "host-3"}}},
		{"each move keeps the zones even",
			doubled(hostsIn("east", "west", "west", "west", "east")).running("c", 1).running("d", 1).all(Keep, zonesRequired()),
			[]Move{{"b", "host-1", "host-4"}, {"c", "host-1", "host-3"}, {"d", "host-1", "host-5"}}},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.want, Rebalance(c.world.trimmed(), c.world.nodes)) })
	}
}

func TestHasSpareHost(t *testing.T) {
	spread := func(w *world) *world { return w.running("a", 1, required).running("b", 2, required) }
	for _, c := range []struct {
		name  string
		world *world
		want  bool
	}{
		{"one host more than nodes", spread(hosts(3)).all(Keep, required), true},
		{"as many hosts as nodes", spread(hosts(2)).all(Keep, required), false},
		{"a new node takes the spare", spread(hosts(3)).all(Keep, required).want(Start, "c", required), false},
		{"a doubled-up node takes the spare", hosts(2).running("a", 1).running("b", 1).all(Restart, required), false},
		{"the spare is tainted", spread(hosts(3)).taint(3, "x", corev1.TaintEffectNoSchedule).all(Keep, required), false},
		{"the spare is too small for one node", spread(hosts(3)).other("x", 3, cpu("2")).want(Keep, "a", required).want(Keep, "b", required, cpu("3")), false},
		{"volumes are left out", spread(hosts(3)).volume("a", hostname, "host-1").all(Keep, required), true},
		{"no node has the term", hosts(1).running("a", 1).all(Keep), true},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.want, HasSpareHost(c.world.trimmed(), c.world.nodes)) })
	}
}
