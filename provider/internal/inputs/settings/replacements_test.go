package settings_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

const someUID = "6f1c1d0e-5b0a-4c57-9a55-0d8f6c1f2b7e"

func parseEntries(t *testing.T, entries string, edits ...string) (settings.Network, error) {
	edits = append(edits, "instances.b.statefulSetName = legacy", "replaceClaims = "+strings.ReplaceAll(entries, "UID", someUID))
	network, _, err := settings.ParseNetwork("net", treetest.Network(t, edits...))
	return network, err
}

func TestEntriesOfReplaceClaimsAreReadAsPeoplePasteThem(t *testing.T) {
	network, err := parseEntries(t, `["my-data-legacy-10@UID", " data-net-a-0 @ `+strings.ToUpper(someUID)+`\n", data-net-a-0@UID, data-net-removed-0@UID]`)
	require.NoError(t, err)
	assert.Equal(t, []settings.Replacement{
		{Entry: "data-net-a-0@" + someUID, Path: "replaceClaims[1]"},
		{Entry: "data-net-removed-0@" + someUID, Path: "replaceClaims[3]"},
		{Entry: "my-data-legacy-10@" + someUID, Path: "replaceClaims[0]"},
	}, network.Replacements)
}

func TestABadEntryOfReplaceClaimsIsRefusedWithItsPath(t *testing.T) {
	for entries, says := range map[string]string{
		`[data-net-a-0]`:                        `replaceClaims\[0\]: .* does not end in a UID: .*kubectl get pvc`,
		`[data-net-a-0@UID, data-net-b-0@1234]`: `replaceClaims\[1\]: .* does not end in a UID`,
		`[data-net-a-0@UID@UID]`:                `replaceClaims\[0\]: .* does not end in a UID`,
		`["@UID"]`:                              `replaceClaims\[0\]: .* does not begin with the name`,
		`[default/data-net-a-0@UID]`:            `replaceClaims\[0\]: .* does not begin with the name`,
		`[net-a-0@UID]`:                         `replaceClaims\[0\]: .* is not a claim of the network "net"`,
		`[data-other-a-0@UID]`:                  `replaceClaims\[0\]: .* is not a claim of the network "net"`,
		`[!secret data-net-a-0@UID]`:            `replaceClaims\[0\]: is a secret`,
		`[!unknown ]`:                           `replaceClaims\[0\]: is not known yet`,
		`data-net-a-0@UID`:                      `replaceClaims: must be a list`,
	} {
		_, err := parseEntries(t, entries)
		assert.Regexp(t, says, err, entries)
	}
	_, err := parseEntries(t, `[data-net-a-0@UID]`, "rollout = {strategy: kubernetes, prePull: true}")
	assert.Regexp(t, `rollout.prePull: has no effect.*\nreplaceClaims: has no effect`, err)
}
