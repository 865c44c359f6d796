package provider

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// The exit codes of a fault in the input, and of a command line that names no command.
const exitRefused, exitUsage = 1, 2

func TestCommandLine(t *testing.T) {
	const inputs = `{network: net, instances: {a: {}}, template: {spec: {containers: [{name: node, image: "node:1"}]}}}`
	file := filepath.Join(t.TempDir(), "net:1.yaml")
	require.NoError(t, os.WriteFile(file, []byte(inputs), 0o600))
	const set = `{kind: StatefulSet, metadata: {name: db}, spec: {template: {spec: {containers: [{name: db, image: "db:1"}]}}}}`
	manifests := filepath.Join(t.TempDir(), "db:1")
	require.NoError(t, os.WriteFile(manifests, []byte(set), 0o600))
	for name, test := range map[string]struct {
		program        string
		args           []string
		stdin          string
		code           int
		stdout, stderr string
	}{
		"version":                 {args: []string{"--version"}, stdout: "1.2.3\n"},
		"help":                    {args: []string{"render", "--help"}, stdout: "render [FILE]"},
		"kubectl's plugin alone":  {program: "/bin/kubectl-nodenetwork", stdout: "kubectl nodenetwork [command]"},
		"an example":              {program: "kubectl-nodenetwork.exe", args: []string{"help", "drain"}, stdout: "\n  kubectl nodenetwork drain host-1 "},
		"a shell's completion":    {args: []string{"completion", "zsh"}, stdout: "#compdef pulumi-resource-nodenetwork"},
		"kubectl's completion":    {program: "kubectl_complete-nodenetwork", args: []string{"re"}, stdout: "restart\t"},
		"a flag before the verb":  {args: []string{"-n", "shop", "restart"}, code: exitRefused, stderr: "the name of a network"},
		"a blank selector":        {args: []string{"drain", "--selector", " "}, code: exitRefused, stderr: "--selector is empty"},
		"a blank host":            {args: []string{"check", "--drain="}, code: exitRefused, stderr: "--drain is empty"},
		"a server's address last": {args: []string{"status", "-o", "toml", "--server", "host:6443"}, code: exitRefused, stderr: "not a format"},
		"standard input":          {args: []string{"render"}, stdin: inputs, stdout: "kind: StatefulSet", stderr: "readinessProbe"},
		"a file":                  {args: []string{"render", file}, stdout: "name: net-a"},
		"a missing file":          {args: []string{"render", file + ".absent"}, code: exitRefused, stderr: file + ".absent"},
		"a refusal":               {args: []string{"render"}, stdin: "network: net", code: exitRefused, stderr: "instances"},
		"a mistyped verb":         {args: []string{"rendr"}, code: exitUsage, stderr: "Usage"},
		"a file too many":         {args: []string{"render", file, file}, code: exitUsage, stderr: "Usage"},
		"a file, no verb":         {args: []string{file}, code: exitUsage, stderr: "Usage"},

		"convert from standard input": {args: []string{"convert"}, stdin: set, stdout: "network: db\n", stderr: "OrderedReady"},
		"a flag before the file":      {args: []string{"convert", "-o", "json", manifests}, stdout: `"network": "db"`},
		"a flag after a dash":         {args: []string{"convert", "-", "--output=json"}, stdin: set, stdout: `"network": "db"`},
		"an unknown format":           {args: []string{"convert", "-o", "toml"}, stdin: set, code: exitRefused, stderr: "yaml, json, program or hcl"},
		"two files to convert":        {args: []string{"convert", manifests, manifests}, code: exitRefused, stderr: "one file"},
		"inputs given to convert":     {args: []string{"convert", file}, code: exitRefused, stderr: "not a Kubernetes object"},
	} {
		t.Run(name, func(t *testing.T) {
			var stdout, stderr strings.Builder
			assert.Equal(t, test.code, Main([]byte(`{"version": "1.2.3"}`), append([]string{cmp.Or(test.program, "pulumi-resource-nodenetwork")}, test.args...),
				genericiooptions.IOStreams{In: strings.NewReader(test.stdin), Out: &stdout, ErrOut: &stderr}))
			assert.Contains(t, stdout.String(), test.stdout)
			assert.Contains(t, stderr.String(), test.stderr)
			if test.code != 0 {
				assert.Empty(t, stdout.String())
			}
		})
	}
}
