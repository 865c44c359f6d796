package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func newRestart(kube kubeFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "restart NETWORK [NODE...]",
		Short: "Restart some or all nodes of a network, one at a time",
		Long: `Restarts the named nodes, or all, as an update would: within maxUnavailable, only if each can come back, with the lifecycle
steps, and with the leader last. It gives no node a template that is held back or has failed. If it is cut short, run it again.`,
		Example: `  # One node that hangs
  PLUGIN restart db db-b-0

  # What would restarting them all do?
  PLUGIN restart db --dry-run

  # Roll out what kubectl apply has changed
  PLUGIN restart db --outdated`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("restart takes the name of a network: restart NETWORK [NODE...]")
			}
			return checkNetworkName(args[0])
		},
		ValidArgsFunction: kube.complete(networkAndItsNodes),
	}
	r := newRun(command)
	outdated := command.Flags().Bool("outdated", false, "restart only the nodes that are not on their StatefulSet's template")
	command.RunE = kube.onCluster(rightsToStop, func(ctx context.Context, c connection, args []string) error {
		asked := network.Command{Nodes: args[1:], Outdated: *outdated}
		net, err := c.findNodes(ctx, args[0], asked.Nodes)
		if err != nil {
			return err
		}
		ended, err := r.carryOut(ctx, asked, []found{net})
		if err != nil {
			return err
		}
		account := ended.accounts[0]
		down := slices.DeleteFunc(slices.Clone(account.DownNodes), func(node string) bool { return len(asked.Nodes) > 0 && !slices.Contains(asked.Nodes, node) })
		if ended.fine && len(account.Restarts)+len(account.Resizes) == 0 {
			r.say("No node is left to restart.")
		}
		if ended.fine && len(down) > 0 && !r.dryRun {
			r.say("Still down: " + report.List(down) + ". `status` says why.")
			ended.fine = false
		}
		if r.out.json {
			return r.out.conclude(asJSON(account, false), ended.fine)
		}
		return r.out.conclude("", ended.fine)
	})
	return command
}

// findNodes returns a network that has them all.
func (c connection) findNodes(ctx context.Context, name string, nodes []string) (found, error) {
	api, err := c.Find(ctx, c.namespace, name)
	if err != nil {
		return found{}, err
	}
	live, err := api.ReadNetwork(ctx, c.namespace, name)
	if err != nil {
		return found{}, err
	}
	p := plan.AsItStands(live, nil, time.Now())
	if len(p.Spec.Sets) == 0 && live.Recreating == "" {
		return found{}, c.noNetwork(name)
	}
	var known []string
	for _, n := range p.Nodes {
		known = append(known, n.Name)
	}
	for _, node := range nodes {
		if !slices.Contains(known, node) && live.Recreating == "" {
			return found{}, fmt.Errorf("network %s has no node %q. It has %s", name, node, cmp.Or(report.List(slices.Sorted(slices.Values(known))), "none"))
		}
	}
	return found{name: name, namespace: c.namespace, api: api}, nil
}
