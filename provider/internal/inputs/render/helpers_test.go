package render_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

const mountConf = "MAIN.volumeMounts = [{name: conf, mountPath: /conf}]"

func parseNetwork(t testing.TB, inputs property.Map) settings.Network {
	t.Helper()
	network, _, err := settings.ParseNetwork("", inputs)
	require.NoError(t, err)
	return network
}

func network(t *testing.T, edits ...string) render.Objects {
	t.Helper()
	return render.Network(parseNetwork(t, treetest.Network(t, edits...)))
}

func deployment(t *testing.T, edits ...string) []render.Object {
	t.Helper()
	parsed, _, err := settings.ParseDeployment("", treetest.Deployment(t, edits...))
	require.NoError(t, err)
	return render.Deployment(parsed)
}

func at(t *testing.T, object render.Object, path string) property.Value {
	t.Helper()
	return treetest.At(t, property.New(object.Body), path)
}

func names(objects []render.Object) []string {
	var names []string
	for _, object := range objects {
		names = append(names, object.Name)
	}
	return names
}
