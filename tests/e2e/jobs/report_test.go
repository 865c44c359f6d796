// Package jobs_test shows what a CI job gets: the report of each run, and a network that waits for another.
package jobs_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestMain(m *testing.M) { cluster.Share(m) }

// reporting has a stack write reports, and returns a function that reads a network's.
func reporting(t *testing.T, c *cluster.Cluster, s *stack.Stack) func(network string) report.Account {
	folder := filepath.Join(t.TempDir(), "not", "there")
	s.Env = append(s.Env, "NODENETWORK_REPORT="+folder)
	return func(network string) (account report.Account) {
		t.Helper()
		text, err := os.ReadFile(filepath.Join(folder, c.Namespace+"."+network+".json"))
		require.NoError(t, err)
		require.NotContains(t, string(text), ": null")
		require.NotContains(t, string(text), "sesame")
		require.NoError(t, json.Unmarshal(text, &account))
		return account
	}
}

func work(a report.Account) string {
	return fmt.Sprint(a.Outcome, " starts", a.Starts, " restarts", a.Restarts, " removals", a.Removals, " claims", a.ReplacedClaims, " held", a.HeldNodes)
}

func TestTheReportListsWhatAPreviewPlansAndAnUpdateHasDone(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	read := reporting(t, c, s)
	both := func(inputs stack.Inputs, want string) {
		t.Helper()
		s.Preview(stack.Net(inputs))
		assert.Equal(t, "planned "+want, work(read("net")))
		s.Up(stack.Net(inputs))
		assert.Equal(t, "settled "+want, work(read("net")))
	}
	inputs := stack.WithStorage().With(`rollout: {order: [c]}`)
	s.Up(stack.Net(inputs))
	assert.ElementsMatch(t, []string{"net-a-0", "net-b-0", "net-c-0"}, read("net").Starts)

	inputs = inputs.With(`{image: "node:2", instances: {b: null, d: {}}}`).Set("replaceClaims", c.Entries("data-net-a-0"))
	both(inputs, "starts[net-d-0] restarts[net-c-0 net-a-0] removals[net-b-0] claims[data-net-a-0] held[]")
	both(inputs, "starts[] restarts[] removals[] claims[] held[]")

	output := s.Up(stack.Net(inputs.With(`{image: "node:3", rollout: {only: [c]}}`)))
	held := read("net")
	assert.Equal(t, "held starts[] restarts[net-c-0] removals[] claims[] held[net-a-0 net-d-0]", work(held))
	require.NotEmpty(t, held.Warnings)
	for _, text := range slices.Concat(held.Warnings, held.Notes) {
		assert.Contains(t, strings.Join(strings.Fields(output), " "), strings.Join(strings.Fields(text), " "))
	}
}

func TestTheReportTellsARefusalFromAFailureAndHasNoSecret(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	read := reporting(t, c, s)
	s.Up(stack.Net(stack.ThreeNodes()))
	expect := func(outcome report.Outcome, causes ...string) {
		t.Helper()
		account := read("net")
		assert.Equal(t, outcome, account.Outcome)
		require.Len(t, account.Errors, len(causes))
		for i, cause := range causes {
			assert.Regexp(t, cause, account.Errors[i])
		}
	}

	s.PreviewFails(stack.Net(stack.ThreeNodes().With(`{maxUnavailable: 0, spread_hosts: true}`)))
	expect(report.Refused, `^(maxUnavailable|spread_hosts): `, `^(maxUnavailable|spread_hosts): `)

	c.Admit(func(resource string, object []byte) (patch, denial string) {
		if resource == "pods" && bytes.Contains(object, []byte("open-sesame")) {
			denial = "node:open-sesame is not signed"
		}
		return "", denial
	})
	s.UpFails(stack.Net(stack.ThreeNodes().Set("image", pulumi.ToSecret("node:open-sesame"))))
	expect(report.Refused, `would reject.*\[secret\] is not signed`)
	assert.Empty(t, read("net").Restarts)

	bad := stack.ThreeNodes().With(`{image: %q, rollout: {timeoutSeconds: 2}}`, cluster.NeverReadyImage)
	s.UpFails(stack.Net(bad))
	expect(report.Failed, `^net-a-0 was not Ready within`)
	assert.Equal(t, "failed starts[] restarts[net-a-0] removals[] claims[] held[net-b-0 net-c-0]", work(read("net")))

	s.Up(stack.Net(stack.ThreeNodes()))
	expect(report.Settled)
	s.UpFails(stack.Net(bad.With(`rollout: {onFailure: revert, timeoutSeconds: 5}`)))
	expect(report.Undone, `the last good template is back`)
}

func TestAKillLeavesNoEarlierResultBehind(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	s := stack.NewAmbush(t, c)
	read := reporting(t, c, s.Stack)
	s.Up(stack.Net(stack.ThreeNodes()))

	s.UpKilledAfter(stack.Net(stack.ThreeNodes().With(`image: "node:2"`)), `POST .*/eviction$`)

	assert.Equal(t, report.Failed, read("net").Outcome)
}

func TestAFolderThatCannotBeWrittenIsAnErrorBeforeAnythingChanges(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Env = append(s.Env, "NODENETWORK_REPORT="+filepath.Join(s.Dir, "Pulumi.yaml", "report"))
	s.AssertRefused(c, stack.Net(stack.ThreeNodes()), `NODENETWORK_REPORT: the report cannot be written: .*Pulumi.yaml`)
}
