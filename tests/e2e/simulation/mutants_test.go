package simulation_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// Each safety rule is taken out of a copy of the planner, which the compiler is given in place of the real file.
func TestTheSimulatorMissesEachSafetyRule(t *testing.T) {
	for i, mutant := range []struct{ rule, file, from, to, noticed string }{
		{"the budget", "turns.go", "len(down) >= p.Spec.MaxUnavailable", "false", "promise [36]"},
		{"the stop on a failed node", "plan.go", "(*Plan).stopOnFailure,", "", "never ends|run out of time"},
		{"the forecast", "forecast.go", "outcome.Verdict == placement.Stranded && outcome.Displaced", "false", "promise 4"},
		{"the forecast before each eviction", "stop.go", "checked := p.Spec.PlacementCheck != settings.NoCheck", "checked := false", "promise 4"},
		{"the refusal to act on a broken watch", "survey.go", "cmp.Or(p.Outdated, wrong, lagging)", "cmp.Or(wrong, lagging)", "promise [23467]"},
		{"the refusal to act ahead of the controller", "survey.go", "set.Status.ObservedGeneration < set.Generation", "false", "promise [3467]|the preview said"},
		{"the journal", "plan.go", "journalCopy{Journal: in.Live.Journal,", "journalCopy{Journal: network.NewJournal(in.Live.Journal.Policy, in.Live.Journal.Marks, nil),", "promise [367]"},
		{"writing the journal before the act", "stop.go", "record != nil {", "false {", "promise [367]"},
		{"the list before each eviction", "stop.go", "p.needsConfirming(stop):", "false:", "promise [346]"},
		{"the dry run before each eviction", "admission.go", "if n.Health == Down {", "if true {", "promise 4"},
		{"the care for a deleted claim", "stop.go", "fault != nil &&", "fault != nil && false &&", "promise 2"},
		{"the blame on a dead host", "failure.go", "hosts.IsDown(suspect.lastHost)", "false", "blames the edit"},
		{"the restoring of what Pulumi has not saved", "../rollout/restore.go", "range d.Restorations", "range d.Restorations[:0]", "promise 7|once the faults had stopped"},
		{"the distrust of a template that has cost a node", "turns.go", "case suspect && n.Trouble.Kind == Starting:", "case suspect && false:", "promise 6"},
		{"the wait for a pod that leaves", "leave.go", "range p.Others.Shed {", "range p.Others.Shed[:0] {", "promise [37]|has not gone"},
		{"the wait for a hand-over", "ask.go", "handOver{node: n.Name, pod: n.Pod.UID, since: now}, answers{}", "handOver{}, answers{leads: map[string]bool{n.Name: false}}", "while it led|lead changed"},
		{"canStop", "ask.go", "!n.hasPod(p.answers.mayStop)", `p.answers.mayStop == "" && n.Ordinal == 0`, "canStop has not passed"},
		{"the memory of an afterRemove", "debts.go", "!stop.Leaves ||", "true ||", "was forgotten"},
		{"retaining a volume", "disks.go", `n.wipes && volume != ""`, "false", "its volume goes with it|deleted claim goes with it"},
		{"one disk at a time", "disks.go", "return !n.hasData() || n.Wiping() ||", "return true ||", "lost its disk while"},
		{"the controller's job behind a pod that lacks a volume", "plan.go", "(*Plan).unjam,", "", "once the faults had stopped|promise 7|the preview said"},
		{"the pull beforehand", "plan.go", "(*Plan).prePull,", "", "cannot be pulled"},
		{"the zones", "zones.go", "return !p.Spec.ByZone || !slices", "return true || !slices", "two zones"},
		{"the look at what a write would stop", "../network/stops.go", "if !going && (", "if false && !going && (", "promise 3"},
		{"keeping the claims of a removed instance", "../rollout/retention.go", "len(live.Disowned(objects)) == 0", "len(live.Disowned(objects)) >= 0", "promise 2"},
	} {
		if !process.InSample(i, 8) {
			continue
		}
		t.Run(mutant.rule, func(t *testing.T) {
			t.Parallel() // Most of the time goes to compiling one package after another.
			original := process.InRepository("provider", "internal", "plan", mutant.file)
			source, err := os.ReadFile(original)
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), mutant.from), "the rule has moved")
			mutated, overlay := filepath.Join(t.TempDir(), "mutated.go"), filepath.Join(t.TempDir(), "overlay.json")
			require.NoError(t, os.WriteFile(mutated, []byte(strings.Replace(string(source), mutant.from, mutant.to, 1)), 0o600))
			require.NoError(t, os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, original, mutated), 0o600))

			soak := exec.CommandContext(t.Context(), "go", "run", "-overlay", overlay, "./provider/internal/sim/soak", "-runs", "10000")
			soak.Dir = process.InRepository()
			output, _ := soak.CombinedOutput() // It fails if it notices.

			verdict := regexp.MustCompile(`(?s)\n(seed \d+):.*?(BROKEN: [^\n]*)`).FindStringSubmatch(string(output))
			require.NotNil(t, verdict, "the histories of `make test` do not notice:\n%s", output)
			assert.Regexp(t, mutant.noticed, verdict[2])
			t.Log(verdict[1], verdict[2])
		})
	}
}
