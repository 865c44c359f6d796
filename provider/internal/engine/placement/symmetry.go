package placement

import (
	"math"
	"slices"
)

// mix folds values into a 64-bit fingerprint, with the finalizer of SplitMix64.
func mix[T ~int | ~int64 | ~uint64](sum uint64, values ...T) uint64 {
	for _, value := range values {
		sum = sum*0x9e3779b97f4a7c15 + uint64(value) + 0x632be59bd9b4e019
		sum = (sum ^ sum>>30) * 0xbf58476d1ce4e5b9
		sum = (sum ^ sum>>27) * 0x94d049bb133111eb
		sum ^= sum >> 31
	}
	return sum
}

func shapeOf(c *candidate) uint64 {
	shape := mix(mix(footprint(&c.pod), c.reach.id), c.asks...)
	for _, r := range c.rules {
		if r.tally != nil {
			shape = mix(shape, int(r.kind), r.tally.serial, r.maxSkew, r.minDomains)
		}
		if r.selectsSelf {
			shape = mix(shape, 1)
		}
	}
	return shape
}

// footprint stands for the tallies that a pod counts in.
func footprint(p *pod) uint64 {
	var sum uint64
	for _, t := range p.tallies {
		sum += mix(0, t.serial)
	}
	return sum
}

// hostKinds gives the same value to hosts that the moving nodes cannot tell apart, leaving out the pods that will
// be evicted. The search then tries one host of each kind, which is what lets it finish on a real cluster.
func (r *run) hostKinds(moving []*member) []uint64 {
	kinds := r.roomKinds(moving)
	reaches, topologies := map[*hostSet]bool{}, map[*topology]bool{}
	for _, node := range moving {
		reaches[node.next.reach] = true
		for _, rule := range node.next.rules {
			if rule.tally != nil {
				topologies[rule.tally.topology] = true
			}
		}
	}
	for reach := range reaches {
		for _, host := range reach.hosts {
			kinds[host] += mix(1, reach.id)
		}
	}
	for t := range topologies {
		for host, domain := range t.domainOf {
			if t.perHost {
				domain = min(domain, 0)
			}
			kinds[host] += mix(2, t.id, domain)
		}
	}
	for _, p := range r.pods {
		if p.host != nowhere && (p.member == nil || p.member.action == Keep) {
			kinds[p.host] += footprint(p)
		}
	}
	return kinds
}

// roomKinds rounds each host's free room down to what the moving nodes could use of it.
func (r *run) roomKinds(moving []*member) []uint64 {
	for range r.inTurn {
		r.do(r.nextEviction())
	}
	defer r.rewind()

	type demand struct{ least, most, unit int64 }
	demands := make([]demand, len(r.rooms))
	for i := range demands {
		d := demand{least: math.MaxInt64}
		for _, node := range moving {
			ask := node.next.asks[i]
			d = demand{min(d.least, ask), max(d.most, ask), gcd(d.unit, ask)}
		}
		demands[i] = d
	}
	exclusive := exclusiveTally(moving)
	kinds := make([]uint64, len(r.hosts))
	for host := range kinds {
		places := int64(len(moving))
		if exclusive != nil && exclusive.domainOf[host] != nowhere {
			places = 1
		}
		for i, d := range demands {
			if d.least > 0 {
				places = min(places, max(r.rooms[i].free[host], 0)/d.least)
			}
		}
		kinds[host] = mix(0, places)
		for i, d := range demands {
			if d.unit > 0 {
				kinds[host] = mix(kinds[host], min(max(r.rooms[i].free[host], 0)/d.unit, places*(d.most/d.unit)))
			}
		}
	}
	return kinds
}

// exclusiveTally is that of a term by which all the nodes keep away from each other, or nil.
func exclusiveTally(nodes []*member) *tally {
	for _, first := range nodes[0].next.rules {
		lacksIt := func(node *member) bool {
			return !slices.ContainsFunc(node.next.rules, func(r rule) bool { return r.tally == first.tally && r.selectsSelf })
		}
		if first.kind == avoids && !slices.ContainsFunc(nodes, lacksIt) {
			return first.tally
		}
	}
	return nil
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
