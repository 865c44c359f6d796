// Package survival says what the loss or the drain of a host or a zone would cost a group of nodes. It is pure, and the group may be a
// NodeNetwork or anyone's StatefulSets.
package survival

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Group is some StatefulSets of one namespace whose nodes count together.
type Group struct {
	// Live has only those StatefulSets and their pods. It has no name, so any other pod counts as a stranger's.
	Live network.Snapshot
	// Need is how many nodes have to stay up. With 0 it is a majority.
	Need int
}

// Majority is the least number that is more than half.
func Majority(nodes int) int { return nodes/2 + 1 }

// Node is one that a StatefulSet of the group asks for.
type Node struct {
	network.Member
	// Return is what becomes of it once it has lost its host.
	Return placement.Outcome
	// Behind is the node that has to be Ready before the controller gives this one a pod, under OrderedReady.
	Behind string
}

// Loss is what losing a host or a zone takes.
type Loss struct {
	Name  string
	Nodes []Node
	// Left counts the Ready nodes elsewhere.
	Left int
}

// Zone is the loss of one, and those of its hosts. Its name is empty for the hosts that have none.
type Zone struct {
	Loss
	// Hosts are those with a node, and Spare counts the others.
	Hosts []Loss
	Spare int
}

// Standing is a group as it is now.
type Standing struct {
	Members     []network.Member
	Ready, Need int
}

// Assessment is what each single loss would cost a group.
type Assessment struct {
	Standing
	Zones []Zone
	// SeveralZones means that the loss of a zone counts. With one, that is the loss of the cluster.
	SeveralZones bool
}

// IsFatal says whether a loss leaves too few nodes.
func (s Standing) IsFatal(loss Loss) bool { return len(loss.Nodes) > 0 && loss.Left < s.Need }

// Assess plays the loss of each host that has a node, and of each zone.
func Assess(group Group, hosts network.Hosts) Assessment {
	f := newForecaster(group, hosts)
	a := Assessment{Standing: f.Standing}
	byZone := hostsByZone(hosts.Hosts)
	a.SeveralZones = hasSeveralZones(byZone)
	for _, name := range slices.Sorted(maps.Keys(byZone)) {
		zone := Zone{Loss: Loss{Name: name, Left: a.Ready}}
		for _, host := range byZone[name] {
			if len(f.onHost[host]) == 0 {
				zone.Spare++
			} else {
				zone.Hosts = append(zone.Hosts, f.lose(host, placement.Outage{Hosts: []string{host}}))
			}
		}
		if a.SeveralZones && name != "" {
			zone.Loss = f.lose(name, placement.Outage{Hosts: byZone[name]})
		}
		a.Zones = append(a.Zones, zone)
	}
	return a
}

func hostsByZone(hosts []*corev1.Node) map[string][]string {
	byZone := map[string][]string{}
	for _, host := range hosts {
		zone := host.Labels[corev1.LabelTopologyZone]
		byZone[zone] = append(byZone[zone], host.Name)
	}
	for _, names := range byZone {
		slices.Sort(names)
	}
	return byZone
}

func hasSeveralZones(byZone map[string][]string) bool {
	_, someHaveNone := byZone[""]
	return len(byZone) > 2 || len(byZone) == 2 && !someHaveNone
}

// Fatal names the hosts, and then the zones, without which less than a majority is left. homes has the host of each node, or none.
func Fatal(hosts []*corev1.Node, homes []string) (places []string) {
	onHost := map[string]int{}
	for _, host := range homes {
		onHost[host]++
	}
	isFatal := func(lost int) bool { return lost > 0 && len(homes)-lost < Majority(len(homes)) }
	byZone := hostsByZone(hosts)
	var zones []string
	for _, zone := range slices.Sorted(maps.Keys(byZone)) {
		inZone := 0
		for _, host := range byZone[zone] {
			if inZone += onHost[host]; isFatal(onHost[host]) {
				places = append(places, host)
			}
		}
		if zone != "" && hasSeveralZones(byZone) && isFatal(inZone) {
			zones = append(zones, "zone "+zone)
		}
	}
	return append(places, zones...)
}
