// Package provider is the plugin's entry: it serves Pulumi, or runs a command.
package provider

import (
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/component"
)

// Main runs a command line, which begins with the program's own name, and returns its exit code.
func Main(schema []byte, line []string, streams genericiooptions.IOStreams) int {
	var self component.Identity
	err := json.Unmarshal(schema, &self)
	if err == nil && !startedByPulumi(line, streams) {
		return command.Run(self.Version, line, streams)
	} else if err == nil {
		err = component.Serve(self, schema)
	}
	if err != nil {
		fmt.Fprintln(streams.ErrOut, "error:", err)
		return 1
	}
	return 0
}

// startedByPulumi recognises the engine's address, which comes last, after any logging flags. A tool that attaches to the plugin
// gives no argument, and unlike a person has no terminal.
func startedByPulumi(line []string, streams genericiooptions.IOStreams) bool {
	if len(line) == 1 {
		return !command.IsKubectlPlugin(line[0]) && !command.IsTerminal(streams.In) && !command.IsTerminal(streams.Out)
	}
	_, port, err := net.SplitHostPort(line[len(line)-1])
	return err == nil && strings.Trim(port, "0123456789") == "" && !command.IsKubectlPlugin(line[0]) && !slices.ContainsFunc(line[1:], command.IsName)
}
