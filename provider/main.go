// Package provider is the plugin's entry: it serves Pulumi, or runs a command.
package provider

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/component"
)

const usage = `pulumi-resource-nodenetwork is the plugin of the nodenetwork package. Pulumi starts it by itself.

Usage:
  pulumi-resource-nodenetwork render [FILE]
  pulumi-resource-nodenetwork convert [FILE] [-o yaml|json]
  pulumi-resource-nodenetwork status NETWORK [-n NAMESPACE] [-o json] [--watch]
  pulumi-resource-nodenetwork --version
  pulumi-resource-nodenetwork --help

render reads a NodeNetwork's inputs as YAML or JSON, from FILE or from standard input, and prints its Kubernetes
objects as YAML. The input "network" is required. Faults and warnings go to standard error.

convert reads StatefulSets and their Services, as kubectl get -o yaml or helm template prints them, from FILE or from
standard input, and prints the inputs of one NodeNetwork. What it changes or leaves out goes to standard error.

status shows each node of a running network, and what the next update would do. It changes nothing, and takes kubectl's
cluster flags, such as --kubeconfig and --context. It exits with 0 if the network is settled, 3 if it is not, and 1 on an
error. With --watch it prints each change until Ctrl-C.
`

// The exit codes, beside 0.
const (
	exitRefused    = 1
	exitUsage      = 2
	exitNotSettled = 3
)

// Main runs the command line and returns its exit code.
func Main(schema []byte, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var self component.Identity
	err := json.Unmarshal(schema, &self)
	switch {
	case err != nil:
	case len(args) == 1 && args[0] == "help", slices.Contains(args, "--help"), slices.Contains(args, "-h"):
		_, err = io.WriteString(stdout, usage)
	case slices.Contains(args, "--version"):
		_, err = fmt.Fprintln(stdout, self.Version)
	case len(args) > 0 && args[0] == "status":
		var settled bool
		if settled, err = command.Status(args[1:], stdout); err == nil && !settled {
			return exitNotSettled
		}
	case len(args) > 0 && args[0] == "convert":
		err = command.Convert(args[1:], stdin, stdout, stderr)
	case len(args) == 0 || startedByPulumi(args):
		err = component.Serve(self, schema)
	case args[0] == "render" && len(args) <= 2:
		err = command.Render(args[1:], stdin, stdout, stderr)
	default:
		fmt.Fprintf(stderr, "error: unexpected arguments %q\n\n%s", args, usage)
		return exitUsage
	}
	if err != nil {
		fmt.Fprintln(stderr, "error:", err)
		return exitRefused
	}
	return 0
}

// startedByPulumi recognises the engine's address, which comes last, after any logging flags.
func startedByPulumi(args []string) bool {
	_, port, err := net.SplitHostPort(args[len(args)-1])
	return err == nil && strings.Trim(port, "0123456789") == "" && args[0] != "render"
}
