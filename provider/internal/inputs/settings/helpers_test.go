package settings

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

// problemCase is some edits to the default inputs, and the one problem that they cause, as "path: part of the message".
type problemCase struct {
	name  string
	edits []string
	want  string
}

func edits(list ...string) []string { return list }

func parse(t *testing.T, edits ...string) Network {
	t.Helper()
	network, _, err := ParseNetwork("resource", treetest.Network(t, edits...))
	require.NoError(t, err)
	return network
}

func faultsOf(t *testing.T, edits ...string) Problems {
	t.Helper()
	_, _, err := ParseNetwork("resource", treetest.Network(t, edits...))
	var faults Problems
	require.ErrorAs(t, err, &faults)
	return faults
}

func warningsOf(t *testing.T, edits ...string) Problems {
	t.Helper()
	_, warnings, err := ParseNetwork("resource", treetest.Network(t, edits...))
	require.NoError(t, err)
	return warnings
}

func assertProblems(t *testing.T, got Problems, want ...string) {
	t.Helper()
	require.Len(t, got, len(want), got.Error())
	for i, problem := range got {
		path, message, _ := strings.Cut(want[i], ": ")
		assert.Equal(t, treetest.Expand(path), problem.Path)
		assert.Contains(t, problem.Message, message)
	}
}

func assertEachIsRefused(t *testing.T, cases []problemCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { assertProblems(t, faultsOf(t, c.edits...), c.want) })
	}
}
