package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
)

// Cause is a clause that says why a node has no host, or what holds it up.
func Cause(cause placement.Cause) string {
	if cause.Doubt.Kind >= placement.Gated {
		return unmodelled(cause.Doubt)
	}
	var clauses []string
	for _, obstacle := range cause.Obstacles {
		clauses = append(clauses, obstacleClause(obstacle))
	}
	return when(cause.Odds == placement.WorstCase, "it depends on where the scheduler puts the other nodes; at worst, ") +
		strings.Join(clauses, "; ") + noEligibleHost[cause.Eligible] +
		when(cause.Odds == placement.Unexplored, ", unless the scheduler finds an arrangement that the forecast did not") +
		when(cause.Doubt.Kind != placement.NoDoubt, "; but "+unmodelled(cause.Doubt))
}

var noEligibleHost = map[placement.Eligibility]string{
	placement.NoHosts:         "the cluster has no hosts",
	placement.NoneBySelectors: "no host is eligible",
	placement.NoneByVolumes:   ", which leaves no eligible host",
}

var doubts = map[placement.DoubtKind]string{
	placement.MayPreempt:                "the scheduler may preempt pods of lower priority",
	placement.OtherSchedulerMayPlace:    `NODE is placed by the scheduler "SUBJECT", whose rules are not known`,
	placement.BypassesScheduler:         "NODE sets nodeName, which bypasses the scheduler",
	placement.GatesMayChangeIt:          "NODE has scheduling gates, and whoever lifts them may change it",
	placement.RuntimeClassMayTolerate:   `the RuntimeClass "SUBJECT" may add tolerations to NODE`,
	placement.ResourceMayTolerate:       "the cluster may let NODE tolerate the taint SUBJECT, since it asks for that resource",
	placement.AutoscalerMayAdd:          "an autoscaler may add a host",
	placement.ToleratesCordon:           "it tolerates a cordon, and so may come back on the same host",
	placement.CompetesWithNodes:         "there are hosts for only some of the nodes that would look for one",
	placement.RoomMayBeTaken:            "other pods that lose their hosts may take the room first",
	placement.TemplateUnknown:           "its next pod comes from an earlier template, which cannot be read",
	placement.HostPathStays:             "what it has written to the hostPath SUBJECT stays behind",
	placement.ClaimGoing:                "its claim SUBJECT has been deleted, or is missing",
	placement.Gated:                     `it waits until the scheduling gate "SUBJECT" is lifted`,
	placement.OtherSchedulerMayNotPlace: `it is placed by the scheduler "SUBJECT", whose rules are not known`,
	placement.RuntimeClassMayConfine:    `the RuntimeClass "SUBJECT" may confine it to other hosts, or add to its requests`,
	placement.NeedsDevices:              "it has resource claims, and which hosts have such devices is not known",
	placement.InSchedulingGroup:         "it is scheduled together with the rest of its scheduling group",
	placement.ClaimMissing:              "its claim SUBJECT does not exist yet",
}

func unmodelled(doubt placement.Doubt) string {
	return strings.NewReplacer("NODE", doubt.Node, "SUBJECT", doubt.Subject).Replace(doubts[doubt.Kind])
}

// obstacleClause words an obstacle for all the hosts that it rules out.
func obstacleClause(o placement.Obstacle) string {
	switch hosts := Count(o.Hosts, "host"); o.Kind {
	case placement.VolumeElsewhere, placement.NoVolumeThere:
		return volumeClause(o)
	case placement.HostEach:
		return fmt.Sprintf("%d nodes need a host each, and %d can take one", o.Count, o.Hosts)
	case placement.Avoids:
		return fmt.Sprintf("its required anti-affinity to %s rules out %s", few(o.Names), hosts)
	case placement.Repelled:
		return fmt.Sprintf("the required anti-affinity of %s repels it from %s", few(o.Names), hosts)
	case placement.PortTaken:
		return fmt.Sprintf("port %s is taken on %s", o.Subject, hosts)
	case placement.Joins:
		return "its required pod affinity rules out " + hosts
	case placement.Skew, placement.LacksSpreadLabel:
		return fmt.Sprintf("its spread constraint on %s rules out %s", o.Subject, hosts)
	default:
		return fmt.Sprintf("there is %s on %s", obstacleCell(o), hosts)
	}
}

