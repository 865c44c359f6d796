package provider

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// listEngine prints a template for each package that has to run without Pulumi, and returns the lines.
func listEngine(t *testing.T, template string) []string {
	output, err := exec.Command("go", "list", "-f", template, "./internal/engine/...", "./internal/network/...").Output()
	require.NoError(t, err)
	require.NotEmpty(t, output)
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestTheEngineDependsOnNothingOfPulumis(t *testing.T) {
	for _, line := range listEngine(t, `{{range .Deps}}{{$.Name}} needs {{.}}{{"\n"}}{{end}}`) {
		assert.NotContains(t, line, " github.com/pulumi/")
	}
}

// namesInTheCluster matches the prefix of the Kubernetes provider's annotations, and the names of its field managers.
var namesInTheCluster = regexp.MustCompile(`pulumi\\?\.com\b|^"pulumi-[a-z-]*"$`)

// sentence matches four words in a row.
var sentence = regexp.MustCompile(`(\S+ ){3}\S`)

// The patterns for what Kubernetes says are raw strings, and an error of package network describes itself as any other does.
func TestTheEngineMakesNoSentenceAndSaysNothingOfPulumi(t *testing.T) {
	files := token.NewFileSet()
	for _, path := range listEngine(t, `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`) {
		file, err := parser.ParseFile(files, path, nil, 0)
		require.NoError(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok {
				text, place := namesInTheCluster.ReplaceAllString(literal.Value, ""), files.Position(literal.Pos())
				assert.NotContains(t, strings.ToLower(text), "pulumi", "%s: the words belong in report", place)
				if strings.Contains(path, "/internal/engine/") && strings.HasPrefix(text, `"`) {
					assert.NotRegexp(t, sentence, text, "%s: the words belong in report", place)
				}
			}
			_, isImport := node.(*ast.ImportSpec) // This module's path has the word too.
			return !isImport
		})
	}
}
