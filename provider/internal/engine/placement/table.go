package placement

import (
	"fmt"
	"slices"
	"strings"
)

// longestTable is the most rows shown. A cluster with more hosts gets a row for each reason instead.
const longestTable = 12

type row struct{ hosts, text string }

func (e *explainer) table() string {
	var rows []row
	if len(e.hosts) <= longestTable {
		for host := range e.hosts {
			rows = append(rows, e.hostRow(host))
		}
	} else {
		rows = e.reasonRows()
	}
	width := 0
	for _, r := range rows {
		width = max(width, len(r.hosts))
	}
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = fmt.Sprintf("  %-*s  %s", width, r.hosts, r.text)
	}
	return strings.Join(lines, "\n")
}

func (e *explainer) hostRow(host int) row {
	var nodes []string
	for _, node := range e.members {
		switch at, home := node.host(), e.homes[node]; {
		case home == host && (at == host || at == nowhere):
			nodes = append(nodes, node.name)
		case at == host:
			nodes = append(nodes, node.name+" (by then)")
		}
	}
	parts := []string{strings.Join(nodes, ", ")}
	if len(nodes) > longestList {
		parts[0] = list(nodes)
	}
	if why := e.node.next.reasonAgainst(host); why.rule == nil || !e.isHostTerm(why.rule, []int{host}) {
		parts = append(parts, e.describe(why, []int{host}))
	}
	return row{e.hosts[host].Name, strings.Join(filter(parts, func(part string) bool { return part != "" }), "; ")}
}

// reasonRows puts the hosts that came closest first.
func (e *explainer) reasonRows() []row {
	reasons := slices.Concat(
		filter(e.reasons, func(why reason) bool { return why.rule != nil }),
		filter(e.reasons, func(why reason) bool { return why.pin != nil }),
		filter(e.reasons, func(why reason) bool { return why.ineligible != "" }))
	var rows []row
	shown := 0
	for _, why := range reasons[:min(len(reasons), longestTable)] {
		hosts := e.hostsBy[why]
		if shown += len(hosts); len(hosts) == 1 {
			rows = append(rows, e.hostRow(hosts[0]))
		} else {
			rows = append(rows, row{fmt.Sprintf("%s and %d more", e.hosts[hosts[0]].Name, len(hosts)-1), e.describe(why, hosts)})
		}
	}
	if shown < len(e.hosts) {
		rows = append(rows, row{plural(len(e.hosts)-shown, "other host"), "out for other reasons"})
	}
	return rows
}

func (e *explainer) describe(why reason, hosts []int) string {
	switch r := why.rule; {
	case why.pin != nil:
		return "not eligible: " + e.describePin(why.pin)
	case r == nil:
		return "not eligible: " + why.ineligible
	case e.isHostTerm(r, hosts):
		return "taken by " + e.blockerNames(r, hosts)
	case r.kind == avoids:
		return fmt.Sprintf("in the same %s as %s, which it must avoid", r.tally.key, e.blockerNames(r, hosts))
	case r.kind == repelled:
		return "repelled by the required anti-affinity of " + e.blockerNames(r, hosts)
	case r.kind == needsPort:
		return fmt.Sprintf("port %s is taken by %s", r.subject, e.blockerNames(r, hosts))
	case r.kind == needsRoom:
		return r.subject
	case r.kind == joins:
		return fmt.Sprintf("no pod that it must join is in the same %s", r.tally.key)
	case len(hosts) > 1:
		return "would break the spread constraint on " + r.tally.key
	case r.tally.domainOf[hosts[0]] == nowhere:
		return "lacks a label that a spread constraint needs"
	default:
		return fmt.Sprintf("%s=%s would exceed the skew of %d", r.tally.key, e.hosts[hosts[0]].Labels[r.tally.key], r.maxSkew)
	}
}