func volumeClause(o placement.Obstacle) string {
	where := "in zone " + o.Value
	switch {
	case len(o.VolumeHosts) == 0 && o.Kind == placement.NoVolumeThere:
		return fmt.Sprintf("claim %s can get a volume on no host", o.Names[0])
	case len(o.VolumeHosts) == 0:
		where = "out of every host's reach"
	case o.Value == "":
		where = "on " + few(o.VolumeHosts)
	case len(o.VolumeHosts) == 1:
		where = fmt.Sprintf("on %s, the only host in zone %s", o.VolumeHosts[0], o.Value)
	}
	switch {
	case o.Kind == placement.NoVolumeThere:
		return fmt.Sprintf("claim %s can get a volume only %s", o.Names[0], where)
	case len(o.Names) > 1:
		return fmt.Sprintf("volumes %s are %s", few(o.Names), where)
	}
	return fmt.Sprintf("volume %s is %s", o.Names[0], where)
}

// HostTable lists the hosts, their nodes and why each is out, as indented lines with no final newline.
func HostTable(cause placement.Cause) string {
	var rows [][2]string
	for _, row := range cause.Rows {
		rows = append(rows, [2]string{row.Host + when(row.More > 0, fmt.Sprintf(" and %d more", row.More)), hostCell(row)})
	}
	if cause.OtherHosts > 0 {
		rows = append(rows, [2]string{Count(cause.OtherHosts, "other host"), "out for other reasons"})
	}
	width, table := 0, make([]string, len(rows))
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	for i, row := range rows {
		table[i] = fmt.Sprintf("  %-*s  %s", width, row[0], row[1])
	}
	return lines(table...)
}

func hostCell(row placement.Row) string {
	var nodes []string
	for _, tenant := range row.Tenants {
		nodes = append(nodes, tenant.Name+when(tenant.Later, " (by then)"))
	}
	tenants := strings.Join(nodes, ", ")
	if len(nodes) > fewNames {
		tenants = few(nodes)
	}
	// The nodes on one host already say that it is taken.
	parts := []string{tenants, when(row.More > 0 || row.Obstacle.Kind != placement.HostEach, obstacleCell(row.Obstacle))}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// obstacleCell words an obstacle beside the name of a host.
func obstacleCell(o placement.Obstacle) string {
	const ineligible = "not eligible: "
	switch o.Kind {
	case placement.HostNotReady:
		return ineligible + "not Ready"
	case placement.OtherNodeName:
		return ineligible + "nodeName is " + o.Subject
	case placement.Cordoned:
		return ineligible + "cordoned"
	case placement.Tainted:
		return ineligible + "taint " + o.Subject
	case placement.NotSelected:
		return ineligible + "does not match the node selector or affinity"
	case placement.VolumeElsewhere, placement.NoVolumeThere:
		return ineligible + volumeClause(o)
	case placement.HostEach:
		return "taken by " + few(o.Names)
	case placement.Avoids:
		return fmt.Sprintf("in the same %s as %s, which it must avoid", o.Subject, few(o.Names))
	case placement.Repelled:
		return "repelled by the required anti-affinity of " + few(o.Names)
	case placement.PortTaken:
		return fmt.Sprintf("port %s is taken by %s", o.Subject, few(o.Names))
	case placement.LacksResource:
		return fmt.Sprintf("less than %s %s free", o.Value, o.Subject)
	case placement.LacksPodRoom:
		return "no room for another pod"
	case placement.LacksVolume:
		return "no unclaimed volume of class " + o.Subject
	case placement.Joins:
		return "no pod that it must join is in the same " + o.Subject
	case placement.LacksSpreadLabel:
		return "lacks a label that a spread constraint needs"
	case placement.Skew:
		if o.Hosts > 1 {
			return "would break the spread constraint on " + o.Subject
		}
		return fmt.Sprintf("%s=%s would exceed the skew of %d", o.Subject, o.Value, o.Count)
	}
	return ""
}

const fewNames = 5

// few is List for the middle of a clause.
func few(names []string) string {
	switch last := len(names) - 1; {
	case last < 1:
		return strings.Join(names, "")
	case last < fewNames:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	default:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:fewNames-2], ", "), len(names)-fewNames+2)
	}
}
