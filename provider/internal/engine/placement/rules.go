package placement

import "slices"

// ruleKind is ordered: the first rule that a host breaks is the reason given for it.
type ruleKind int

const (
	// avoids is the candidate's own required anti-affinity.
	avoids ruleKind = iota
	// repelled is another pod's required anti-affinity.
	repelled
	needsPort
	needsRoom
	// joins is required pod affinity. From here on, placing another pod can satisfy a rule as well as break it.
	joins
	spreads
)

// rule is one condition on a candidate's host that depends on where other pods are.
type rule struct {
	kind ruleKind
	// port is set for needsPort, as 80/TCP.
	port string

	room *room
	ask  int64

	tally *tally
	// selectsSelf is true when the candidate will count in the tally.
	selectsSelf bool
	// group is the tallies of all the candidate's affinity terms.
	group               []*tally
	maxSkew, minDomains int
}

func (r *rule) allows(host int) bool {
	if r.kind == needsRoom {
		return r.ask <= r.room.free[host]
	}
	domain := r.tally.domainOf[host]
	if domain == nowhere {
		return r.kind < joins
	}
	count := r.tally.counts[domain]
	switch r.kind {
	case joins:
		// The first of a set of pods that attract each other may go anywhere.
		return count > 0 || r.selectsSelf && !slices.ContainsFunc(r.group, func(t *tally) bool { return t.total > 0 })
	case spreads:
		if r.selectsSelf {
			count++
		}
		if r.tally.domains >= r.minDomains {
			count -= r.tally.least
		}
		return count <= r.maxSkew
	default:
		return count == 0
	}
}

// obstacle is the first rule that keeps the candidate off a host, or nil.
func (c *candidate) obstacle(host int) *rule {
	for i := range c.rules {
		if !c.rules[i].allows(host) {
			return &c.rules[i]
		}
	}
	return nil
}

func (c *candidate) fits(host int) bool {
	return c.obstacle(host) == nil
}

// couldFit leaves out the rules that placing other pods could satisfy.
func (c *candidate) couldFit(host int) bool {
	obstacle := c.obstacle(host)
	return obstacle == nil || obstacle.kind >= joins
}

// tally counts a set of pods in each domain of a topology.
type tally struct {
	*topology
	serial int
	// pods are all that count here whenever they have a host.
	pods   []*pod
	counts []int
	total  int
	// least is the lowest count, kept up with domainsAt, which is how many domains have each count.
	least     int
	domainsAt []int
}

func (m *model) newTally(t *topology, pods []*pod) *tally {
	m.tallies++
	tally := &tally{topology: t, serial: m.tallies, counts: make([]int, t.domains), domainsAt: []int{t.domains}}
	for _, p := range pods {
		tally.include(p)
	}
	return tally
}

func (t *tally) include(p *pod) {
	t.pods, p.tallies = append(t.pods, p), append(p.tallies, t)
	t.domainsAt = append(t.domainsAt, 0)
}

// add takes a change of 1 or -1.
func (t *tally) add(host, change int) {
	domain := t.domainOf[host]
	if domain == nowhere {
		return
	}
	t.domainsAt[t.counts[domain]]--
	t.counts[domain] += change
	t.total += change
	t.domainsAt[t.counts[domain]]++
	if t.counts[domain] < t.least || t.domainsAt[t.least] == 0 {
		t.least = t.counts[domain]
	}
}
