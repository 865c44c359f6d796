package manifest

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// FuzzInputs takes any file through reading, validation, rendering and writing, and then again with secrets and
// unknowns strewn over it. Nothing may panic, and kubectl must read back exactly what was rendered.
func FuzzInputs(f *testing.F) {
	seeds, err := filepath.Glob("../render/testdata/golden/*.inputs.yaml")
	require.NoError(f, err)
	for i, path := range seeds {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(strings.ReplaceAll(string(text), "!secret ", ""), uint64(i))
	}
	f.Add(inputs+`services: {p2p: &s {perNode: true, spec: {type: NodePort, ports: [{port: 1}]}}, rpc: {<<: *s, instance: a}}
rollout: {order: [b], timeoutSeconds: 5}
externallyManaged: [spec.replicas]`, uint64(0))

	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		file, err := read(strings.NewReader(text))
		if err != nil {
			return
		}
		out, _, err := run(text)
		if renderBoth(t, file.inputs); err == nil {
			network, _, err := settings.ParseNetwork("", file.inputs)
			require.NoError(t, err)
			written, objects := readAsKubectl(t, out), documents(network)
			require.Len(t, written, len(objects))
			for i, object := range objects {
				want, err := json.Marshal(object)
				require.NoError(t, err)
				require.JSONEq(t, string(want), string(written[i]))
			}
		}
		if strewn := strew(rand.New(rand.NewPCG(seed, 0)), property.New(file.inputs)); strewn.IsMap() {
			renderBoth(t, strewn.AsMap())
		}
	})
}

// renderBoth tries the inputs on everything that takes any, and returns the objects of the NodeNetwork.
func renderBoth(t *testing.T, inputs property.Map) []render.Object {
	if deployment, _, err := settings.ParseDeployment("proxy", inputs); err == nil {
		render.Deployment(deployment)
	}
	if query, err := settings.ParseNodeQuery(inputs); err == nil {
		render.Nodes(query)
	}
	network, _, err := settings.ParseNetwork("", inputs)
	if err != nil {
		return nil
	}
	for _, instance := range network.Instances {
		_, err := settings.Decode(instance.Template, &corev1.PodTemplateSpec{})
		require.NoError(t, err, "a template that passes must decode for the forecast")
	}
	return render.Network(network).All()
}

func strew(random *rand.Rand, v property.Value) property.Value {
	switch {
	case random.IntN(50) == 0:
		return tree.Unknown
	case v.IsArray():
		items := tree.Items(v)
		for i := range items {
			items[i] = strew(random, items[i])
		}
		v = tree.List(items...)
	case v.IsMap():
		fields := tree.Fields{}
		for key, field := range v.AsMap().AllStable {
			fields[key] = strew(random, field)
		}
		v = property.New(fields)
	}
	return v.WithSecret(random.IntN(20) == 0)
}
