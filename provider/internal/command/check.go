package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/survival"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkQuery is the flags of `check`.
type checkQuery struct {
	network, selector string
	need              int
	everywhere        bool
	drain             hostChoice
}

// hasSubject is false where the command line leaves it to `check` what to look at.
func (q checkQuery) hasSubject() bool { return q.network != "" || q.selector != "" }

func newCheck(kube kubeFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "check [NETWORK]",
		Short: "Show what losing a host or a zone would cost, or what would block a drain",
		Long: `Shows which nodes the loss of each host and each zone would take, whether enough are left, and which could come back elsewhere.
It changes nothing, and works on anyone's StatefulSets. With neither NETWORK nor --selector, it checks each network, and
each other StatefulSet of two pods or more. It exits with 3 if a loss is fatal, or if a drain is not known to be safe.`,
		Example: `  # Look for weak spots in the whole cluster
  PLUGIN check -A

  # Take a chart's StatefulSets as one network
  PLUGIN check --selector app.kubernetes.io/instance=etcd

  # Would kubectl drain get through?
  PLUGIN check db --drain host-1,host-2`,
		Args: atMostOneNetwork, ValidArgsFunction: kube.complete(oneNetwork),
	}
	q, out, flags := checkQuery{}, newOutput(command), command.Flags()
	flags.StringVarP(&q.selector, "selector", "l", "", "take the StatefulSets with these `labels`, on them or on their pods, as one network")
	flags.IntVar(&q.need, "need", 0, "how many nodes have to stay up (default: a majority)")
	flags.BoolVarP(&q.everywhere, "all-namespaces", "A", false, "look in every namespace")
	flags.StringSliceVar(&q.drain.names, "drain", nil, "play a drain of these `hosts`, in this order")
	flags.StringVar(&q.drain.selector, "drain-selector", "", "play a drain of the hosts with these `labels`")
	completeFlag(command, "drain", kube.complete(hostNames))
	command.PreRunE = func(command *cobra.Command, args []string) error {
		switch q.network = strings.Join(args, ""); {
		case q.network != "" && q.selector != "":
			return errors.New("check takes a network or --selector, and not both")
		case len(q.drain.names) > 0 && q.drain.selector != "":
			return errors.New("check takes --drain or --drain-selector, and not both")
		case q.need < 1 && flags.Changed("need"):
			return errors.New("--need must be at least 1: leave it out for a majority")
		}
		return refuseBlank(command, "selector", "drain", "drain-selector")
	}
	const rights = "list nodes, pods, namespaces, persistentvolumes and storageclasses in the whole cluster, " +
		"and statefulsets and persistentvolumeclaims in the namespace, with poddisruptionbudgets for --drain"
	command.RunE = kube.onCluster(rights, func(ctx context.Context, c connection, _ []string) error {
		// A host has the pods of every namespace.
		c = c.everywhere(q.everywhere || q.drain.isMade() && !q.hasSubject() && *kube.Namespace == "")
		checks, err := q.run(ctx, c)
		if err != nil {
			return err
		}
		safe := !slices.ContainsFunc(checks, func(check report.Check) bool { return check.Verdict != report.Safe })
		switch {
		case out.json && (q.everywhere || !q.hasSubject()):
			return out.conclude(asJSON(list[report.Check]{checks}, false), safe)
		case out.json:
			return out.conclude(asJSON(checks[0], false), safe)
		case len(checks) == 0:
			return out.conclude("No StatefulSet "+c.where()+" has a pod on those hosts.\n", true)
		}
		return out.conclude(report.DrawChecks(checks, out.style()), safe)
	})
	return command
}

// subject is some StatefulSets that are checked together.
type subject struct {
	report.Subject
	sets map[string]*appsv1.StatefulSet
}

