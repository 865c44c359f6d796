package command

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
)

// completionPatience keeps a cluster that does not answer from freezing the shell.
const completionPatience = 5 * time.Second

// lister names what may follow some arguments.
type lister func(ctx context.Context, c connection, args []string) ([]string, error)

func (k kubeFlags) complete(list lister) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionPatience)
		defer cancel()
		var names []string
		if c, err := k.connect(); err == nil {
			names, _ = list(ctx, c, args) // A shell has no place for an error.
		}
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) || slices.Contains(args, name) }), cobra.ShellCompDirectiveNoFileComp
	}
}

func (k kubeFlags) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := k.ToRawKubeConfigLoader().RawConfig() // A shell has no place for an error.
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
}

func namespaces(ctx context.Context, c connection, _ []string) ([]string, error) {
	return c.Namespaces(ctx)
}

func hostNames(ctx context.Context, c connection, _ []string) ([]string, error) {
	hosts, err := c.readHostsByName(ctx)
	return slices.Sorted(maps.Keys(hosts)), err
}

func (c connection) readHostsByName(ctx context.Context) (map[string]*corev1.Node, error) {
	view, err := c.HostsByName(ctx, nil)
	if err != nil {
		return nil, err
	}
	return view()
}

func oneNetwork(ctx context.Context, c connection, args []string) (names []string, err error) {
	if len(args) > 0 {
		return nil, nil
	}
	all, err := c.networks(ctx, "")
	for _, net := range all {
		names = append(names, net.name)
	}
	return names, err
}

func networkAndItsNodes(ctx context.Context, c connection, args []string) ([]string, error) {
	if len(args) == 0 {
		return oneNetwork(ctx, c, args)
	}
	pods, err := c.Pods(ctx, c.namespace, args[0])
	return slices.Sorted(maps.Keys(pods)), err
}
