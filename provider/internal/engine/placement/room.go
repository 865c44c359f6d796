package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// room is how much of one thing each host has left: a resource, places for pods, or unclaimed volumes.
type room struct {
	// resource is empty for volumes.
	resource corev1.ResourceName
	stock    string
	free     []int64
}

func (m *model) addRoomRules(storage *storage) {
	resources, stocks := map[corev1.ResourceName]bool{corev1.ResourcePods: true}, map[string]bool{}
	asked := make([]corev1.ResourceList, len(m.members))
	for i, member := range m.members {
		asked[i] = requests(member.next.Pod)
		for name := range asked[i] {
			resources[name] = true
		}
		for _, pin := range member.next.pins {
			if pin.stock != "" {
				stocks[pin.stock] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		free := make([]int64, len(m.hosts))
		for number, host := range m.hosts {
			free[number] = amount(host.Status.Allocatable, name)
		}
		m.rooms = append(m.rooms, &room{resource: name, free: free})
	}
	for _, class := range slices.Sorted(maps.Keys(stocks)) {
		m.rooms = append(m.rooms, &room{stock: class, free: storage.stock(class)})
	}

	bySummary := map[*corev1.Container][]int64{}
	for _, p := range m.pods[:len(m.pods)-len(m.members)] {
		if summary := summaryOf(p.Pod); summary != nil {
			p.asks = memo(bySummary, summary, func() []int64 { return m.asksOf(requests(p.Pod)) })
		} else {
			p.asks = m.asksOf(requests(p.Pod))
		}
	}
	for at, member := range m.members {
		next := member.next
		next.asks = m.asksOf(asked[at])
		for i, room := range m.rooms {
			if room.stock != "" {
				next.asks[i] = int64(len(filter(next.pins, func(p pin) bool { return p.stock == room.stock })))
			}
			if next.asks[i] > 0 {
				next.rules = append(next.rules, rule{kind: needsRoom, room: room, ask: next.asks[i]})
			}
		}
	}
}

func (m *model) asksOf(asked corev1.ResourceList) []int64 {
	asks := make([]int64, len(m.rooms))
	for i, room := range m.rooms {
		if asks[i] = amount(asked, room.resource); room.resource == corev1.ResourcePods {
			asks[i] = 1
		}
	}
	return asks
}

// obstacle is that of a host which is too full for some requests.
func (r *room) obstacle(requests corev1.ResourceList) Obstacle {
	switch {
	case r.stock != "":
		return Obstacle{Kind: LacksVolume, Subject: r.stock}
	case r.resource == corev1.ResourcePods:
		return Obstacle{Kind: LacksPodRoom}
	default:
		asked := requests[r.resource]
		return Obstacle{Kind: LacksResource, Subject: string(r.resource), Value: asked.String()}
	}
}

// amount is in the scheduler's units: thousandths of a CPU, and whole units of everything else.
func amount(list corev1.ResourceList, name corev1.ResourceName) int64 {
	quantity := list[name]
	if name == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

const everyAddress = "0.0.0.0"

func (m *model) addPortRules() {
	if !slices.ContainsFunc(m.members, func(member *member) bool { return len(hostPorts(member.next.Pod)) > 0 }) {
		return
	}
	type holder struct {
		*pod
		address string
	}
	holders := map[string][]holder{}
	for _, p := range m.pods {
		for _, port := range hostPorts(p.Pod) {
			name, address := describePort(port)
			holders[name] = append(holders[name], holder{p, address})
		}
	}
	tallies := map[[2]string]*tally{}
	for _, member := range m.members {
		for _, port := range hostPorts(member.next.Pod) {
			name, address := describePort(port)
			clashing := memo(tallies, [2]string{name, address}, func() *tally {
				clashing := m.newTally(m.eachHost(), nil)
				for _, other := range holders[name] {
					if address == everyAddress || other.address == everyAddress || other.address == address {
						clashing.include(other.pod)
					}
				}
				return clashing
			})
			member.next.rules = append(member.next.rules, rule{kind: needsPort, tally: clashing, port: name})
		}
	}
}

func describePort(port corev1.ContainerPort) (name, address string) {
	return fmt.Sprintf("%d/%s", port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP)), cmp.Or(port.HostIP, everyAddress)
}
