package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/evidence"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

const (
	// maxEventNodes bounds the nodes whose events are read, a request or two each.
	maxEventNodes = 10
	// A watch looks again at least this often, for events. It lets changes gather for a moment first.
	lookEvery, gather = 10 * time.Second, 200 * time.Millisecond
	// renewal is how long a broken watch may take to mend before that is shown.
	renewal = 5 * time.Second
)

func newStatus(kube kubeFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "status [NETWORK]",
		Short: "Show each node of a network, and why any is down",
		Long: `Shows each node of a network with its host and zone, why any is down, who is acting on it, and what the next update would do.
With no NETWORK it prints a line for each. It changes nothing, and exits with 3 if a network is not settled.`,
		Example: `  # Every network of the cluster
  PLUGIN status -A

  # Follow one through an update
  PLUGIN status db --namespace shop --watch`,
		Args: atMostOneNetwork, ValidArgsFunction: kube.complete(oneNetwork),
	}
	out := newOutput(command)
	watch := command.Flags().BoolP("watch", "w", false, "print again at each change, until Ctrl-C")
	everywhere := command.Flags().BoolP("all-namespaces", "A", false, "look in every namespace")
	const rights = "list statefulsets, pods, persistentvolumeclaims and services in the namespace, and to watch them for --watch"
	command.RunE = kube.onCluster(rights, func(ctx context.Context, c connection, args []string) error {
		if len(args) == 0 || *everywhere {
			if *watch {
				return errors.New("--watch follows one network: give its name, and its namespace in place of -A")
			}
			return listStatuses(ctx, c.everywhere(*everywhere), strings.Join(args, ""), out)
		}
		api, err := c.Find(ctx, c.namespace, args[0])
		if err != nil {
			return err
		}
		query := statusQuery{network: args[0], namespace: c.namespace, json: out.json, watch: *watch, cluster: api, clock: cluster.WallClock{}, changed: cluster.NewAlarm()}
		query.hostsByName = lookAtHosts(ctx, c, *watch, query.changed)
		settled, err := query.run(ctx, command.OutOrStdout())
		return cmp.Or(err, out.conclude("", settled))
	})
	return command
}

// lookAtHosts starts to read the hosts beside the network. The view waits for that.
func lookAtHosts(ctx context.Context, c connection, follow bool, changed cluster.Alarm) cluster.View[map[string]*corev1.Node] {
	begin := sync.OnceValues(func() (cluster.View[map[string]*corev1.Node], error) {
		if follow {
			return c.HostsByName(ctx, changed.Ring)
		}
		return c.HostsByName(ctx, nil)
	})
	go func() { _, _ = begin() }() // The view returns the error.
	return func() (map[string]*corev1.Node, error) {
		view, err := begin()
		if view == nil {
			return nil, err
		}
		hosts, _ := view() // An outage of the cluster shows in the network's own watch.
		return hosts, err
	}
}

