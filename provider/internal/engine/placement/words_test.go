package placement_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func TestOutcomesSayWhyEachHostIsOut(t *testing.T) {
	for key, outcome := range placement.Explained(t) {
		name, want, _ := strings.Cut(key, ":\n")
		assert.Equal(t, want, report.Cause(outcome.Cause)+"\n"+report.HostTable(outcome.Cause), name)
	}
}
