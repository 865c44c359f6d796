// Package drift_test has the cluster differ from Pulumi's state, through edits by hand and updates that were not saved.
package drift_test

import (
	"testing"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

var nodes = cluster.Nodes("net")

func TestMain(m *testing.M) { cluster.Share(m) }
