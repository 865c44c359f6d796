// Package inputs_test follows values, secrets, files and Services from the program to the cluster and the state.
package inputs_test

import (
	"testing"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

var nodes = cluster.Nodes("net")

func TestMain(m *testing.M) { cluster.Share(m) }
