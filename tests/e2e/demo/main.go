// The demo runs the network of examples/quickstart on a throwaway cluster, spreads its nodes over the hosts, and drains one.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var nodes = cluster.Nodes("preview")

func main() {
	flag.Func("tools", "the `folder` that holds Pulumi, its Kubernetes provider and the control plane", func(folder string) (err error) {
		process.Tools, err = filepath.Abs(folder)
		return err
	})
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	session := process.NewSession(ctx)
	finished := session.Run(func() { demonstrate(session) })
	session.End()
	stop()
	fmt.Println("\nThe cluster and the stack are gone.")
	if !finished {
		os.Exit(1)
	}
}

func demonstrate(t process.T) {
	inputs := quickstart(t)
	spread, unspread := stack.Network("preview", inputs), stack.Network("preview", inputs.With("spreadHostsRequired: false"))
	hosts := cluster.Hosts(4)

	step("Starting a Kubernetes control plane with two hosts. The hosts are simulated: no container runs.")
	c := cluster.Start(t, cluster.Options{Hosts: hosts[:2], ReadyAfter: 1500 * time.Millisecond})
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})

	step("pulumi up: examples/quickstart, with spreadHostsRequired off")
	s.Up(unspread)
	printCommand(t, c, "check preview", command.NotFine)
	before := c.UIDs()

	step("pulumi up: spreadHostsRequired on. With two hosts it is refused, before anything changes")
	printRefusal(s.UpFails(spread))

	step("pulumi up: the same, after adding two hosts")
	c.AddHosts(hosts[2:]...)
	watch := c.Watch(nodes)
	update := s.StartUp(spread)
	printChanges(c, watch, update)
	update.Succeeds()
	fmt.Printf("  Most nodes down at once: %d\n", watch.MostDown())
	printCommand(t, c, "check preview", 0)
	printCommand(t, c, "drain "+c.Pod("preview-b-0").Spec.NodeName, 0)

	step("The StatefulSets and claims, by UID")
	printUIDs(before, c.UIDs())
	require.Equal(t, before, c.UIDs())
}

// quickstart returns the example's inputs. The demo registers them itself, which spares it Pulumi's YAML host and the
// one version of the Kubernetes provider that this host would ask for.
func quickstart(t process.T) stack.Inputs {
	text, err := os.ReadFile(process.InRepository("examples", "quickstart", "Pulumi.yaml"))
	require.NoError(t, err)
	var project struct {
		Resources map[string]struct{ Properties stack.Inputs }
	}
	require.NoError(t, yaml.Unmarshal(text, &project))
	return project.Resources["preview"].Properties
}

func step(title string) { fmt.Printf("\n==> %s\n", title) }

func printCommand(t process.T, c *cluster.Cluster, line string, code int) {
	step("kubectl nodenetwork " + line)
	for printed := range strings.Lines(command.Start(t, c.Kubeconfig, line).Exits(code)) {
		fmt.Println(strings.TrimRight("  "+printed, " \n"))
	}
}

func printRefusal(output string) {
	// Around the Guard's error are only Pulumi's notes that it found the plugins on PATH, and that the network has failed too.
	const guard = "error: nodenetwork:index:Guard"
	_, refusal, _ := strings.Cut(stack.Diagnostics(output), guard)
	refusal, _, _ = strings.Cut(refusal, "\n\n")
	fmt.Println("  " + guard + refusal)
}

// printChanges prints each node's going and coming as it happens, until the update ends.
func printChanges(c *cluster.Cluster, watch *cluster.Watch, update *stack.Run) {
	printed := 0
	c.Await("the rollout", func() bool {
		ended, changes := update.Exited(), watch.Changes()
		for _, change := range changes[printed:] {
			what := "stops on"
			if change.Ready {
				what = "is Ready on"
			}
			fmt.Printf("  %4.1f s  %s %s %s\n", change.At.Sub(changes[0].At).Seconds(), change.Node, what, change.Host)
		}
		printed = len(changes)
		return ended
	})
}

func printUIDs(before, after map[string]types.UID) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		verdict := "unchanged"
		if after[name] != before[name] {
			verdict = "is now " + string(after[name])
		}
		fmt.Printf("  %-24s %s  %s\n", name, before[name], verdict)
	}
}
