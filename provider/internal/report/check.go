package report

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/survival"
)

// Verdict is how a check has come out.
type Verdict string

// The verdicts, from the best to the worst.
const (
	Safe    Verdict = "safe"
	Unknown Verdict = "unknown"
	AtRisk  Verdict = "atRisk"
)

// Subject is what a check is of: a network, the StatefulSets that a selector matches, or one StatefulSet.
type Subject struct {
	Namespace   string `json:"namespace"`
	Network     string `json:"network,omitempty"`
	Selector    string `json:"selector,omitempty"`
	StatefulSet string `json:"statefulSet,omitempty"`
}

func (s Subject) name() string { return cmp.Or(s.Network, s.Selector, s.StatefulSet) }

// Check is what the `check` command prints. Its JSON is an interface, so fields are only ever added.
type Check struct {
	Subject
	Verdict Verdict `json:"verdict"`
	Summary string  `json:"summary"`
	// Total counts the nodes, and Need those that have to stay up.
	Total int `json:"total"`
	Ready int `json:"ready"`
	Need  int `json:"need"`
	// Down names the nodes that are not Ready now.
	Down []string `json:"down"`
	// Hosts are those with a node. Zones are listed where the cluster has several. A drain has neither.
	Hosts []LossCheck `json:"hosts"`
	Zones []LossCheck `json:"zones"`
	Drain *DrainCheck `json:"drain,omitempty"`
	// Notes are the sentences below the summary.
	Notes []string `json:"notes"`

	// spare counts by zone the hosts with no node, and has each zone.
	spare map[string]int
}

// LossCheck is what losing one host or zone costs.
type LossCheck struct {
	Name  string      `json:"name"`
	Zone  string      `json:"zone,omitempty"`
	Nodes []NodeCheck `json:"nodes"`
	// Left counts the Ready nodes elsewhere, and Fatal means that they are too few.
	Left  int  `json:"left"`
	Fatal bool `json:"fatal"`
}

// NodeCheck is a node that loses its host.
type NodeCheck struct {
	Name  string `json:"name"`
	Host  string `json:"host"`
	Ready bool   `json:"ready"`
	// Returns is yes, no or unknown, and says whether another host would take it. Reason says why it is not yes.
	Returns string `json:"returns"`
	Reason  string `json:"reason,omitempty"`
	// BlockedBy names the disruption budgets that would refuse its eviction in a drain.
	BlockedBy []string `json:"blockedBy,omitempty"`

	// brief is Reason for a cell, and blocked means that a drain would hang at it.
	brief   string
	blocked bool
}

// DrainCheck is a drain that has been played.
type DrainCheck struct {
	Hosts []string    `json:"hosts"`
	Nodes []NodeCheck `json:"nodes"`
	// Fewest is how few nodes may be Ready meanwhile.
	Fewest int `json:"fewest"`
}

const yes, no, unknown = "yes", "no", "unknown"

func checkOf(subject Subject, s survival.Standing) Check {
	c := Check{Subject: subject, Verdict: Safe, Total: len(s.Members), Ready: s.Ready, Need: s.Need, Down: []string{}, Hosts: []LossCheck{}, Zones: []LossCheck{}, Notes: []string{}}
	for _, member := range s.Members {
		if !member.Ready() {
			c.Down = append(c.Down, member.Name)
		}
	}
	if len(c.Down) > 0 {
		c.Notes = append(c.Notes, "Down already, and not counted: "+List(c.Down)+".")
	}
	return c
}

// CheckOf describes what each single loss would cost.
func CheckOf(subject Subject, a survival.Assessment) Check {
	c := checkOf(subject, a.Standing)
	c.spare = map[string]int{}
	describe := func(loss survival.Loss, zone string) LossCheck {
		described := LossCheck{Name: loss.Name, Zone: zone, Nodes: []NodeCheck{}, Left: loss.Left, Fatal: a.IsFatal(loss)}
		for _, node := range loss.Nodes {
			described.Nodes = append(described.Nodes, nodeCheckOf(node))
		}
		return described
	}
	for _, zone := range a.Zones {
		if c.spare[zone.Name] = zone.Spare; a.SeveralZones && zone.Name != "" {
			c.Zones = append(c.Zones, describe(zone.Loss, ""))
		}
		for _, host := range zone.Hosts {
			c.Hosts = append(c.Hosts, describe(host, zone.Name))
		}
	}
	c.judgeLosses()
	return c
}

