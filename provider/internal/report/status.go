package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// cellWidth bounds a cell of the table. The first few reasons that it cuts are given whole below it.
const cellWidth, reasonsShown = 70, 3

// Status is what the `status` command prints. Its JSON is an interface, so fields are only ever added.
type Status struct {
	Network   string `json:"network"`
	Namespace string `json:"namespace"`
	// Settled means that every node is Ready and up to date, that an update would restart none, and that no claim or budget needs mending.
	Settled  bool            `json:"settled"`
	Summary  string          `json:"summary"`
	Nodes    []NodeStatus    `json:"nodes"`
	Services []ServiceStatus `json:"services"`
	// Holder is the run that is acting on the network, or that has died at it.
	Holder *HolderStatus `json:"holder,omitempty"`
	// Restarts names the nodes that an update with no edit would restart, in order.
	Restarts []string `json:"restarts"`
	// Removals is Restarts for the nodes that it would remove, which it does first.
	Removals []string `json:"removals"`
	// Next says in sentences what that update would do.
	Next []string `json:"next"`
}

// NodeStatus is one row of a Status.
type NodeStatus struct {
	Name     string `json:"name"`
	Instance string `json:"instance"`
	Host     string `json:"host,omitempty"`
	Zone     string `json:"zone,omitempty"`
	// HostCordoned and HostDoomed say that its host takes no new pod, and that an autoscaler is about to remove it.
	HostCordoned bool `json:"hostCordoned,omitempty"`
	HostDoomed   bool `json:"hostDoomed,omitempty"`
	Ready        bool `json:"ready"`
	UpToDate     bool `json:"upToDate"`
	// Reason says why a node is down.
	Reason string `json:"reason,omitempty"`
	// StoppedByUpdate means that an update took the node down, and it has not been up since.
	StoppedByUpdate bool `json:"stoppedByUpdate,omitempty"`
	// OnTrial means that the node has yet to pass its trial.
	OnTrial bool `json:"onTrial,omitempty"`
	// Leaving means that the program no longer has the node.
	Leaving bool `json:"leaving,omitempty"`
}

// ServiceStatus is a client Service, and how many Ready nodes it leads to.
type ServiceStatus struct {
	Name  string `json:"name"`
	Ready int    `json:"ready"`
	// Nodes names those.
	Nodes []string `json:"nodes"`

	isForOneNode bool
}

// HolderStatus is a network.Holder.
type HolderStatus struct {
	Who   string    `json:"who"`
	Since time.Time `json:"since"`
	// Active means that it has renewed its mark within the last minute, as far as the two clocks agree.
	Active bool `json:"active"`
}

func holderOf(p *plan.Plan) (_ *HolderStatus, said []string) {
	holder := p.Live.Holder
	switch {
	case holder.ID == "":
		return nil, nil
	case p.Now.Sub(holder.Renewed) < time.Minute:
		return &HolderStatus{Who: holder.Who, Since: holder.Since, Active: true}, []string{"Acting on it now: " + reason(describeHolder(holder)) + "."}
	}
	return &HolderStatus{Who: holder.Who, Since: holder.Since}, []string{"A run has left its mark, and seems to have died: " + reason(describeHolder(holder)) + "."}
}

// OnHosts adds what the hosts say of the nodes. It takes them by name.
func (s Status) OnHosts(hosts map[string]*corev1.Node) Status {
	s.Nodes = slices.Clone(s.Nodes)
	var closed []string
	for i, n := range s.Nodes {
		if host := hosts[n.Host]; host != nil {
			n.Zone, n.HostCordoned, n.HostDoomed = host.Labels[corev1.LabelTopologyZone], host.Spec.Unschedulable, placement.IsDoomed(host)
			if s.Nodes[i] = n; (n.HostCordoned || n.HostDoomed) && !slices.Contains(closed, n.Host) {
				closed = append(closed, n.Host)
			}
		}
	}
	if len(closed) > 0 {
		s.Next = append(slices.Clip(s.Next), "To move the nodes off these hosts in turn, before something else evicts them, run `kubectl nodenetwork drain "+strings.Join(closed, " ")+"`.")
	}
	return s
}