func listStatuses(ctx context.Context, c connection, name string, out *output) error {
	networks, err := c.networks(ctx, name)
	if err != nil {
		return err
	} else if len(networks) == 0 {
		return c.noNetwork(name)
	}
	hosts, statuses, errs := lookAtHosts(ctx, c, false, nil), make([]report.Status, len(networks)), make([]error, len(networks))
	cluster.WallClock{}.Together(len(networks), func(i int) {
		q := statusQuery{network: networks[i].name, namespace: networks[i].namespace, cluster: networks[i].api, clock: cluster.WallClock{}, hostsByName: hosts}
		var live network.Snapshot
		if live, errs[i] = q.cluster.ReadNetwork(ctx, q.namespace, q.network); errs[i] == nil {
			statuses[i], _ = q.look(ctx, live, nil)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	settled := !slices.ContainsFunc(statuses, func(status report.Status) bool { return !status.Settled })
	switch {
	case out.json:
		return out.conclude(asJSON(list[report.Status]{statuses}, false), settled)
	case name != "" && len(statuses) == 1:
		return out.conclude(statuses[0].String(), settled)
	}
	return out.conclude(report.Statuses(statuses), settled)
}

type statusQuery struct {
	network, namespace string
	json, watch        bool
	cluster            cluster.API
	clock              cluster.Clock
	changed            cluster.Alarm
	// hostsByName has only the hosts. hosts, with all their pods, are read only where rebalance may move a node, or zones decide the order.
	hostsByName cluster.View[map[string]*corev1.Node]
	hosts       cluster.View[network.Hosts]
}

func (q *statusQuery) run(ctx context.Context, stdout io.Writer) (settled bool, err error) {
	changed := q.changed
	view := func() (network.Snapshot, error) { return q.cluster.ReadNetwork(ctx, q.namespace, q.network) }
	if q.watch {
		if view, err = q.cluster.FollowNetwork(ctx, q.namespace, q.network, changed.Ring); err != nil {
			return false, err
		}
	}
	for shown := ""; ; {
		live, err := view()
		if err != nil && !q.watch {
			return false, err
		}
		// A watch ends every few minutes and is started again, which is no news.
		for patience := q.clock.Now().Add(renewal); err != nil && ctx.Err() == nil && q.clock.Now().Before(patience); live, err = view() {
			q.clock.Sleep(ctx, patience, changed)
		}
		if !slices.ContainsFunc(slices.Collect(maps.Values(live.Sets)), network.Manages) && live.Recreating == "" {
			return false, connection{namespace: q.namespace}.noNetwork(q.network)
		}
		status, p := q.look(ctx, live, err)
		if ctx.Err() != nil && shown != "" {
			return settled, nil
		}
		if text := q.format(status); text != shown {
			if _, err := io.WriteString(stdout, q.heading(shown)+text); err != nil {
				return false, err
			}
			shown, settled = text, status.Settled
		}
		if !q.watch {
			return settled, nil
		}
		q.clock.Sleep(ctx, p.WakeBy(p.Now.Add(lookEvery)), changed)
		q.clock.Sleep(ctx, q.clock.Now().Add(gather), nil)
	}
}

// look takes a reading, and why that may be out of date.
func (q *statusQuery) look(ctx context.Context, live network.Snapshot, outdated error) (report.Status, *plan.Plan) {
	if live.NeedsRevisions() {
		live.Revisions, _ = q.cluster.Revisions(ctx, q.namespace, q.network) // Without them, an equal template only looks out of date.
	}
	var notes []string
	services, err := q.cluster.NetworkServices(ctx, q.namespace, q.network)
	if err != nil {
		notes = append(notes, report.Unchecked(finding.CheckServices, err))
	}
	hosts, err := q.hostsByName()
	if err != nil {
		notes = append(notes, fmt.Sprintf("The hosts' zones and cordons could not be read: %v.", err))
	}
	p := plan.AsItStands(live, outdated, q.clock.Now(), live.ClientsAmong(services)...)
	return q.describe(ctx, p, notes).OnHosts(hosts), p
}

func (q *statusQuery) describe(ctx context.Context, p *plan.Plan, notes []string) report.Status {
	var budget finding.List
	if p.Spec.DisruptionBudget {
		if budgets, err := q.cluster.Budgets(ctx, q.namespace); err == nil {
			budget = checks.BudgetEdited(p, budgets[q.network])
		} else {
			notes = append(notes, fmt.Sprintf("The disruption budget could not be read: %v.", err))
		}
	}
	if p.Spec.ByZone && len(p.Queue) > 0 {
		if hosts, err := q.readHosts(ctx); err == nil {
			p = p.On(hosts)
		} else {
			notes = append(notes, fmt.Sprintf("The order goes by zone, and the zones could not be read: %v.", err))
		}
	}
	down := p.Where(func(n *plan.Node) bool { return n.Health == plan.Down })
	for _, n := range down[:min(len(down), maxEventNodes)] {
		summary, err := evidence.Witness{Cluster: q.cluster}.EventSummary(ctx, n, time.Time{})
		if err != nil {
			notes = append(notes, fmt.Sprintf("Events may say more, and could not be read: %v.", err))
			break
		}
		p.Learn(plan.Listen{Node: n, Summary: summary}, nil, p.Now)
	}
	if !p.MayMove() {
		return report.StatusOf(p, nil, budget, notes...)
	}
	hosts, err := q.readHosts(ctx)
	if err != nil {
		return report.StatusOf(p, nil, budget, append(notes, fmt.Sprintf("Nodes share a host, and whether rebalance would move one is not known: %v.", err))...)
	}
	return report.StatusOf(p, p.Moves(hosts), budget, notes...)
}

func (q *statusQuery) readHosts(ctx context.Context) (network.Hosts, error) {
	if !q.watch {
		return q.cluster.ReadHosts(ctx)
	}
	if q.hosts == nil {
		view, err := q.cluster.FollowHosts(ctx)
		if err != nil {
			return network.Hosts{}, err
		}
		q.hosts = view
	}
	return q.hosts()
}

func (q *statusQuery) format(status report.Status) string {
	if !q.json {
		return status.String()
	}
	return asJSON(status, q.watch)
}

// heading sets the tables of a watch apart.
func (q *statusQuery) heading(shown string) string {
	if q.json || !q.watch {
		return ""
	}
	heading := "--- " + q.clock.Now().Format(time.TimeOnly) + "\n"
	if shown != "" {
		return "\n" + heading
	}
	return heading
}
