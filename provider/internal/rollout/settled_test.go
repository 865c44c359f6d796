package rollout

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSettledKeepsItsStoredForm(t *testing.T) {
	const stored = `[{"statefulSet":"net-a","revision":"1","replicas":2,"lost":[1]},{"statefulSet":"net-b","revision":"2","replicas":0}]`
	settled := Settled{"net-b": {Revision: "2"}, "net-a": {Revision: "1", Replicas: 2, Lost: []int{1}}}

	written, err := json.Marshal(settled)
	require.NoError(t, err)
	assert.JSONEq(t, stored, string(written))

	var read Settled
	require.NoError(t, json.Unmarshal([]byte(stored), &read))
	assert.Equal(t, settled, read)
}
