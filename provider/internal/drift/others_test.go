package drift

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneRuleForWhatOthersHaveWritten(t *testing.T) {
	const (
		ours = manager + ` Apply 1 "f:clusterIP": {}`
		port = `"f:ports": {"k:{\"port\":2,\"protocol\":\"TCP\"}": {".": {}, "f:name": {}, "f:port": {}}}`
	)
	for _, test := range []struct {
		name, live, wanted string
		managers, left     []string
		want               Other
	}{
		{"an equal value", `{"type": "a"}`, `{"type": "a"}`, []string{ours, `oncall Update 2 "f:type": {}`}, nil, Other{Equal: true}},
		{"another value", `{"type": "b"}`, `{"type": "a"}`, []string{ours, `oncall Update 2 "f:type": {}`}, nil, Other{Contradicts: []string{"spec.type"}, Conflicts: true}},
		{"a field that the program lacks", `{"type": "b"}`, `{}`, []string{ours, `oncall Update 2 "f:type": {}`}, nil, Other{Unset: []string{"spec.type"}}},
		{"a field that is left to others", `{"type": "b"}`, `{"type": "a"}`, []string{ours, `oncall Update 2 "f:type": {}`}, []string{"spec.type"}, Other{}},
		{"an edit of a value that both own", `{"type": "a"}`, `{"type": "b"}`, []string{manager + ` Apply 1 "f:type": {}`, `oncall Apply 2 "f:type": {}`}, nil, Other{Conflicts: true}},
		{"a selector with one more key", `{"selector": {"a": "1", "b": "2"}}`, `{"selector": {"a": "1"}}`, []string{ours, `oncall Update 2 "f:selector": {}`}, nil,
			Other{Contradicts: []string{"spec.selector"}, Conflicts: true}},
		{"a list within a list that is wider", `{"terms": [{"values": ["a", "b"]}]}`, `{"terms": [{"values": ["a"]}]}`, []string{ours, `oncall Update 2 "f:terms": {}`}, nil,
			Other{Contradicts: []string{"spec.terms"}, Conflicts: true}},
		{"another number for a port of the program's", `{"ports": [{"name": "rpc", "port": 2, "protocol": "TCP"}]}`, `{"ports": [{"name": "rpc", "port": 1}]}`, []string{ours, "oncall Update 2 " + port}, nil,
			Other{Contradicts: []string{`spec.ports[port=2,protocol="TCP"].name`, `spec.ports[port=2,protocol="TCP"].port`}, Conflicts: true}},
	} {
		t.Run(test.name, func(t *testing.T) {
			others := OthersOf(object(t, test.live, test.managers...), object(t, test.wanted), test.left)
			require.Len(t, others, 1)
			test.want.Manager, test.want.Time = "oncall", others[0].Time
			assert.Equal(t, test.want, others[0])
		})
	}
}

func TestAWriteTakesWhatItSetsOrRemovesAndLeavesTheRest(t *testing.T) {
	live := object(t, `{"type": "a", "clusterIP": "a", "externalName": "a"}`, `kubectl-edit Update 2 "f:clusterIP": {}, "f:externalName": {}, "f:type": {}`)

	entries, err := Reclaimed(live, Write{Manager: manager, Former: object(t, `{"type": "a", "clusterIP": "a", "externalName": "ours"}`).Object, Next: object(t, `{"type": "b"}`).Object})

	require.NoError(t, err)
	fields := map[string]string{}
	for _, entry := range entries {
		fields[entry.Manager] = entry.FieldsV1.GetRawString()
	}
	assert.Equal(t, map[string]string{"by-kubectl-edit": `{"f:spec":{"f:externalName":{}}}`, manager: `{"f:spec":{"f:clusterIP":{},"f:type":{}}}`}, fields)
}