// StatusOf describes a plan for an update with no edit. budget is what is wrong with the disruption budget, and the notes say what could not be checked.
func StatusOf(p *plan.Plan, moves []placement.Move, budget finding.List, notes ...string) Status {
	status := Status{Network: p.Spec.Network, Namespace: p.Spec.Namespace, Nodes: []NodeStatus{}, Restarts: names(p.Queue), Removals: names(p.Departures)}
	upToDate := 0
	for _, n := range slices.SortedFunc(slices.Values(p.Nodes), byName) {
		row := NodeStatus{
			Name: n.Name, Instance: naming.InstanceOf(n.Set.Labels), Host: n.Host(),
			Ready: !isDown(n), UpToDate: n.Pod != nil && !n.NeedsNewPod(), StoppedByUpdate: n.Taken(), OnTrial: n.OnTrial, Leaving: n.Leaving(),
		}
		if isDown(n) {
			row.Reason = reason(state(p, n))
		}
		if row.UpToDate {
			upToDate++
		}
		status.Nodes = append(status.Nodes, row)
	}
	for _, move := range moves {
		if !slices.Contains(status.Restarts, move.Node) {
			status.Restarts = append(status.Restarts, move.Node)
		}
	}

	var empty []string
	status.Services = []ServiceStatus{}
	for _, fate := range p.Fates(nil) {
		behind := slices.Sorted(slices.Values(names(p.ReadyBehind(fate.Client))))
		status.Services = append(status.Services, ServiceStatus{Name: fate.Name, Ready: fate.Ready, Nodes: append([]string{}, behind...), isForOneNode: fate.Now.Node() != ""})
		if fate.Ready == 0 && !fate.SelectsNone {
			empty = append(empty, fate.Name)
		}
	}
	found := slices.Concat(budget, checks.Unexpanded(p))
	status.Settled = p.Settled() && len(moves) == 0 && !slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Severity == finding.Warning })
	if len(empty) > 0 {
		found = append(found, finding.Finding{Kind: finding.ServicesAreEmpty, Names: empty})
	}
	verdict := "is settled"
	if !status.Settled {
		verdict = "is NOT settled"
	}
	status.Summary = fmt.Sprintf("%s %s. %s, and %d of %d up to date.", p.Spec.Network, verdict, readiness(p), upToDate, len(p.Nodes))
	var acting []string
	status.Holder, acting = holderOf(p)
	status.Next = slices.Concat(acting, nextUpdate(p, moves), each(slices.Concat(checks.Clients(p, nil), checks.EditedPods(p), found), Words), notes)
	return status
}

func byName(a, b *plan.Node) int {
	return cmp.Or(strings.Compare(a.Set.Name, b.Set.Name), a.Ordinal-b.Ordinal)
}

// reason makes a cell of what reads after a node's name. A terminal must not obey what a container has said.
func reason(state string) string {
	for _, verb := range []string{"is not Ready: ", "is ", "has "} {
		state = strings.TrimPrefix(state, verb)
	}
	return oneLine(strings.Map(func(char rune) rune {
		if unicode.IsControl(char) {
			return ' '
		}
		return char
	}, ansi.Strip(state)))
}

func nextUpdate(p *plan.Plan, moves []placement.Move) (sentences []string) {
	say := func(text string) {
		if text != "" {
			sentences = append(sentences, text)
		}
	}
	if p.Doubt() != nil {
		say("This may be out of date: " + sentence(doubt(p.Doubt())))
	}
	for _, fault := range ClaimsGoing(p) {
		say(fault)
	}
	holder, _ := holderOf(p)
	isActedOn := holder != nil && holder.Active
	if len(p.Live.Pulls) > 0 && !isActedOn {
		say(fmt.Sprintf("A run that was killed has left pods that pull an image or ask for a host. The next run deletes them, as does `kubectl delete pod --namespace %s %s`.",
			p.Spec.Namespace, strings.Join(slices.Sorted(maps.Keys(p.Live.Pulls)), " ")))
	}
	awaited := p.Where(func(n *plan.Node) bool { return n.Awaited && n.Counts() && !slices.Contains(p.Queue, n) })
	if len(awaited) > 0 && isActedOn {
		say("The run that is under way waits for " + list(awaited) + ".")
	} else if len(awaited) > 0 {
		say("No update is running. The last one has failed or was killed, and left these unfinished: " + list(awaited) + ".")
	}
	if p.Reverting() {
		say("An update has failed and is being reverted, or was stopped in the middle of that. The next one finishes the revert, unless it brings another edit.")
	}
	if failed := checks.NotBack(awaited); len(failed) > 0 {
		say(notBackAdvice(failed))
	}
	if down := p.Where(func(n *plan.Node) bool { return isDown(n) && n.Pod != nil }); len(down) > 0 {
		say(fmt.Sprintf("`kubectl describe pod --namespace %s %s` may say more.", p.Spec.Namespace, down[0].Name))
	}
	if len(p.Departures) > 0 {
		say("In an update with no edit, " + told(checks.Departures(p)))
	}
	switch {
	case len(p.Queue) > 0:
		say(cmp.Or(when(p.Live.IsRendered(), "With `restart --outdated`, "), "In an update with no edit, ") + told(checks.Restarts(p, false)))
		if slices.ContainsFunc(p.Queue, (*plan.Node).MayResize) {
			say("A node whose CPU or memory alone has changed may be resized in place instead.")
		}
		sentences = slices.AppendSeq(sentences, strings.FieldsFuncSeq(told(checks.Replacements(p, func(string) bool { return false })), func(char rune) bool { return char == '\n' }))
	case !p.Spec.Guarded():
		say(`The StatefulSet controller restarts these nodes, since rollout.strategy is "kubernetes".`)
	case len(moves) == 0:
		say("An update with no edit restarts nothing.")
	}
	say(told(checks.Trials(p)))
	if len(awaited) == 0 {
		say(told(checks.HeldUp(p)))
	}
	say(told(checks.Moves(moves)))
	sentences = append(sentences, each(checks.Steps(p, p.StepsToRun(nil)), Words)...)
	say(told(checks.Withheld(p)))
	say(fallback(p))
	say(HalfRolled(p))
	if !p.Live.Journal.HasPolicy() && !p.Live.IsRendered() {
		say("The network has no journal yet, so this assumes the defaults of rollout.order, maxUnavailable and rebalance.")
	}
	return sentences
}

