package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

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

// Status prints the state of the network that args name. Its error is one line.
func Status(args []string, stdout io.Writer) (settled bool, err error) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler)) // client-go would log what it also returns.
	query, err := parseStatus(args)
	if err != nil {
		return false, explain(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if query.cluster, err = query.client.FindHeadless(ctx, query.namespace, query.network); err != nil {
		return false, explain(err)
	}
	settled, err = query.run(ctx, stdout)
	return settled, explain(err)
}

type statusQuery struct {
	network, namespace string
	json, watch        bool
	// cluster is client, once that knows where the journal is.
	client  *cluster.Client
	cluster cluster.API
	clock   cluster.Clock
	// hosts are read only where rebalance may move a node, or zones decide the order.
	hosts cluster.View[network.Hosts]
}

func (q *statusQuery) run(ctx context.Context, stdout io.Writer) (settled bool, err error) {
	changed := cluster.NewAlarm()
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
		if live.NeedsRevisions() {
			live.Revisions, _ = q.cluster.Revisions(ctx, q.namespace, q.network) // Without them, an equal template only looks out of date.
		}
		clients, unread := q.readClients(ctx, live)
		p := plan.AsItStands(live, err, q.clock.Now(), clients...)
		if len(p.Spec.Sets) == 0 && live.Recreating == "" {
			return false, fmt.Errorf("there is no network %q in namespace %s. `kubectl get statefulsets --all-namespaces --selector role=node --label-columns network` lists the networks",
				q.network, q.namespace)
		}
		status := q.describe(ctx, p, unread)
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

// readClients takes each Service of the network for one of clients, but for the headless one that the StatefulSets name.
func (q *statusQuery) readClients(ctx context.Context, live network.Snapshot) (_ []network.Client, notes []string) {
	services, err := q.cluster.NetworkServices(ctx, q.namespace, q.network)
	if err != nil {
		return nil, []string{report.Unchecked(finding.CheckServices, err)}
	}
	for _, set := range live.Sets {
		delete(services, set.Spec.ServiceName)
	}
	sorted := slices.SortedFunc(maps.Values(services), func(a, b *corev1.Service) int { return strings.Compare(a.Name, b.Name) })
	return live.ClientsOf(sorted, services, nil), nil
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
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if !q.watch {
		encoder.SetIndent("", "  ")
	}
	_ = encoder.Encode(status) // It has only strings and booleans.
	return text.String()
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

// explain makes one line of an error, with the way out.
func explain(err error) error {
	var advice string
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err):
		advice = ". status needs the right to list statefulsets, pods, persistentvolumeclaims and services in the namespace, and to watch them for --watch"
	case apierrors.IsUnauthorized(err):
		advice = ". The cluster does not accept these credentials: log in again, or check --context"
	case errors.As(err, new(*url.Error)):
		advice = ". The cluster cannot be reached: check --context and --kubeconfig"
	}
	return errors.New(strings.Join(strings.Fields(err.Error()), " ") + advice)
}
