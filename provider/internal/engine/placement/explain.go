package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// mostRows is how many hosts get a row each. A larger cluster gets a row for each reason instead.
const mostRows = 12

// reason is why a host is out. Exactly one field is set.
type reason struct {
	ineligible ineligibility
	pin        *pin
	rule       *rule
}

// explainer finds why one node has no host, with the model as it stands.
type explainer struct {
	*run
	node *member
	// reasons are in the order of their first host.
	reasons []reason
	hostsBy map[reason][]int
}

func (r *run) explain(node *member) Cause {
	e := &explainer{run: r, node: node, hostsBy: map[reason][]int{}}
	for host := range r.hosts {
		why := node.next.reasonAgainst(host)
		if e.hostsBy[why] == nil {
			e.reasons = append(e.reasons, why)
		}
		e.hostsBy[why] = append(e.hostsBy[why], host)
	}
	cause := e.cause()
	cause.Rows, cause.OtherHosts = e.rows()
	cause.TiedToHost, cause.Autoscaler = namesHosts(node.next.requiredHosts()), r.autoscaler()
	return cause
}

func (c *candidate) reasonAgainst(host int) reason {
	if why := c.eligible.whyNot[host]; why.kind != NoObstacle {
		return reason{ineligible: why}
	}
	for i := range c.pins {
		if !c.pins[i].has(host) {
			return reason{pin: &c.pins[i]}
		}
	}
	return reason{rule: c.obstacle(host)}
}

func (e *explainer) cause() (cause Cause) {
	next := e.node.next
	switch {
	case len(e.hosts) == 0:
		return Cause{Eligible: NoHosts}
	case len(next.eligible.hosts) == 0:
		return Cause{Eligible: NoneBySelectors}
	case len(next.reach.hosts) == 0:
		cause.Eligible = NoneByVolumes
	}
	for _, why := range e.reasons {
		if why.pin != nil {
			obstacle := e.pinObstacle(why.pin)
			obstacle.Names = append(obstacle.Names, e.tiedAlike(why.pin)...)
			cause.Obstacles = append(cause.Obstacles, obstacle)
		}
	}
	for i := range next.rules {
		if hosts := e.hostsBy[reason{rule: &next.rules[i]}]; len(hosts) > 0 {
			cause.Obstacles = append(cause.Obstacles, e.ruleObstacle(&next.rules[i], hosts))
		}
	}
	return cause
}

// rows puts the hosts that came closest first, where it cannot list them all.
func (e *explainer) rows() (rows []Row, otherHosts int) {
	if len(e.hosts) <= mostRows {
		for host := range e.hosts {
			rows = append(rows, e.row(e.node.next.reasonAgainst(host), []int{host}))
		}
		return rows, 0
	}
	reasons := slices.Concat(
		filter(e.reasons, func(why reason) bool { return why.rule != nil }),
		filter(e.reasons, func(why reason) bool { return why.pin != nil }),
		filter(e.reasons, func(why reason) bool { return why.ineligible.kind != NoObstacle }))
	otherHosts = len(e.hosts)
	for _, why := range reasons[:min(len(reasons), mostRows)] {
		rows, otherHosts = append(rows, e.row(why, e.hostsBy[why])), otherHosts-len(e.hostsBy[why])
	}
	return rows, otherHosts
}

func (e *explainer) row(why reason, hosts []int) Row {
	row := Row{Host: e.hosts[hosts[0]].Name, More: len(hosts) - 1, Obstacle: Obstacle{Kind: why.ineligible.kind, Subject: why.ineligible.subject}}
	if why.pin != nil {
		row.Obstacle = e.pinObstacle(why.pin)
	} else if why.rule != nil {
		row.Obstacle = e.ruleObstacle(why.rule, hosts)
	}
	for _, node := range e.members {
		if at, home := node.host(), e.homes[node]; row.More == 0 && (at == hosts[0] || at == nowhere && home == hosts[0]) {
			row.Tenants = append(row.Tenants, Tenant{Name: node.name, Later: home != hosts[0]})
		}
	}
	return row
}

// pinObstacle names a zone where a volume's hosts are the whole of one, since that is how the volume came to have them.
func (e *explainer) pinObstacle(p *pin) Obstacle {
	obstacle := Obstacle{Kind: NoVolumeThere, Names: []string{p.claim}, VolumeHosts: e.hostNames(p.hosts)}
	if p.bound {
		obstacle.Kind = VolumeElsewhere
	}
	if len(p.hosts) > 0 {
		if zone := e.hosts[p.hosts[0]].Labels[corev1.LabelTopologyZone]; slices.Equal(e.index.with(corev1.LabelTopologyZone, []string{zone}), p.hosts) {
			obstacle.Value = zone
		}
	}
	return obstacle
}

// tiedAlike names the other claims whose volumes tie a node to the same hosts as a bound one does.
func (e *explainer) tiedAlike(p *pin) (claims []string) {
	for _, other := range e.members {
		for _, theirs := range other.next.pins {
			if p.bound && theirs.bound && theirs.hostSet == p.hostSet && theirs.claim != p.claim {
				claims = append(claims, theirs.claim)
			}
		}
	}
	return slices.Compact(claims)
}

func (e *explainer) ruleObstacle(r *rule, hosts []int) Obstacle {
	if r.kind == needsRoom {
		obstacle := r.room.obstacle(requests(e.node.next.Pod))
		obstacle.Hosts = len(hosts)
		return obstacle
	}
	obstacle := Obstacle{Subject: r.tally.key, Names: e.blockerNames(r, hosts), Hosts: len(hosts)}
	switch {
	case e.isHostTerm(r, hosts):
		obstacle.Kind, obstacle.Count = HostEach, len(e.blockers(r, hosts))+e.unplaced(r)
	case r.kind == avoids:
		obstacle.Kind = Avoids
	case r.kind == repelled:
		obstacle.Kind = Repelled
	case r.kind == needsPort:
		obstacle.Kind, obstacle.Subject = PortTaken, r.port
	case r.kind == joins:
		obstacle.Kind = Joins
	case len(hosts) == 1 && r.tally.domainOf[hosts[0]] == nowhere:
		obstacle.Kind = LacksSpreadLabel
	default:
		obstacle.Kind, obstacle.Value, obstacle.Count = Skew, e.hosts[hosts[0]].Labels[r.tally.key], r.maxSkew
	}
	return obstacle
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

func (e *explainer) blockerNames(r *rule, hosts []int) []string {
	var names []string
	for _, p := range e.blockers(r, hosts) {
		if p.Namespace == e.node.next.Namespace {
			names = append(names, p.Name)
		} else {
			names = append(names, nameOf(p.Pod).String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *fleet) hostNames(hosts []int) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = f.hosts[host].Name
	}
	return names
}
