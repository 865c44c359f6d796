package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// found is a network in a cluster.
type found struct {
	name, namespace string
	keys            naming.Keys
	// api knows where its journal is.
	api *cluster.Client
}

// networkOf names the network that a StatefulSet is part of, or none.
func networkOf(set *appsv1.StatefulSet) string {
	if !network.Manages(set) {
		return ""
	}
	return naming.NetworkOf(set.Labels)
}

// everywhere widens a connection to all namespaces, for -A.
func (c connection) everywhere(all bool) connection {
	if all {
		c.namespace = metav1.NamespaceAll
	}
	return c
}

func (c connection) where() string {
	if c.namespace == metav1.NamespaceAll {
		return "in any namespace"
	}
	return "in namespace " + c.namespace
}

// networks returns those of a name, or with none all, by namespace and name.
func (c connection) networks(ctx context.Context, name string) (all []found, err error) {
	for _, keys := range naming.AllKeys {
		selector := keys.Role() + "=" + naming.NodeRole
		if name != "" {
			selector = labels.FormatLabels(keys.Selector(name))
		}
		sets, err := c.SetsIn(ctx, c.namespace, selector)
		if err != nil {
			return nil, err
		}
		for _, set := range sets {
			if name := networkOf(set); name != "" && naming.KeysOf(set.Labels) == keys {
				all = append(all, found{name: name, namespace: set.Namespace, keys: keys, api: c.For(keys, set.Spec.ServiceName)})
			}
		}
	}
	order := func(a, b found) int {
		return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.name, b.name))
	}
	slices.SortStableFunc(all, order)
	return slices.CompactFunc(all, func(a, b found) bool { return order(a, b) == 0 }), nil
}

func (c connection) noNetwork(name string) error {
	if name == "" {
		return fmt.Errorf("there is no network %s. `status -A` looks in every namespace, and `check` takes any StatefulSets", c.where())
	}
	return fmt.Errorf("there is no network %q %s. `status -A` lists the networks, and `check --selector` takes any StatefulSets", name, c.where())
}

// hostChoice is the hosts that a command line names or selects.
type hostChoice struct {
	names    []string
	selector string
}

func (h hostChoice) isMade() bool { return len(h.names) > 0 || h.selector != "" }

// among returns the names in the order given, each once, or those that the selector matches in the order of the alphabet.
func (h hostChoice) among(hosts []*corev1.Node) (chosen []string, err error) {
	selector, err := parseSelector(h.selector)
	if err != nil {
		return nil, err
	}
	known := sets.New[string]()
	for _, host := range hosts {
		if known.Insert(host.Name); h.selector != "" && selector.Matches(labels.Set(host.Labels)) {
			chosen = append(chosen, host.Name)
		}
	}
	slices.Sort(chosen)
	for _, name := range h.names {
		if !known.Has(name) {
			return nil, fmt.Errorf("there is no host %q. `kubectl get nodes` lists the hosts", name)
		} else if !slices.Contains(chosen, name) {
			chosen = append(chosen, name)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no host matches %q. `kubectl get nodes --show-labels` lists the hosts", h.selector)
	}
	return chosen, nil
}

func parseSelector(text string) (labels.Selector, error) {
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a label selector, such as app=db: %w", text, err)
	}
	return selector, nil
}

// refuseBlank is for the flags that a script may fill from a variable. A blank selector would match everything.
func refuseBlank(command *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := command.Flag(name); flag.Changed && strings.Trim(flag.Value.String(), "[] \t\n\"") == "" {
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
		}
	}
	return nil
}
