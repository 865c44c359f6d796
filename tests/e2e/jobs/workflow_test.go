package jobs_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

type step struct{ Name, Run string }

// runJob runs the steps of the manual's workflow that need no GitHub. It returns the outcome, the comment and the log.
func runJob(t *testing.T, s *stack.Stack, command string) (outcome, comment, log string) {
	var workflow struct {
		Jobs map[string]struct{ Steps []step }
	}
	text, err := os.ReadFile(process.InRepository("examples", "github-actions", "networks.yml"))
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &workflow))
	dir, steps := t.TempDir(), workflow.Jobs["main"].Steps
	process.Tool(t, "jq")
	for _, name := range []string{"Run Pulumi", "Read the reports"} {
		cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", steps[slices.IndexFunc(steps, func(s step) bool { return s.Name == name })].Run)
		cmd.Dir, cmd.Env = s.Dir, slices.Concat(s.Env, []string{
			"STACK=" + stack.Name, "COMMAND=" + command, "NODENETWORK_REPORT=" + filepath.Join(dir, "report"),
			"GITHUB_OUTPUT=" + filepath.Join(dir, "output"), "GITHUB_STEP_SUMMARY=" + filepath.Join(dir, "summary"),
		})
		output, err := cmd.CombinedOutput()
		log += string(output)
		require.True(t, err == nil || name == "Run Pulumi", log)
	}
	output, err := os.ReadFile(filepath.Join(dir, "output"))
	require.NoError(t, err)
	plan, err := os.ReadFile(filepath.Join(s.Dir, "plan.md"))
	require.NoError(t, err)
	return strings.TrimSpace(strings.TrimPrefix(string(output), "outcome=")), string(plan), log
}

func TestTheManualsWorkflowTellsEachOutcome(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	for _, test := range []struct{ command, edit, outcome, comment, log string }{
		{"up", `{}`, "settled", `### test: ` + c.Namespace + `/net is settled\n\n- starts: net-`, `All 3 nodes are Ready`},
		{"preview", `image: "node:2"`, "planned", `net is planned\n\n- restarts: net-a-0, net-b-0, net-c-0\n`, `will restart`},
		{"up", `template: {spec: {nodeSelector: {pool: none}}}`, "refused", "(?s)net is refused.*```text\n.*with no host", `::error title=Refused::`},
		{"up", `{image: "node:2", rollout: {paused: true}}`, "held", `- heldNodes: net-a-0`, `::warning title=Held::`},
		{"up", fmt.Sprintf(`{image: %q, rollout: {timeoutSeconds: 2}}`, cluster.NeverReadyImage), "failed", `net-a-0 was not Ready`, `::error title=Failed::`},
		{"up", `image: "${nothing}"`, "failed", `^$`, `::error title=Failed::`},
	} {
		project, err := yaml.Marshal(stack.Inputs{}.With(`{name: test, runtime: yaml, resources: {net: {type: "nodenetwork:NodeNetwork"}, other: {type: "nodenetwork:NodeNetwork"}}}`).
			Set("resources.net.properties", stack.ThreeNodes().With("%s", test.edit)).Set("resources.other.properties", stack.ThreeNodes()))
		require.NoError(t, err)
		s.WriteProject(string(project))

		outcome, comment, log := runJob(t, s, test.command)

		require.Equal(t, test.outcome, outcome, "%s\n%s", comment, log)
		assert.Regexp(t, test.comment, comment)
		assert.Regexp(t, test.log, log)
	}
}
