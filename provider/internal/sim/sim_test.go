package sim

import (
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTenThousandHistoriesKeepThePromises(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	tally := Soak(1, 10_000, UntilBroken)
	if seed := tally.FirstBroken; seed != 0 {
		var story strings.Builder
		Tell(seed, &story)
		t.Fatalf("%s`make soak SEED=%d` tells this again.", &story, seed)
	}

	// A history in which nothing happens keeps every promise.
	for kind, count := range tally.Faults {
		assert.Greater(t, count, 100, "faults of the kind %s", FaultKind(kind))
	}
	assert.Greater(t, min(tally.replaced, tally.recreated, tally.takenOver, tally.resized, tally.pulled, tally.provisioned, tally.commanded), 100, "%+v", tally.Deeds)
	for _, exit := range []Exit{Succeeded, Refused, Failed, Killed} {
		assert.Greater(t, tally.Exits[exit], 1000, "how often the update %s", exit)
	}
}

func TestASeedAlwaysTellsTheSameStory(t *testing.T) {
	for seed := range uint64(200) {
		var first, second strings.Builder
		Tell(seed, &first)
		Tell(seed, &second)
		require.Contains(t, first.String(), "pulumi up")
		require.Equal(t, first.String(), second.String())
	}
}
