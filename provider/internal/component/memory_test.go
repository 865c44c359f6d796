package component

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMemoryIsLimitedUnlessTheUserHasSetALimit(t *testing.T) {
	const users, onlyRead = 1 << 30, -1
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(users))

	t.Setenv("GOMEMLIMIT", "1GiB")
	limitMemory()
	assert.EqualValues(t, users, debug.SetMemoryLimit(onlyRead))

	t.Setenv("GOMEMLIMIT", "")
	limitMemory()
	assert.EqualValues(t, memoryLimit, debug.SetMemoryLimit(onlyRead))
}