// String is the table, and then the verdict, which is still on the screen after a long table.
func (s Status) String() string {
	rows := [][]string{{"NODE", "HOST", "ZONE", "STATE", "UP TO DATE", "WHY"}}
	var cut []string
	for _, n := range s.Nodes {
		state, upToDate, why := "Ready", "yes", ansi.Truncate(n.Reason, cellWidth, "...")
		if !n.Ready {
			state = "DOWN"
		} else if n.OnTrial {
			state = "on trial"
		}
		if n.Leaving {
			upToDate = "leaving"
		} else if !n.UpToDate {
			upToDate = "no"
		}
		if why != n.Reason && len(cut) < reasonsShown {
			cut = append(cut, n.Name+": "+n.Reason)
		}
		host := cmp.Or(n.Host, "-") + cmp.Or(when(n.HostDoomed, " (doomed)"), when(n.HostCordoned, " (cordoned)"))
		rows = append(rows, []string{n.Name, host, n.Zone, state, upToDate, why})
	}
	return paragraphs(table(3, rows...), lines(cut...), s.servicesTable(), lines(s.Summary, lines(slices.Clone(s.Next)...)))
}

// servicesTable leaves out a Service of one node while that is Ready, which the node's own row tells.
func (s Status) servicesTable() string {
	rows := [][]string{{"SERVICE", "READY NODES"}}
	for _, service := range s.Services {
		if !service.isForOneNode || service.Ready == 0 {
			rows = append(rows, []string{service.Name, cmp.Or(List(service.Nodes), "none")})
		}
	}
	return when(len(rows) > 1, table(3, rows...))
}

// Statuses gives each of several networks a line.
func Statuses(all []Status) string {
	rows := [][]string{{"NAMESPACE", "NETWORK", "READY", "UP TO DATE", "SETTLED", "ACTING"}}
	for _, s := range all {
		ready, upToDate, acting := 0, 0, ""
		for _, n := range s.Nodes {
			if n.Ready {
				ready++
			}
			if n.UpToDate {
				upToDate++
			}
		}
		if s.Holder != nil && s.Holder.Active {
			acting = reason(s.Holder.Who)
		}
		of := "/" + strconv.Itoa(len(s.Nodes))
		rows = append(rows, []string{s.Namespace, s.Network, strconv.Itoa(ready) + of, strconv.Itoa(upToDate) + of, cmp.Or(when(s.Settled, yes), "NO"), acting})
	}
	return table(3, rows...) + "\n"
}

// ClaimsGoing warns of each node that has its disk only for as long as it has its pod.
func ClaimsGoing(p *plan.Plan) (warnings []string) {
	for _, n := range p.Nodes {
		if fault := n.ClaimFault(p.Live.Claims); fault != nil && fault.InUse {
			warnings = append(warnings, fmt.Sprintf("No update restarts %s: %s. `pulumi preview` prints the commands that save it.", n.Name, fault))
		}
	}
	return warnings
}
