// Package provider serves the plugin, and registers the resources of each component.
package provider

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/manifest"
)

const usage = `pulumi-resource-nodenetwork is the plugin of the nodenetwork package. Pulumi starts it by itself.

Usage:
  pulumi-resource-nodenetwork render [FILE]
  pulumi-resource-nodenetwork --version
  pulumi-resource-nodenetwork --help

render reads a NodeNetwork's inputs as YAML or JSON, from FILE or from standard input, and prints its Kubernetes
objects as YAML. The input "network" is required. Faults and warnings go to standard error.
`

// The exit codes, beside 0.
const (
	exitRefused = 1
	exitUsage   = 2
)

// identity is what the schema says of the plugin itself. It is the only place that holds the version.
type identity struct {
	Name              string `json:"name"`
	Version           string `json:"version"`
	PluginDownloadURL string `json:"pluginDownloadURL"`
}

// Main runs the command line and returns its exit code.
func Main(schema []byte, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var self identity
	err := json.Unmarshal(schema, &self)
	switch {
	case err != nil:
	case len(args) == 1 && args[0] == "help", slices.Contains(args, "--help"), slices.Contains(args, "-h"):
		_, err = io.WriteString(stdout, usage)
	case slices.Contains(args, "--version"):
		_, err = fmt.Fprintln(stdout, self.Version)
	case len(args) == 0 || startedByPulumi(args):
		err = serve(self, schema)
	case args[0] == "render" && len(args) <= 2:
		err = renderFile(args[1:], stdin, stdout, stderr)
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

func renderFile(args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	if len(args) == 0 || args[0] == "-" {
		return manifest.Render(stdin, stdout, stderr)
	}
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()
	return manifest.Render(file, stdout, stderr)
}
