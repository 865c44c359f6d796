package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A picture has rows for so many hosts, and cells of about these widths, so that it fits a terminal.
const hostsDrawn, nodesWidth, nameWidth = 12, 24, 26

// Draw is the picture of the zones, their hosts and the nodes on them, and then the verdict.
func (c Check) Draw(style Style) string {
	heading := fmt.Sprintf("%s in namespace %s: %d of %s Ready, and it needs %d.", style.paint(bold, c.name()), c.Namespace, c.Ready, Count(c.Total, "node"), c.Need)
	picture := c.drawLosses(style)
	if c.Drain != nil {
		picture = c.drawDrain(style)
	}
	return paragraphs(heading, picture, lines(append([]string{c.Verdict.draw(style) + ". " + c.Summary}, c.Notes...)...))
}

func (v Verdict) draw(style Style) string {
	switch v {
	case Safe:
		return style.paint(green, "SAFE")
	case Unknown:
		return style.paint(yellow, "UNKNOWN")
	case AtRisk:
	}
	return style.paint(red, "AT RISK")
}

func (c Check) drawLosses(style Style) string {
	rows := [][]string{{"", "NODES", "IF LOST", "BACK ELSEWHERE"}}
	zones, byZone := slices.Sorted(maps.Keys(c.spare)), map[string][]LossCheck{}
	for _, host := range c.Hosts {
		byZone[host.Zone] = append(byZone[host.Zone], host)
	}
	for _, zone := range zones {
		branches := c.drawHosts(style, byZone[zone], c.spare[zone], max(2, hostsDrawn/max(1, len(byZone))))
		if at := slices.IndexFunc(c.Zones, func(loss LossCheck) bool { return loss.Name == zone }); at >= 0 && len(c.Zones[at].Nodes) > 0 {
			loss := c.Zones[at]
			rows = append(rows, []string{style.paint(bold, "zone "+zone), Count(len(loss.Nodes), "node"), drawCost(style, loss), drawReturns(style, loss.Nodes)})
		} else if len(zones) > 1 || zone != "" {
			rows = append(rows, []string{style.paint(bold, cmp.Or(when(zone == "", "no zone"), "zone "+zone))})
		}
		for i, branch := range branches {
			if len(zones) > 1 || zone != "" {
				branch[0] = cmp.Or(when(i == len(branches)-1, "└─ "), "├─ ") + branch[0]
			}
			rows = append(rows, branch)
		}
	}
	return table(2, rows...)
}

// drawHosts keeps the hosts that cost most where it cannot draw all.
func (c Check) drawHosts(style Style, hosts []LossCheck, spare, most int) (rows [][]string) {
	var folded []LossCheck
	if len(hosts) > most {
		worstFirst := slices.SortedStableFunc(slices.Values(hosts), func(a, b LossCheck) int {
			return cmp.Or(a.Left-b.Left, countReturning(a.Nodes)-countReturning(b.Nodes))
		})
		hosts, folded = worstFirst[:most-1], worstFirst[most-1:]
	}
	for _, host := range hosts {
		rows = append(rows, []string{shortened(host.Name), drawNodes(style, host.Nodes), drawCost(style, host), drawReturns(style, host.Nodes)})
	}
	if len(folded) > 0 {
		var nodes []NodeCheck
		for _, host := range folded {
			nodes = append(nodes, host.Nodes...)
		}
		rows = append(rows, []string{fmt.Sprint(len(folded), " more hosts"), Count(len(nodes), "node"), drawCost(style, folded[0]), drawReturns(style, nodes)})
	}
	if spare > 0 {
		rows = append(rows, []string{style.paint(faint, Count(spare, "host")+" with no node")})
	}
	return rows
}

// shortened keeps the end of a host's name, which is where those of one pool differ, unless that is a domain.
func shortened(host string) string {
	if first, domain, _ := strings.Cut(host, "."); len(host) > nameWidth && domain != "" {
		host = first + ".…"
	}
	if excess := ansi.StringWidth(host) - nameWidth; excess > 0 {
		return ansi.TruncateLeft(host, excess+1, "…")
	}
	return host
}

// drawNodes names as many nodes as fit, and at least one.
func drawNodes(style Style, nodes []NodeCheck) (cell string) {
	for i, n := range nodes {
		name := n.Name + style.paint(red, when(!n.Ready, " (down)"))
		if i > 0 && ansi.StringWidth(cell+name) >= nodesWidth {
			return fmt.Sprintf("%s +%d", cell, len(nodes)-i)
		}
		cell += when(i > 0, " ") + name
	}
	return cell
}

func drawCost(style Style, loss LossCheck) string {
	if loss.Fatal {
		return style.paint(red, fmt.Sprintf("FATAL, %d left", loss.Left))
	}
	return style.paint(green, fmt.Sprintf("ok, %d left", loss.Left))
}

func countReturning(nodes []NodeCheck) int {
	return len(slices.DeleteFunc(slices.Clone(nodes), func(n NodeCheck) bool { return n.Returns != yes }))
}

// drawReturns gives the worst answer among some nodes.
func drawReturns(style Style, nodes []NodeCheck) string {
	for _, answer := range []string{no, unknown} {
		worst := slices.DeleteFunc(slices.Clone(nodes), func(n NodeCheck) bool { return n.Returns != answer })
		if len(worst) == 0 {
			continue
		}
		which := when(len(worst) < len(nodes), " for "+cmp.Or(when(len(worst) == 1, worst[0].Name), strconv.Itoa(len(worst))))
		return style.paint(yellow, answer+which+": "+worst[0].brief)
	}
	return yes
}

func (c Check) drawDrain(style Style) string {
	if len(c.Drain.Nodes) == 0 {
		return ""
	}
	rows := [][]string{{"DRAINED", "NODE", "WHAT HAPPENS"}}
	for _, n := range c.Drain.Nodes {
		fate := style.paint(green, "moves")
		switch {
		case n.blocked:
			fate = style.paint(red, "BLOCKED: "+n.brief)
		case n.Returns == no:
			fate = style.paint(red, "STRANDED: "+n.brief)
		case n.Returns == unknown:
			fate = style.paint(yellow, "unknown: "+n.brief)
		}
		rows = append(rows, []string{n.Host, drawNodes(style, []NodeCheck{n}), fate})
	}
	return table(2, rows...)
}

// DrawChecks gives each of several checks a line, and then draws the first of those that come out worst.
func DrawChecks(checks []Check, style Style) string {
	rows, worst := [][]string{{"NAMESPACE", "NAME", "READY", "VERDICT", "WHY"}}, checks[0]
	severity := []Verdict{Safe, Unknown, AtRisk}
	for _, c := range checks {
		name := when(c.StatefulSet != "", "statefulset/") + c.name()
		rows = append(rows, []string{c.Namespace, name, fmt.Sprintf("%d/%d", c.Ready, c.Total), c.Verdict.draw(style), when(c.Verdict != Safe, c.Summary)})
		if slices.Index(severity, c.Verdict) > slices.Index(severity, worst.Verdict) {
			worst = c
		}
	}
	if len(checks) == 1 {
		return worst.Draw(style)
	}
	return table(3, rows...) + "\n" + when(worst.Verdict != Safe, "\n"+worst.Draw(style))
}
