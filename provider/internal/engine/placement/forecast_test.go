package placement

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestForecastFollowsTheRolloutsOrder(t *testing.T) {
	check(t, []scenario{
		{"a network that fills its hosts rolls in place",
			hosts(2).running("a", 1, required).running("b", 2, required).all(Restart, required), nil},
		{"a doubled-up node moves to the free host",
			hosts(3).running("a", 1).running("b", 2).running("c", 1).all(Restart, required), nil},
		{"three nodes on two hosts strand the first to lose a shared host",
			hosts(2).running("a", 1).running("b", 2).running("c", 1).all(Restart, required), troubles{"a": refused}},
		{"a node cannot count on a host that a later node will vacate",
			hosts(3).running("a", 1).running("b", 2).
				want(Restart, "a", required, selecting(hostname, "host-2")).want(Restart, "b", required, selecting(hostname, "host-3")),
			troubles{"a": refused}},
		{"it can once that node goes first",
			hosts(3).running("a", 1).running("b", 2).
				want(Restart, "b", required, selecting(hostname, "host-3")).want(Restart, "a", required, selecting(hostname, "host-2")),
			nil},
		{"a new node takes the free host before a doubled-up one restarts",
			hosts(2).running("a", 1).running("b", 1).all(Restart, required).want(Start, "c", required), troubles{"a": refused}},
		{"a Pending node takes the host that a restart vacates",
			hosts(2).running("a", 1, required).running("b", 2, required).pending("c", required).
				want(Restart, "a", required).want(Restart, "b", required).want(Start, "c", required),
			troubles{"a": refused, "c": heldUp}},
		{"a Pending node that cannot use the vacated host blocks nothing",
			hosts(2).running("a", 1, required).running("b", 2, required).pending("c", required, cpu("9")).
				want(Restart, "a", required).want(Restart, "b", required).want(Keep, "c", required),
			troubles{"c": staysPending}},
		{"relaxing the term frees a host only at the first restart",
			hosts(2).running("a", 1, required).running("b", 2, required).pending("c", required).
				want(Restart, "a").want(Restart, "b").want(Start, "c"),
			troubles{"c": heldUp}},
		{"of too many new nodes, the last stays Pending",
			hosts(2).want(Start, "a", required).want(Start, "b", required).want(Start, "c", required), troubles{"c": staysPending}},
		{"a node that is down and loses its host to the edit is displaced",
			hosts(1).running("a", 1).all(Start, cpu("5")), troubles{"a": refused}},
	})
}

func TestForecastRefusesOnlyWhatNoChoiceAvoids(t *testing.T) {
	check(t, []scenario{
		{"a node that may take the only host of a later one is a risk",
			hosts(3).label(2, "disk", "fast").running("a", 1).running("b", 1).
				want(Restart, "a", required).want(Restart, "b", required, selecting("disk", "fast")),
			troubles{"b": atRisk}},
		{"so is a packing that works one way only",
			hosts(2).want(Start, "a", cpu("2")).want(Start, "b", cpu("2")).want(Start, "c", cpu("4")), troubles{"c": atRisk}},
		{"a packing that works no way is certain, though the total fits",
			hosts(2).want(Start, "a", cpu("2500m")).want(Start, "b", cpu("2500m")).want(Start, "c", cpu("2500m")),
			troubles{"c": staysPending}},
		{"a new node may beat a node that is down to its host",
			hosts(1).running("a", 1).want(Start, "new", required).want(Start, "a", required),
			troubles{"a": atRisk, "new": staysPending}},
		{"a restarted node may beat a waiting one to its only host",
			hosts(2).running("a", 1, required).want(Restart, "a", required).want(Start, "b", required, selecting(hostname, "host-1")),
			troubles{"b": atRisk}},
	})
}

func TestForecastTellsOldTroubleFromNew(t *testing.T) {
	failed := func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }
	check(t, []scenario{
		{"a Pending node is judged by its present pod while it is kept",
			hosts(1).running("a", 1).pending("b", required).all(Keep), troubles{"b": staysPending}},
		{"a node on a dead host is not displaced",
			hosts(2).kill(2).running("a", 1).running("b", 2).want(Keep, "a").want(Start, "b", required), troubles{"b": staysPending}},
		{"a kept node whose host is gone needs another",
			hosts(1).running("a", 1).running("b", 2).all(Keep, required), troubles{"b": staysPending}},
		{"a kept node that is terminating needs a host again",
			hosts(1).running("a", 1).running("b", 1, terminating).all(Keep, required), troubles{"b": staysPending}},
		{"a running node is left alone, even where it would not be placed now",
			hosts(1).cordon(1).running("a", 1).running("b", 1).all(Keep, required), nil},
		{"terminating and finished pods hold nothing",
			hosts(1).other("x", 1, cpu("4"), terminating).other("y", 1, cpu("4"), failed).want(Start, "a", cpu("4")), nil},
		{"a pod that is terminating on a dead host still repels",
			hostsIn("east", "east").kill(2).other("x", 2, terminating, avoiding(zone, networkLabels)).want(Start, "a"),
			troubles{"a": staysPending}},
		{"a pod with the network's labels that is not a node stays",
			hosts(1).running("stray", 1).want(Start, "a", required), troubles{"a": staysPending}},
		{"a pod of the same name in another namespace is not the node's",
			hosts(1).other("a", 1, cpu("4"), inNamespace("web")).want(Restart, "a", cpu("1")), troubles{"a": staysPending}},
	})
}

func TestNodesLandOnTheirOwnHostOrAnEmptyOne(t *testing.T) {
	got := hosts(3).running("a", 1).running("b", 2).running("c", 1).want(Restart, "a").want(Restart, "b").want(Keep, "c").forecast(t)
	assert.Equal(t, map[string]Outcome{
		"a": {Node: "a", Host: "host-3", Displaced: true},
		"b": {Node: "b", Host: "host-2", Displaced: true},
		"c": {Node: "c", Host: "host-1", Displaced: true},
	}, got)
}

// crowd has unlike hosts in three zones, with the nodes dealt out over them.
func crowd(hostCount, nodeCount int) *world {
	w := hosts(hostCount)
	for host := 1; host <= hostCount; host++ {
		w.label(host, zone, fmt.Sprint("zone-", host%3)).other(fmt.Sprint("x", host), host, cpu(fmt.Sprint(host, "m")))
	}
	for i := range nodeCount {
		w.running(fmt.Sprint("n", i), i%hostCount+1, cpu("1"))
	}
	return w
}

func TestForecastIsAsSureOfLargeNetworks(t *testing.T) {
	pinned := crowd(300, 0)
	for i := range 300 {
		name := fmt.Sprint("n", i)
		pinned.volume(name, hostname, fmt.Sprint("host-", i+1)).want(Start, name, required)
	}
	check(t, []scenario{
		{"one node too many is refused", crowd(200, 201).all(Restart, required, cpu("1")), troubles{"n0": refused}},
		{"one new node too many stays Pending",
			crowd(200, 0).edit(func(w *world) {
				for i := range 201 {
					w.want(Start, fmt.Sprint("n", i), required, cpu("1"))
				}
			}), troubles{"n200": staysPending}},
		{"a full network rolls over hosts and zones", crowd(150, 150).all(Restart, required, zonesRequired(), cpu("1")), nil},
		{"a node with no host is certain even where the runs are too many to play",
			pinned.want(Start, "huge", cpu("9")), troubles{"huge": staysPending}},
	})
}

func TestAnEmptyNetworkHasNoOutcomes(t *testing.T) {
	assert.Empty(t, hosts(1).forecast(t))
}
