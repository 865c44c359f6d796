// Package command holds what the plugin's file does when a person runs it, under its own name or as a plugin of kubectl's.
package command

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"
)

// The exit codes, beside 0.
const (
	exitError   = 1
	exitUsage   = 2
	exitNotFine = 3
)

// errNotFine ends a command that has said itself what is not fine.
var errNotFine = errors.New("not fine")

// usageError is a command line that names no command.
type usageError struct{ error }

const about = `Looks after networks of stateful nodes: the StatefulSets of a NodeNetwork, or for check anyone's.
A node is one pod of such a network, and a host is a machine of the cluster. No command needs a Pulumi stack.

Exit code 0 means fine, 3 means not fine for the reason that is printed, and 1 means an error.`

// Run runs a command line, which begins with the program's own name, and returns its exit code.
func Run(version string, line []string, streams genericiooptions.IOStreams) int {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler)) // client-go would log what it also returns.
	root, args := newRoot(version, line[0], streams), append([]string{}, line[1:]...)
	// kubectl asks a program of this name for a plugin's completions.
	if strings.HasPrefix(filepath.Base(line[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	switch ran, err := root.ExecuteC(); {
	case err == nil:
		return 0
	case errors.Is(err, errNotFine):
		return exitNotFine
	case errors.As(err, new(usageError)):
		fmt.Fprintf(streams.ErrOut, "error: %v\n\n%s", err, ran.UsageString())
		return exitUsage
	default:
		fmt.Fprintln(streams.ErrOut, "error:", err)
		return exitError
	}
}

func newRoot(version, program string, streams genericiooptions.IOStreams) *cobra.Command {
	name := "pulumi-resource-nodenetwork"
	root := &cobra.Command{
		Use: name, Long: about, Version: version, SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2, Args: cobra.ArbitraryArgs,
		RunE: func(root *cobra.Command, args []string) error {
			if len(args) == 0 {
				return root.Help()
			}
			if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
				return usageError{fmt.Errorf("there is no command %q. Did you mean %s?", args[0], similar[0])}
			}
			return usageError{fmt.Errorf("there is no command %q", args[0])}
		},
	}
	if IsKubectlPlugin(program) {
		name = "kubectl nodenetwork"
		root.Use, root.Annotations = "kubectl-nodenetwork", map[string]string{cobra.CommandDisplayNameAnnotation: name}
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if command == root {
			return usageError{err}
		}
		return fmt.Errorf("%w. --help lists the flags", err)
	})
	// kubectl's own flags come before or after the command's name, and stand apart in its help.
	kube := newKubeFlags(root)
	root.AddCommand(newStatus(kube), newCheck(kube), newRestart(kube), newDrain(kube), newRender(), newConvert())
	for _, command := range root.Commands() {
		command.Example, command.Version = strings.ReplaceAll(command.Example, "PLUGIN", name), version
	}
	root.SetUsageTemplate(regexp.MustCompile(`(?s)Global Flags:.*?}}`).ReplaceAllString(root.UsageTemplate(), "kubectl's flags apply too, such as --namespace, --context and --kubeconfig."))
	return root
}

// IsName says whether an argument names a command.
func IsName(argument string) bool {
	return slices.Contains([]string{"status", "check", "restart", "drain", "render", "convert", "help", cobra.ShellCompRequestCmd}, argument)
}

// IsKubectlPlugin goes by the name under which the program was started.
func IsKubectlPlugin(program string) bool {
	return strings.HasPrefix(filepath.Base(program), "kubectl")
}

// IsTerminal takes any of a command's streams.
func IsTerminal[Stream any](stream Stream) bool {
	file, isFile := any(stream).(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// untilInterrupted ends at the first Ctrl-C, or when the terminal goes. A second one ends the process.
func untilInterrupted(command *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