func (q checkQuery) run(ctx context.Context, c connection) ([]report.Check, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	readHosts := sync.OnceValues(func() (network.Hosts, error) { return c.ReadHosts(ctx) })
	go func() { _, _ = readHosts() }() // The call below returns the error.
	subjects, err := q.findSubjects(ctx, c)
	if err != nil {
		return nil, err
	}
	read := map[string]namespaceReading{}
	for _, s := range subjects {
		if _, done := read[s.Namespace]; !done {
			if read[s.Namespace], err = q.readNamespace(ctx, c, s.Namespace); err != nil {
				return nil, err
			}
		}
	}
	hosts, err := readHosts()
	var drained []string
	if err == nil && q.drain.isMade() {
		drained, err = q.drain.among(hosts.Hosts)
	}
	if err != nil {
		return nil, err
	}
	checks := []report.Check{}
	for _, s := range subjects {
		group := survival.Group{Live: s.in(read[s.Namespace]), Need: q.need}
		if drained == nil {
			checks = append(checks, report.CheckOf(s.Subject, survival.Assess(group, hosts)))
		} else if drain := survival.PlayDrain(group, hosts, drained, read[s.Namespace].budgets); len(drain.Evictions) > 0 || q.hasSubject() {
			checks = append(checks, report.DrainCheckOf(s.Subject, drain))
		}
	}
	return checks, nil
}

// findSubjects returns them in the order of their namespaces. Only a drain may find none.
func (q checkQuery) findSubjects(ctx context.Context, c connection) (subjects []subject, _ error) {
	selector, err := parseSelector(q.selector)
	if err != nil {
		return nil, err
	}
	all, err := c.SetsIn(ctx, c.namespace, "")
	if err != nil {
		return nil, err
	}
	at := map[report.Subject]int{}
	for _, set := range all {
		if of := q.subjectOf(set, selector); of != (report.Subject{}) {
			of.Namespace = set.Namespace
			if _, seen := at[of]; !seen {
				at[of], subjects = len(subjects), append(subjects, subject{Subject: of, sets: map[string]*appsv1.StatefulSet{}})
			}
			subjects[at[of]].sets[set.Name] = set
		}
	}
	switch {
	case len(subjects) > 0 || !q.hasSubject() && q.drain.isMade():
		return subjects, nil
	case q.network != "":
		return nil, c.noNetwork(q.network)
	case q.selector != "":
		return nil, fmt.Errorf("no StatefulSet %s matches %q. `kubectl get statefulsets --all-namespaces --show-labels` lists them", c.where(), q.selector)
	}
	return nil, fmt.Errorf("there is no network, and no StatefulSet of two pods or more, %s. `check -A` looks in every namespace", c.where())
}

// subjectOf is empty for a StatefulSet that is not to be checked. One pod alone outlives no loss, which needs no telling.
func (q checkQuery) subjectOf(set *appsv1.StatefulSet, selector labels.Selector) report.Subject {
	switch name := networkOf(set); {
	case q.selector != "":
		if selector.Matches(labels.Merge(set.Spec.Template.Labels, set.Labels)) {
			return report.Subject{Selector: q.selector}
		}
	case name != "" && (q.network == "" || q.network == name):
		return report.Subject{Network: name}
	case q.network == "" && (*set.Spec.Replicas > 1 || q.drain.isMade()):
		return report.Subject{StatefulSet: set.Name}
	}
	return report.Subject{}
}

type namespaceReading struct {
	live    network.Snapshot
	budgets map[string]*policyv1.PodDisruptionBudget
	// revisions are read once some StatefulSet needs them.
	revisions func() network.Revisions
}

func (q checkQuery) readNamespace(ctx context.Context, c connection, namespace string) (read namespaceReading, err error) {
	read.revisions = sync.OnceValue(func() network.Revisions {
		revisions, _ := c.RevisionsIn(ctx, namespace) // Without them, what depends on an earlier template is unknown.
		return revisions
	})
	if read.live, err = c.ReadNamespace(ctx, namespace); err == nil && q.drain.isMade() {
		read.budgets, err = c.Budgets(ctx, namespace)
	}
	return read, err
}

// in returns what a namespace has of the subject.
func (s subject) in(read namespaceReading) network.Snapshot {
	live := read.live
	live.Sets, live.Pods = s.sets, maps.Clone(live.Pods)
	maps.DeleteFunc(live.Pods, func(name string, _ *corev1.Pod) bool { return s.sets[network.SetOf(name)] == nil })
	if live.NeedsRevisions() {
		live.Revisions = read.revisions()
	}
	return live
}