func (c *Check) judgeLosses() {
	var hosts, zones []string
	for _, host := range c.Hosts {
		if host.Fatal {
			hosts = append(hosts, host.Name)
		}
	}
	for _, zone := range c.Zones {
		if zone.Fatal {
			zones = append(zones, "zone "+zone.Name)
		}
	}
	switch fatal := append(hosts, zones...); {
	case c.Ready < c.Need:
		c.Verdict, c.Summary = AtRisk, fmt.Sprintf("%s, and it needs %d.", readyOf(c.Ready, c.Total), c.Need)
	case len(fatal) > 0:
		c.Verdict, c.Summary = AtRisk, fmt.Sprintf("Losing %s leaves fewer than the %s that it needs.", alternatives(fatal), Count(c.Need, "node"))
		c.Notes = append(c.Notes, c.remedy(len(hosts) > 0))
	default:
		c.Summary = "It outlives the loss of any one host" + when(len(c.Zones) > 0, " or zone") + "."
	}
}

func (c *Check) remedy(hostIsFatal bool) string {
	switch ours := c.Network != ""; {
	case c.Total <= c.Need:
		return "It has no node to spare. Add one, or give --need if fewer will do."
	case c.Ready <= c.Need:
		return "It has no node to spare until those are back."
	case hostIsFatal && ours:
		return "spreadHostsRequired gives each node a host of its own."
	case hostIsFatal:
		return "A required pod anti-affinity on " + corev1.LabelHostname + " gives each node a host of its own."
	case len(c.Zones) == 2:
		return "Of two zones, one has half of the nodes or more. It takes a third to outlive either."
	case ours:
		return "spreadZonesRequired spreads the nodes over the zones."
	}
	return "A topology spread constraint on " + corev1.LabelTopologyZone + " spreads the nodes over the zones."
}

func nodeCheckOf(node survival.Node) NodeCheck {
	n, cause := NodeCheck{Name: node.Name, Host: node.Host(), Ready: node.Ready(), Returns: yes}, node.Return.Cause
	if node.Return.Verdict == placement.Placed {
		return n
	}
	n.Returns, n.Reason, n.brief = cmp.Or(when(node.Return.Verdict == placement.Stranded, no), unknown), Cause(cause), briefly(cause)
	if node.Behind != "" {
		n.Reason, n.brief = "under OrderedReady it gets no pod until "+node.Behind+" is Ready", "waits for "+node.Behind
	}
	return n
}

var (
	briefDoubts = map[placement.DoubtKind]string{
		placement.AutoscalerMayAdd: "needs a new host", placement.MayPreempt: "may preempt a pod", placement.ToleratesCordon: "tolerates a cordon",
		placement.CompetesWithNodes: "too few hosts for all", placement.RoomMayBeTaken: "room may be taken", placement.ClaimGoing: "claim is deleted",
		placement.OtherSchedulerMayNotPlace: "another scheduler", placement.HostPathStays: "hostPath stays behind",
	}
	briefObstacles = map[placement.ObstacleKind]string{
		placement.VolumeElsewhere: "volume stays behind", placement.NoVolumeThere: "no volume elsewhere", placement.LacksVolume: "no volume elsewhere",
		placement.HostEach: "no free host", placement.Avoids: "anti-affinity", placement.Repelled: "anti-affinity", placement.PortTaken: "port is taken",
		placement.LacksResource: "no room", placement.LacksPodRoom: "no room", placement.Joins: "pod affinity",
		placement.Skew: "spread constraint", placement.LacksSpreadLabel: "spread constraint",
	}
)

