// Package options_test tries Pulumi's resource options, its flags and the Kubernetes provider's settings.
package options_test

import (
	"testing"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

var nodes = cluster.Nodes("net")

func TestMain(m *testing.M) { cluster.Share(m) }
