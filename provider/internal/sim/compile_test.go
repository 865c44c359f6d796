package sim

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAProgramJoinedFromItsInstancesIsWhatThePluginMakesOfTheWhole(t *testing.T) {
	for seed := range uint64(500) {
		for _, update := range Draw(seed).Updates {
			whole, err := compileWhole(update.Program)
			require.NoError(t, err)
			joined, err := compile(update.Program)
			require.NoError(t, err)
			require.Equal(t, whole, joined, "%s", update.Program)
		}
	}
}
