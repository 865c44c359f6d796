package render_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

func BenchmarkParseAndRenderTheMostInstances(b *testing.B) {
	text, err := os.ReadFile("testdata/golden/merging.inputs.yaml")
	require.NoError(b, err)
	inputs := treetest.Edit(b, treetest.Value(b, string(text)), "spreadHostsRequired = true", "replicas = 10")
	instances := tree.Fields{}
	for i := range settings.MaxInstances {
		instances[fmt.Sprint("i", i)] = tree.Get(inputs, "instances", "overrides")
	}
	inputs = tree.Set(inputs, property.New(instances), "instances")

	b.ReportAllocs()
	for b.Loop() {
		render.Network(parseNetwork(b, inputs.AsMap()))
	}
}
