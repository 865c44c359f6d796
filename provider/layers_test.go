package provider

import (
	"os/exec"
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
