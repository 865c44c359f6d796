package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// BestHosts names the host of each node once an update is over, or none. A node stays where it can, and any other goes to the
// emptiest host that takes it, in the emptiest zone. The scheduler may do worse, and seldom better.
func BestHosts(c Cluster, nodes []Node) []string {
	m := newModel(c, nodes)
	zones, inZone, names := m.topology(corev1.LabelTopologyZone), map[int]int{}, make([]string, len(nodes))
	var moving []int
	for at, node := range m.members {
		if node.present == nil {
			moving = append(moving, at)
			continue
		}
		host := m.remove(node.present)
		if node.action == Keep {
			m.place(node.present, host)
		} else if node.next.reach.has(host) && node.next.fits(host) {
			m.place(&node.next.pod, host)
		} else {
			moving = append(moving, at)
			continue
		}
		names[at] = m.hosts[host].Name
		inZone[zones.domainOf[host]]++
	}
	slices.SortStableFunc(moving, func(a, b int) int { return len(m.members[a].next.reach.hosts) - len(m.members[b].next.reach.hosts) })
	for _, at := range moving {
		next := m.members[at].next
		if open := filter(next.reach.hosts, next.fits); len(open) > 0 {
			host := slices.MinFunc(open, func(a, b int) int {
				return cmp.Or(m.residents[a]-m.residents[b], inZone[zones.domainOf[a]]-inZone[zones.domainOf[b]])
			})
			m.place(&next.pod, host)
			names[at] = m.hosts[host].Name
			inZone[zones.domainOf[host]]++
		}
	}
	return names
}