// briefly is Cause in a few words.
func briefly(cause placement.Cause) string {
	switch {
	case cause.Doubt.Kind != placement.NoDoubt:
		return cmp.Or(briefDoubts[cause.Doubt.Kind], "not modelled")
	case cause.Odds != placement.Certain:
		return "up to the scheduler"
	case len(cause.Obstacles) == 0:
		return "no eligible host"
	case cause.Eligible == placement.NoneByVolumes:
		return briefObstacles[cause.Obstacles[0].Kind]
	}
	return briefObstacles[cause.Obstacles[len(cause.Obstacles)-1].Kind]
}

// DrainCheckOf describes a drain.
func DrainCheckOf(subject Subject, d survival.Drain) Check {
	c := checkOf(subject, d.Standing)
	c.Drain = &DrainCheck{Hosts: d.Hosts, Nodes: []NodeCheck{}, Fewest: d.Fewest}
	var blocked, stranded, unsure []string
	for _, eviction := range d.Evictions {
		n := nodeCheckOf(eviction.Node)
		switch budgets := few(eviction.Budgets); {
		case eviction.IsBlocked():
			blocked, n.blocked, n.BlockedBy, n.Returns = append(blocked, n.Name), true, eviction.Budgets, unknown
			n.Reason, n.brief = blockOf(eviction)
		case n.Returns == no:
			stranded = append(stranded, n.Name)
		case n.Returns == yes && eviction.MayBeRefused:
			n.Returns, n.Reason, n.brief = unknown, "disruption budget "+budgets+" refuses it unless the nodes before it come back", "budget "+budgets
			fallthrough
		case n.Returns == unknown:
			unsure = append(unsure, n.Name)
		}
		if c.Drain.Nodes = append(c.Drain.Nodes, n); n.Reason != "" && len(c.Notes) <= reasonsShown {
			c.Notes = append(c.Notes, n.Name+": "+sentence(n.Reason))
		}
	}
	c.judgeDrain(blocked, stranded, unsure)
	return c
}

func blockOf(e survival.Eviction) (why, brief string) {
	switch budgets := few(e.Budgets); {
	case e.HostIsUnreachable:
		return fmt.Sprintf("its host has stopped reporting, so its pod cannot end. Bring the host back, or make sure that it is off and run `kubectl delete node %s`", e.Host()), "host is down"
	case len(e.Budgets) > 1:
		return "Kubernetes evicts no pod that two disruption budgets cover: " + budgets, "two budgets"
	case e.BudgetFault != "":
		return "disruption budget " + budgets + " allows no eviction, since Kubernetes cannot count its pods: " + reason(e.BudgetFault), "budget " + budgets
	default:
		return "disruption budget " + budgets + " allows no more evictions", "budget " + budgets
	}
}

func (c *Check) judgeDrain(blocked, stranded, unsure []string) {
	tooFew := c.Drain.Fewest < c.Need && c.Drain.Fewest < c.Ready
	faults := strings.TrimSpace(when(len(blocked) > 0, "The drain would hang at "+few(blocked)+". ") +
		when(len(stranded) > 0, "It would leave "+few(stranded)+" with no host. ") +
		when(tooFew, fmt.Sprintf("Only %d of %s may be Ready meanwhile, and it needs %d.", c.Drain.Fewest, Count(c.Total, "node"), c.Need)))
	switch {
	case faults != "":
		c.Verdict, c.Summary = AtRisk, faults
	case len(unsure) > 0:
		c.Verdict, c.Summary = Unknown, "Whether "+few(unsure)+" would come back whole on another host is not known."
	case len(c.Drain.Nodes) == 0:
		c.Summary = "None of its nodes is on those hosts."
	default:
		c.Summary = fmt.Sprintf("Each node gets another host, and at least %d of %d stay Ready.", c.Drain.Fewest, c.Total)
	}
	if tooFew && c.Total > c.Need {
		c.Notes = append(c.Notes, "`kubectl drain` waits for a node to come back only as far as a disruption budget makes it.")
	}
}
