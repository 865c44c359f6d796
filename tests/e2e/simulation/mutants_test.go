package simulation_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// Each safety rule is a function of its own. The compiler is given a copy of its file, in which it begins with other statements.
func TestTheSimulatorMissesEachSafetyRule(t *testing.T) {
	bodies := functionBodies(t)
	for i, mutant := range []struct{ rule, function, first, noticed string }{
		{"the budget", "Budget.HasRoom", "return true", "promise [36]"},
		{"the stop on a failed node", "Plan.stopOnFailure", "return nil", "never ends|run out of time"},
		{"the forecast", "Strands", "return false", "promise 4"},
		{"the forecast before each eviction", "Plan.needsForecast", "return false", "promise 4"},
		{"the refusal to act on a broken watch", "Plan.doubtWatch", `if p.Outdated != nil && p.Outdated.Error() == "the watch has ended" { return nil }`, "promise [23467]"},
		{"the refusal to act ahead of the controller", "controllerLags", "return false", "promise [3467]|the preview said"},
		{"the journal", "copyJournal", "journal.Stops = nil", "promise [367]"},
		{"writing the journal before the act", "Plan.recordStop", "return nil", "promise [367]"},
		{"the list before each eviction", "Plan.needsConfirming", "return false", "promise [346]|two zones"},
		{"the dry run before each eviction", "Plan.dryRunIsFresh", "return p.revisionWasTried(n)", "promise 4"},
		{"the care for a deleted claim", "Plan.protectClaims", "return nil", "promise 2"},
		{"the blame on a dead host", "Plan.HostLoss", "return nil", "blames the edit"},
		{"the restoring of what Pulumi has not saved", "driver.restore", "return nil", "promise 7|once the faults had stopped"},
		{"the distrust of a template that has cost a node", "Plan.isSuspect", "return false", "promise 6"},
		{"the wait for a pod that leaves", "Plan.surplusMembers", "return nil", "promise [37]|has not gone"},
		{"the wait for a hand-over", "Plan.beginHandOver", "p.answers = answers{leads: map[string]bool{n.Name: false}}; return", "while it led|lead changed"},
		{"canStop", "Plan.canStopHasPassed", `return p.answers.mayStop != "" || n.Ordinal != 0`, "canStop has not passed"},
		{"the memory of an afterRemove", "Plan.findPendingAfterRemoves", "return", "was forgotten"},
		{"retaining a volume", "Plan.retainVolumes", "return nil", "its volume goes with it|deleted claim goes with it"},
		{"one disk at a time", "Plan.mayReplaceDisk", "return true", "lost its disk while"},
		{"the controller's job behind a pod that lacks a volume", "Plan.standInForController", "return nil", "once the faults had stopped|promise 7|the preview said"},
		{"the pull beforehand", "Plan.prePull", "return nil", "cannot be pulled"},
		{"the zones", "Budget.AllowsZone", "return true", "two zones"},
		{"the look at what a write would stop", "Write.Stops", "return nil", "promise 3"},
		{"keeping the claims of a removed instance", "KeepClaims", "return nil", "promise 2"},
		{"the wait for another run", "driver.awaitHolder", "return nil", "promise 9"},
		{"the stop once the network is no longer held", "driver.holdFaults", "return nil, nil", "promise 9"},
		{"keeping the files that pods mount", "Found.InUse", "pods = nil", "mounted it"},
		{"labelling the pods that are taken over", "Takeover.label", "return nil", "without the labels"},
		{"the partition before an edit", "partitionBefore", "return network.NoPartition, true", "promise 6"},
		{"the partition while nodes await their turn", "Plan.holdsBack", "return false", "promise 6"},
		{"the partition once a run has ended", "Plan.Closings", "return nil", "promise 6"},
		{"the partition of a node that awaits its turn", "Plan.awaitsTurn", "if n.Present() && n.Ordinal > 0 { return false }", "promise [36]"},
		{"the doubt of a stale currentRevision", "Revisions.CanFallBack", "return true", "came back on"},
		{"creating a StatefulSet again for a new status", "driver.needsNewStatus", "return false", "promise 6"},
		{"keeping the files to come back to", "Snapshot.Fallbacks", "return nil", "ConfigMap"},
		{"one revision for equal templates", "Revisions.compare", "return", "the preview said|never ends"},
		{"the trial", "Plan.needsTrial", "return false", "promise 6"},
		{"the trial of each image", "hasUnknown", "return false", "promise 6"},
		{"the end of a trial at a relapse", "Plan.watchForRelapse", "return", "crashed in its trial|promise 6"},
		{"the list at the end of a trial", "Plan.seesTrialThrough", "return true", "promise 6"},
		{"the trial of a new node before another leaves", "Plan.tryNewNodes", "return nil", "promise 6"},
		{"the wait for isHealthy", "Plan.isHealthy", "return true", "promise [36]"},
		{"asking every node's isHealthy before a stop", "Plan.checkAllHealth", "return nil", "promise 3"},
		{"the revert", "Plan.revert", "return nil", "has reverted"},
		{"the memory of a revert", "Plan.Reverting", "return p.revertBegun", "revert"},
		{"the trial that a revert leaves owed", "Plan.stillOwesTrial", "return false", "promise 6"},
		{"the way back that canStop does not bar", "Plan.flees", "return false", "up: it failed|never ends|once the faults had stopped"},
		{"the journal before OnDelete", "Plan.isJournaled", "return true", "promise 6"},
		{"the list before the turn of a node with no pod", "Plan.getsTurnForNoPod", "return false", "promise 6"},
		{"the memory of a partition", "Plan.wasPartitioned", "return false", "promise 6|older one"},
		{"the canary that a new node does not revert", "Plan.hasFreshEdit", "return p.isEdited(n)", "stops none"},
		{"the new start after a step with no answer", "Failure.Answered", "return f.Err == nil", "up: it failed|once the faults had stopped"},
		{"the wait of a Service's edit", "Plan.mayMove", "return true", "promise 8"},
		{"the Service that stays while a rollout is held back", "Plan.waitsForALaterUpdate", "return false", "promise 8|says"},
		{"the node that takes a Service over first", "Plan.successor", "return nil", "promise 8|gaps|stops|serves"},
		{"the wait of a Service's last node", "Plan.awaitedByClients", "return nil", "promise 8"},
		{"the template that a command leaves alone", "Plan.isFrozen", "return false", "promise 6|is refused"},
		{"the nodes that a command is not for", "Plan.isLeftOut", "return false", "not for it|promise 6"},
		{"the cordon before a drain", "Cordon", "return nil", "is still on|promise 4|twice"},
		{"the wait for a new host", "Plan.provision", "if len(stop.Node.Steps) == 0 { return stop }", "promise 4"},
	} {
		require.Len(t, bodies[mutant.function], 1, "one function should be called %s", mutant.function)
		if !process.InSample(i, 8) {
			continue
		}
		t.Run(mutant.rule, func(t *testing.T) {
			t.Parallel() // Most of the time goes to compiling one package after another.
			body := bodies[mutant.function][0]
			source, err := os.ReadFile(body.Filename)
			require.NoError(t, err)
			mutated, overlay := filepath.Join(t.TempDir(), "mutated.go"), filepath.Join(t.TempDir(), "overlay.json")
			// The old statements stay behind the new ones, so that no import is left unused.
			require.NoError(t, os.WriteFile(mutated, slices.Insert(source, body.Offset, []byte(mutant.first+";")...), 0o600))
			require.NoError(t, os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, body.Filename, mutated), 0o600))

			// Both commands fail if they notice. A few rules matter too seldom for a seed to show that, and have a scenario.
			var verdicts [][]string
			for _, args := range [][]string{
				{"run", "-overlay", overlay, "./provider/internal/sim/soak", "-runs", "10000", "-stop"},
				{"test", "-overlay", overlay, "-vet", "off", "./provider/internal/sim", "-run", "TestScenarios"},
			} {
				command := exec.CommandContext(t.Context(), "go", args...)
				command.Dir = process.InRepository()
				output, _ := command.CombinedOutput()
				if verdicts = regexp.MustCompile(`(?s)\n\s*(seed \d+|--- FAIL: TestScenarios/\S+).*?((?:BROKEN|\.txt:\d+): [^\n]*)`).FindAllStringSubmatch(string(output), -1); verdicts != nil {
					break
				}
			}
			require.NotNil(t, verdicts, "neither the histories nor the scenarios of `make test` notice")
			// Scenarios fail in any order.
			noticed := regexp.MustCompile(mutant.noticed)
			verdict := verdicts[max(0, slices.IndexFunc(verdicts, func(verdict []string) bool { return noticed.MatchString(verdict[2]) }))]
			assert.Regexp(t, mutant.noticed, verdict[2])
			t.Log(verdict[1], verdict[2])
		})
	}
}

// functionBodies has where the statements of each of the plugin's functions begin. A method is named Type.Method.
func functionBodies(t *testing.T) map[string][]token.Position {
	bodies, files := map[string][]token.Position{}, token.NewFileSet()
	require.NoError(t, filepath.WalkDir(process.InRepository("provider", "internal"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				name := function.Name.Name
				if function.Recv != nil {
					name = strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*") + "." + name
				}
				bodies[name] = append(bodies[name], files.Position(function.Body.Lbrace+1))
			}
		}
		return nil
	}))
	return bodies
}
