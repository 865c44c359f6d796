package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// model is a cluster reduced to counters, so that placing a pod, removing it and trying a host are all cheap.
type model struct {
	*fleet
	members []*member
	// pods are those that are on a host now, and then every member's next pod.
	pods []*pod
	// rooms has an entry for each resource that a next pod asks for.
	rooms []*room
	// residents counts the network's nodes on each host.
	residents []int
	// tallies is how many have been made.
	tallies int
}

// member is a node of the network.
type member struct {
	name string
	// listed is its pod in the cluster, in whatever state, or nil.
	listed *corev1.Pod
	// present is that pod if it holds a host, or nil.
	present *pod
	next    *candidate
	// action is Start for every node that is up for scheduling at once, and Keep only for one that has a host.
	action      Action
	displaced   bool
	turn, place int
	// admitted means that admission has nothing more to add to its next pod.
	admitted bool
}

type pod struct {
	*corev1.Pod
	host int
	// member is nil for another workload's pod.
	member *member
	// asks runs parallel to model.rooms.
	asks    []int64
	tallies []*tally
}

// candidate is a pod that has yet to be scheduled.
type candidate struct {
	pod
	eligible      *eligibility
	pins          []pin
	missingClaims []string
	// allPins also has those that rule out no present host, and so matter only for one that is yet to be added.
	allPins []pin
	// reach is the eligible hosts that every pin allows.
	reach *hostSet
	rules []rule
	// shape is equal for candidates that the scheduler cannot tell apart.
	shape uint64
}

func newModel(c Cluster, nodes []Node) *model {
	m := &model{fleet: newFleet(c.Hosts), residents: make([]int, len(c.Hosts))}
	byName := make(map[types.NamespacedName]*member, len(nodes))
	for _, node := range nodes {
		member := &member{name: node.Pod.Name, action: node.Action, turn: node.Turn, place: node.Place}
		m.members, byName[nameOf(node.Pod)] = append(m.members, member), member
	}
	block := make([]pod, len(c.Pods))
	m.pods = make([]*pod, 0, len(c.Pods)+len(nodes))
	for i, listed := range c.Pods {
		p := &block[i]
		p.Pod, p.host, p.member = listed, m.hostHeldBy(listed), byName[nameOf(listed)]
		if p.member != nil {
			p.member.listed = listed
		}
		if p.host == nowhere {
			continue
		}
		m.pods = append(m.pods, p)
		if p.member != nil {
			p.member.present, p.member.displaced = p, alive(m.hosts[p.host])
		}
	}
	running := len(m.pods)

	storage := newStorage(c, m.fleet)
	for i, member := range m.members {
		m.addCandidate(member, nodes[i], storage)
	}
	m.addRoomRules(storage)
	m.addPortRules()
	m.addTermRules(c.Namespaces)
	for _, member := range m.members {
		slices.SortStableFunc(member.next.rules, func(a, b rule) int { return int(a.kind - b.kind) })
		member.next.shape = shapeOf(member.next)
	}

	for _, p := range m.pods[:running] {
		m.count(p, p.host, 1)
	}
	return m
}

func (m *model) addCandidate(member *member, node Node, storage *storage) {
	wanted := node.Pod
	if listed := member.listed; node.Action == Keep && listed != nil && listed.Spec.NodeName == "" && !leaving(listed) {
		wanted = listed
	}
	before := member.listed
	if member.admitted = node.Admitted || wanted == before; member.admitted {
		before = nil
	}
	if member.present == nil {
		member.action = Start
	}
	next := &candidate{pod: pod{Pod: admitted(wanted, before), host: nowhere, member: member}}
	next.eligible = m.eligibility(next.Pod)
	next.reach = next.eligible.hostSet
	next.allPins, next.missingClaims = storage.pins(next.Pod, node.Claims)
	next.pins = filter(next.allPins, func(p pin) bool { return len(p.hosts) < len(m.hosts) || p.stock != "" })
	for _, pin := range next.pins {
		next.reach = m.intersect(next.reach, pin.hostSet)
	}
	member.next, m.pods = next, append(m.pods, &next.pod)
}

// hostHeldBy is nowhere for a pod that will be gone. On a dead host, nothing ends a terminating pod.
func (m *model) hostHeldBy(pod *corev1.Pod) int {
	host := m.number(pod.Spec.NodeName)
	if host == nowhere || finished(pod) || pod.DeletionTimestamp != nil && alive(m.hosts[host]) {
		return nowhere
	}
	return host
}

func (m *model) place(p *pod, host int) {
	p.host = host
	m.count(p, host, 1)
}

// remove returns the host that the pod was on.
func (m *model) remove(p *pod) int {
	host := p.host
	p.host = nowhere
	m.count(p, host, -1)
	return host
}

func (m *model) count(p *pod, host, change int) {
	for i, room := range m.rooms {
		room.free[host] -= int64(change) * p.asks[i]
	}
	for _, tally := range p.tallies {
		tally.add(host, change)
	}
	if p.member != nil {
		m.residents[host] += change
	}
}

// host is where the node is at this point of a run.
func (n *member) host() int {
	if n.present != nil && n.present.host != nowhere {
		return n.present.host
	}
	return n.next.host
}

func nameOf(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func leaving(pod *corev1.Pod) bool {
	return finished(pod) || pod.DeletionTimestamp != nil
}
