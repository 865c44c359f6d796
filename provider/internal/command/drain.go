package command

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// drained is the JSON of `drain`. It is an interface, so fields are only ever added.
type drained struct {
	Hosts []string `json:"hosts"`
	// Cordoned are those of them that are by the end.
	Cordoned []string         `json:"cordoned"`
	Networks []report.Account `json:"networks"`
	// NodesLeft and OtherPods are still on those hosts, as NAMESPACE/NAME.
	NodesLeft []string `json:"nodesLeft"`
	OtherPods []string `json:"otherPods"`
}

func newDrain(kube kubeFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "drain HOST...",
		Short: "Cordon hosts, and move every network's nodes off them one at a time",
		Long: `Cordons the hosts, and moves the nodes of every network in every namespace off them as restart would, each node once.
It refuses before it cordons if a node has nowhere to go, or warns where its placementCheck is warn or off.
Other pods are left to kubectl drain. If it is cut short, run it again.`,
		Example: `  # Empty one host
  PLUGIN drain host-1 && kubectl drain host-1 --ignore-daemonsets

  # Could a whole pool be replaced?
  PLUGIN drain --selector pool=old --dry-run`,
		ValidArgsFunction: kube.complete(hostNames),
	}
	r, choice := newRun(command), hostChoice{}
	command.Flags().StringVarP(&choice.selector, "selector", "l", "", "drain the hosts with these `labels`")
	command.Flags().BoolP("all-namespaces", "A", true, "")
	cobra.CheckErr(command.Flags().MarkHidden("all-namespaces")) // A drain always does, and people type it out of habit.
	command.PreRunE = func(command *cobra.Command, args []string) error {
		if choice.names = args; len(args) > 0 == command.Flag("selector").Changed {
			return errors.New("drain takes the names of some hosts, or else --selector")
		}
		return refuseBlank(command, "selector")
	}
	const rights = "patch nodes, to list and watch nodes, pods, namespaces, persistentvolumes and storageclasses and list statefulsets in the whole cluster, and to " + rightsToStop
	command.RunE = kube.onCluster(rights, func(ctx context.Context, c connection, _ []string) error {
		return r.drain(ctx, c.everywhere(true), choice)
	})
	return command
}

func (r *run) drain(ctx context.Context, c connection, choice hostChoice) error {
	hosts, err := c.ReadHosts(ctx)
	if err != nil {
		return err
	}
	result := drained{Networks: []report.Account{}}
	if result.Hosts, err = choice.among(hosts.Hosts); err != nil {
		return err
	}
	if err := r.checkRightsToHosts(ctx, c, result.Hosts); err != nil {
		return err
	}
	all, err := c.networks(ctx, "")
	if err != nil {
		return err
	}
	concerned := result.look(hosts, all)
	// A run that was cut short may have moved a network's last node, and left it on its way up.
	for _, net := range all {
		if len(result.Cordoned) > 0 && !slices.Contains(concerned, net) && awaitsNodeFrom(ctx, net, result.Hosts) {
			concerned = append(concerned, net)
		}
	}
	ended, err := r.moveNodes(ctx, c, result.Hosts, concerned)
	if err != nil {
		return err
	}
	if result.Networks = ended.accounts; !r.dryRun {
		// After Ctrl-C too, the operator has to learn which hosts stay cordoned.
		if hosts, err = c.ReadHosts(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		result.look(hosts, all)
	}
	r.say(report.Drained(report.Drain{Hosts: result.Hosts, Cordoned: result.Cordoned, NodesLeft: result.NodesLeft, OtherPods: result.OtherPods, DryRun: r.dryRun, Fine: ended.fine}))
	fine := ended.fine && (r.dryRun || len(result.NodesLeft) == 0)
	if r.out.json {
		return r.out.conclude(asJSON(result, false), fine)
	}
	return r.out.conclude("", fine)
}

func awaitsNodeFrom(ctx context.Context, net found, hosts []string) bool {
	live, _ := net.api.ReadNetwork(ctx, net.namespace, net.name) // One that has no node there and cannot be read is no concern of the drain's.
	return slices.ContainsFunc(live.Journal.Stops, func(stop network.Stop) bool { return slices.Contains(hosts, stop.Drained) })
}

func (r *run) checkRightsToHosts(ctx context.Context, c connection, hosts []string) error {
	if r.dryRun {
		return nil
	}
	rights := []authorizationv1.ResourceAttributes{{Verb: "watch", Resource: "nodes"}, {Verb: "watch", Resource: "pods"}}
	for _, host := range hosts {
		rights = append(rights, authorizationv1.ResourceAttributes{Verb: "patch", Resource: "nodes", Name: host})
	}
	slices.Reverse(rights) // The right that only a drain needs is named first.
	return c.May(ctx, rights...)
}

func (r *run) moveNodes(ctx context.Context, c connection, hosts []string, networks []found) (outcome, error) {
	if len(networks) > 0 {
		return r.carryOut(ctx, network.Command{Hosts: hosts}, networks)
	}
	ended := outcome{accounts: []report.Account{}, fine: true}
	if r.dryRun {
		return ended, nil
	}
	return ended, update.Cordon(ctx, cluster.Retrier{API: c.Client, Clock: cluster.WallClock{}}, hosts)
}

// look sorts the pods on the hosts, and returns those of some networks that have a node there.
func (d *drained) look(hosts network.Hosts, networks []found) []found {
	d.Cordoned, d.NodesLeft, d.OtherPods = []string{}, []string{}, []string{}
	for _, host := range hosts.Hosts {
		if host.Spec.Unschedulable && slices.Contains(d.Hosts, host.Name) {
			d.Cordoned = append(d.Cordoned, host.Name)
		}
	}
	present := sets.New[found]()
	for _, pod := range hosts.Pods {
		if !slices.Contains(d.Hosts, pod.Spec.NodeName) || placement.StaysWithItsHost(pod) {
			continue
		}
		at := slices.IndexFunc(networks, func(net found) bool {
			return net.namespace == pod.Namespace && network.IsNode(pod) && labels.SelectorFromValidatedSet(net.keys.Selector(net.name)).Matches(labels.Set(pod.Labels))
		})
		if name := pod.Namespace + "/" + pod.Name; at >= 0 {
			d.NodesLeft, present = append(d.NodesLeft, name), present.Insert(networks[at])
		} else {
			d.OtherPods = append(d.OtherPods, name)
		}
	}
	for _, names := range [][]string{d.Cordoned, d.NodesLeft, d.OtherPods} {
		slices.Sort(names)
	}
	return slices.DeleteFunc(slices.Clone(networks), func(net found) bool { return !present.Has(net) })
}
