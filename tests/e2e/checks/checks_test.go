// Package checks_test shows what is refused before an update, because a node could not come back or an object is not the network's.
package checks_test

import (
	"testing"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

var nodes = cluster.Nodes("net")

func TestMain(m *testing.M) { cluster.Share(m) }
