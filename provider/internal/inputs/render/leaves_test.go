package render_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

// Any choice of these makes a valid template. They favour what a typed struct would drop, and what rendering edits.
var templateParts = []string{
	`template.metadata.labels = {app: x, empty: ""}`,
	`template.metadata.annotations = {a: "on", b: "0123"}`,
	"POD.hostNetwork = false",
	"POD.terminationGracePeriodSeconds = 0",
	`POD.priorityClassName = ""`,
	"POD.securityContext = {}",
	"POD.imagePullSecrets = []",
	"POD.volumes = [{name: z, emptyDir: {}}, {name: y, hostPath: {path: /y}}]",
	"POD.tolerations = [{key: z}, {operator: Exists}]",
	"POD.initContainers = [{name: z, image: x, stdin: false}, {name: y, image: x, restartPolicy: Always}]",
	"POD.containers[1] = {name: aside, image: x, resources: {limits: {cpu: 0.5, memory: 1024Mi}}}",
	"POD.affinity.nodeAffinity.PREFERRED = [{weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}]}}]",
	"POD.affinity.podAffinity.REQUIRED = [{topologyKey: rack, labelSelector: {}}]",
	"POD.affinity.podAntiAffinity.REQUIRED = [{topologyKey: z}, {topologyKey: y, namespaces: []}]",
	"POD.affinity.podAntiAffinity.PREFERRED = [{weight: 100, podAffinityTerm: {topologyKey: z}}]",
	"POD.topologySpreadConstraints = [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}]",
	`MAIN.args = [z, "", y, y]`,
	`MAIN.env = [{name: Z, value: ""}, {name: Y, value: $(Z)}]`,
	"MAIN.ports = [{containerPort: 2, hostPort: 0}, {containerPort: 1}]",
}

// scramble adds fields newer than our libraries, and makes subtrees secret or unknown.
func scramble(random *rand.Rand, v property.Value, key string) property.Value {
	switch {
	case random.IntN(60) == 0:
		return tree.Unknown
	case v.IsArray():
		items := v.AsArray().AsSlice()
		for i := range items {
			items[i] = scramble(random, items[i], "")
		}
		v = tree.List(items...)
	case v.IsMap():
		fields := tree.Fields{}
		for name, field := range v.AsMap().AllStable {
			fields[name] = scramble(random, field, name)
		}
		if key == "spec" || key == "affinity" || key == "metadata" || !fields["image"].IsNull() {
			fields[fmt.Sprint("newer", random.IntN(3))] = anyValue(random, 3)
		}
		v = property.New(fields)
	}
	return v.WithSecret(random.IntN(15) == 0)
}

func anyValue(random *rand.Rand, depth int) property.Value {
	leaves := []property.Value{
		property.New(false), property.New(""), tree.Int(0), property.New(random.Float64()), tree.List(), tree.Map(nil), tree.Unknown,
	}
	if depth == 0 || random.IntN(3) == 0 {
		return leaves[random.IntN(len(leaves))].WithSecret(random.IntN(8) == 0)
	}
	first, second := anyValue(random, depth-1), anyValue(random, depth-1)
	if random.IntN(2) == 0 {
		return tree.List(first, second)
	}
	return tree.Map(tree.Fields{"env": first, "a.b/c": second})
}

// requireLeaves fails unless each leaf is in its place, and secret exactly if it was.
func requireLeaves(t *testing.T, want, got property.Value, path string) {
	require.Equal(t, want.Secret(), got.Secret(), "secrecy of %s", path)
	switch {
	case want.IsMap():
		require.True(t, got.IsMap(), path)
		for key := range want.AsMap().Keys() {
			requireLeaves(t, tree.Get(want, key), tree.Get(got, key), path+"."+key)
		}
	case want.IsArray():
		require.True(t, got.IsArray(), path)
		require.GreaterOrEqual(t, got.AsArray().Len(), want.AsArray().Len(), path)
		for i, item := range tree.Items(want) {
			requireLeaves(t, item, tree.Items(got)[i], fmt.Sprintf("%s[%d]", path, i))
		}
	default:
		require.Equal(t, want.WithSecret(false), got.WithSecret(false), path)
	}
}

func TestEveryLeafOfAGeneratedTemplateReachesTheObject(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		edits := []string{mountConf, "files.conf.data.f = x"}
		for _, part := range append([]string{"spreadHosts = true", "spreadHostsRequired = true", "spreadZones = true"}, templateParts...) {
			if random.IntN(2) == 0 {
				edits = append(edits, part)
			}
		}
		inputs := treetest.Network(t, edits...)
		template := scramble(random, inputs.Get("template"), "")
		set := render.Network(parseNetwork(t, inputs.Set("template", template))).StatefulSets[0]
		requireLeaves(t, template, at(t, set, "spec.template"), fmt.Sprint("seed ", seed, ": template"))
	}
}
