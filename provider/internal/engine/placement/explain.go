package placement

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

type explanation struct{ cause, hosts string }

// reason is why a host is out. Exactly one field is set.
type reason struct {
	ineligible string
	pin        *pin
	rule       *rule
}

// explainer words why one node has no host, with the model as it stands.
type explainer struct {
	*run
	node *member
	// reasons are in the order of their first host.
	reasons []reason
	hostsBy map[reason][]int
}

func (r *run) explain(node *member) explanation {
	e := &explainer{run: r, node: node, hostsBy: map[reason][]int{}}
	for host := range r.hosts {
		why := node.next.reasonAgainst(host)
		if e.hostsBy[why] == nil {
			e.reasons = append(e.reasons, why)
		}
		e.hostsBy[why] = append(e.hostsBy[why], host)
	}
	return explanation{cause: e.cause(), hosts: e.table()}
}

func (c *candidate) reasonAgainst(host int) reason {
	if why := c.eligible.whyNot[host]; why != "" {
		return reason{ineligible: why}
	}
	for i := range c.pins {
		if !c.pins[i].has(host) {
			return reason{pin: &c.pins[i]}
		}
	}
	return reason{rule: c.obstacle(host)}
}

func (e *explainer) cause() string {
	next := e.node.next
	if len(e.hosts) == 0 {
		return "the cluster has no hosts"
	}
	if len(next.eligible.hosts) == 0 {
		return "no host is eligible"
	}
	var clauses []string
	for _, why := range e.reasons {
		if why.pin != nil {
			clauses = append(clauses, e.pinClause(why.pin))
		}
	}
	if len(next.reach.hosts) == 0 {
		return strings.Join(clauses, "; ") + ", which leaves no eligible host"
	}
	for i := range next.rules {
		if hosts := e.hostsBy[reason{rule: &next.rules[i]}]; len(hosts) > 0 {
			clauses = append(clauses, e.ruleClause(&next.rules[i], hosts))
		}
	}
	return strings.Join(clauses, "; ")
}

// pinClause says where a volume confines the node, and names the volumes that tie other nodes to the same place.
func (e *explainer) pinClause(p *pin) string {
	if !p.bound {
		return e.describePin(p)
	}
	var claims []string
	for _, other := range e.members {
		for _, theirs := range other.next.pins {
			if theirs.bound && theirs.hostSet == p.hostSet {
				claims = append(claims, theirs.claim)
			}
		}
	}
	if claims = slices.Compact(claims); len(claims) == 1 {
		return e.describePin(p)
	}
	// The node's own volume must survive the shortening of a long list.
	claims = append([]string{p.claim}, filter(claims, func(claim string) bool { return claim != p.claim })...)
	return fmt.Sprintf("volumes %s are %s", list(claims), e.where(p.hostSet))
}

func (e *explainer) describePin(p *pin) string {
	switch {
	case p.bound:
		return fmt.Sprintf("volume %s is %s", p.claim, e.where(p.hostSet))
	case len(p.hosts) == 0:
		return fmt.Sprintf("claim %s can get a volume on no host", p.claim)
	default:
		return fmt.Sprintf("claim %s can get a volume only %s", p.claim, e.where(p.hostSet))
	}
}

// where names a set of hosts by its zone if it is a whole zone, since that is how a volume came to have it.
func (e *explainer) where(set *hostSet) string {
	if len(set.hosts) == 0 {
		return "out of every host's reach"
	}
	zone := e.hosts[set.hosts[0]].Labels[corev1.LabelTopologyZone]
	if !slices.Equal(e.index.with(corev1.LabelTopologyZone, []string{zone}), set.hosts) {
		return "on " + list(e.hostNames(set.hosts))
	}
	if len(set.hosts) == 1 {
		return fmt.Sprintf("on %s, the only host in zone %s", e.hosts[set.hosts[0]].Name, zone)
	}
	return "in zone " + zone
}

func (e *explainer) ruleClause(r *rule, hosts []int) string {
	count := plural(len(hosts), "host")
	switch {
	case e.isHostTerm(r, hosts):
		return fmt.Sprintf("%d nodes need a host each, and %d can take one", len(e.blockers(r, hosts))+e.unplaced(r), len(hosts))
	case r.kind == avoids:
		return fmt.Sprintf("its required anti-affinity to %s rules out %s", e.blockerNames(r, hosts), count)
	case r.kind == repelled:
		return fmt.Sprintf("the required anti-affinity of %s repels it from %s", e.blockerNames(r, hosts), count)
	case r.kind == needsPort:
		return fmt.Sprintf("port %s is taken on %s", r.subject, count)
	case r.kind == needsRoom:
		return fmt.Sprintf("there is %s on %s", r.subject, count)
	case r.kind == joins:
		return "its required pod affinity rules out " + count
	default:
		return fmt.Sprintf("its spread constraint on %s rules out %s", r.tally.key, count)
	}
}

// isHostTerm is true where nothing but the network's own nodes, at one to a host, are in the way.
func (e *explainer) isHostTerm(r *rule, hosts []int) bool {
	return r.isHostTerm() && !slices.ContainsFunc(e.blockers(r, hosts), func(p *pod) bool { return p.member == nil })
}

func (r *rule) isHostTerm() bool {
	return r.kind == avoids && r.selectsSelf && r.tally.key == corev1.LabelHostname
}

// unplaced counts the node and the others with no host that can have only its hosts, under the same term.
func (e *explainer) unplaced(r *rule) int {
	reach := e.node.next.reach
	within := map[*hostSet]bool{reach: true}
	return len(filter(e.members, func(other *member) bool {
		if other.host() != nowhere || !slices.Contains(other.next.tallies, r.tally) {
			return false
		}
		theirs := other.next.reach
		if _, seen := within[theirs]; !seen {
			within[theirs] = len(theirs.hosts) > 0 && len(e.intersect(theirs, reach).hosts) == len(theirs.hosts)
		}
		return within[theirs]
	}))
}

// blockers are the pods that make the hosts break a rule.
func (e *explainer) blockers(r *rule, hosts []int) []*pod {
	domains := make(map[int]bool, len(hosts))
	for _, host := range hosts {
		domains[r.tally.domainOf[host]] = true
	}
	return filter(r.tally.pods, func(p *pod) bool { return p.host != nowhere && domains[r.tally.domainOf[p.host]] })
}

func (e *explainer) blockerNames(r *rule, hosts []int) string {
	var names []string
	for _, p := range e.blockers(r, hosts) {
		if p.Namespace == e.node.next.Namespace {
			names = append(names, p.Name)
		} else {
			names = append(names, nameOf(p.Pod).String())
		}
	}
	slices.Sort(names)
	return list(slices.Compact(names))
}

func (f *fleet) hostNames(hosts []int) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = f.hosts[host].Name
	}
	return names
}

const longestList = 5

func list(names []string) string {
	switch last := len(names) - 1; {
	case last < 1:
		return strings.Join(names, "")
	case last < longestList:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	default:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:longestList-2], ", "), len(names)-longestList+2)
	}
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
