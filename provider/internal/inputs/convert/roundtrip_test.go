package convert

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// choices holds no default, so that a rendered set can be compared with its source as it is.
var choices = [][]string{
	{"spec.replicas", "1", "0", "3"},
	{"spec.POD.containers[1]", "{name: log, image: log}", "{name: log, image: log, args: [-v]}", "{name: proxy, image: proxy}"},
	{"spec.POD.initContainers", "null", "[{name: i, image: i}, {name: j, image: j}]", "[{name: j, image: j}, {name: i, image: i}]", "[{name: i, image: k}]"},
	{"spec.MAIN.image", "db", "db2"},
	{"spec.MAIN.args", "null", "[a]", "[a, b]"},
	{"spec.MAIN.env", "null", "[{name: A, value: x}, {name: B}]", "[{name: B}, {name: A, value: x}]", "[{name: A, value: z}, {name: B}, {name: C}]",
		"[{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: B}]"},
	{"spec.MAIN.readinessProbe", "null", "{tcpSocket: {port: 1}, periodSeconds: 2}", "{exec: {command: [ok]}, periodSeconds: 2}", "{tcpSocket: {port: 1}}"},
	{"spec.MAIN.resources", "null", "{requests: {cpu: 1m}}", "{requests: {cpu: 1m, memory: 1Gi}}", "{limits: {cpu: 2m}}"},
	{"spec.MAIN.securityContext", "null", "{}", "{privileged: false}", "{privileged: true, capabilities: {}}"},
	{"spec.MAIN.volumeMounts", "null", "[{name: v, mountPath: /a}, {name: v, mountPath: /b}]", "[{name: v, mountPath: /a, readOnly: true}, {name: v, mountPath: /b}]"},
	{"spec.POD.volumes", "[{name: v, emptyDir: {}}]", "[{name: v, configMap: {name: c}}, {name: w, emptyDir: {}}]", "[{name: w, emptyDir: {}}, {name: v, emptyDir: {}}]"},
	{"spec.POD.tolerations", "null", "[{operator: Exists}]", "[{key: k}]"},
	{"spec.template.metadata.annotations", "null", `{a: ""}`, "{a: x, b: x}"},
	{"spec.volumeClaimTemplates[0].metadata", "{name: data}", "{name: data, labels: {a: x}}", "{name: data, labels: {a: z, b: x}}", "{name: wal}"},
	{"spec.volumeClaimTemplates[0].spec.resources.requests.storage", "1Gi", "2Gi"},
	{"spec.volumeClaimTemplates[0].spec.accessModes", "[ReadWriteOnce]", "[ReadWriteMany]"},
	{"spec.volumeClaimTemplates[0].spec.storageClassName", "null", `""`, "fast"},
	{"spec.volumeClaimTemplates[0].spec.selector", "null", "{matchLabels: {a: x}}", "{matchLabels: {a: x, b: x}}"},
}

func TestRandomSetsRenderBackAsTheyWere(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choice []string) string { return choice[0] + " = " + choice[1+random.IntN(len(choice)-1)] }
		usual, sets := each(choices, pick), make([]property.Value, 1+random.IntN(5))
		for i := range sets {
			edits := slices.Clone(usual)
			for range random.IntN(8) {
				at := random.IntN(len(choices))
				edits[at] = pick(choices[at])
			}
			sets[i] = withoutNulls(statefulSet(t, fmt.Sprintf("db-%d", i), append(edits, "spec.MAIN.workingDir = /shared")...))
		}

		inputs, _ := converted(t, sets...)
		require.Equal(t, "/shared", tree.Text(treetest.At(t, inputs, "MAIN.workingDir")), "seed %d: nothing moved up", seed)
		for i, got := range rendered(t, inputs)[1 : 1+len(sets)] {
			want := treetest.Edit(t, sets[i], fmt.Sprintf(`spec.template.metadata.labels = {app: db, set: db-%d, role: node, network: %s, instance: "%s"}`,
				i, tree.Text(tree.Get(inputs, "network")), keysOf(tree.Get(inputs, "instances"))[i]))
			for _, path := range []string{"metadata.name", "spec.serviceName", "spec.replicas", "spec.template", "spec.volumeClaimTemplates"} {
				require.Equal(t, tree.Plain(treetest.At(t, want, path)), tree.Plain(treetest.At(t, got, path)), "seed %d: %s", seed, path)
			}
		}
	}
}

func TestANetworksOwnObjectsGiveItsInputsBack(t *testing.T) {
	const written = `
network: net
namespace: ns
replicas: 2
maxUnavailable: 2
spreadHosts: true
spreadZonesRequired: true
labels: {team: data}
annotations: {owner: me}
template: {spec: {containers: [{name: node, image: "node:1", volumeMounts: [{name: config, mountPath: /c}, {name: keys, mountPath: /k}]}]}}
storage: {data: {size: 1Gi, labels: {backup: daily}}}
files: {config: {data: {a.toml: x}}, keys: {secret: true, defaultMode: 256, data: {key: k}}}
lifecycle: {canStop: {exec: {command: [ok]}, timeoutSeconds: 5}}
instances: {a: {}, b: {}, c: {replicas: 1, image: "node:2", statefulSetName: old, files: {config: {data: {b.toml: z}}}}}
headlessService: {name: peers, annotations: {scrape: "true"}}
services:
  rpc: {instance: a, name: api, spec: {ports: [{port: 1}]}}
  p2p: {perNode: true, spec: {type: NodePort, ports: [{port: 2}]}}
  admin: {perNode: true, instance: b, spec: {ports: [{port: 3}]}}
`
	inputs, _ := converted(t, rendered(t, treetest.Value(t, written))...)
	assert.Equal(t, tree.Plain(treetest.Value(t, strings.Replace(written, "rpc:", "api:", 1))), tree.Plain(inputs))
}

// asStored leaves out the spelling of a template, and with it the digest.
func asStored(object property.Value) any {
	if tree.Text(tree.Get(object, "kind")) == setKind {
		object = put(tidied[appsv1.StatefulSet](object), property.Value{}, "metadata", "annotations", naming.DigestAnnotation)
	}
	return tree.Plain(object)
}

func TestTheGoldenNetworksRenderAlikeOnceConverted(t *testing.T) {
	paths, err := filepath.Glob("../render/testdata/golden/*.inputs.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, "deployment") }) {
		written, err := os.ReadFile(path)
		require.NoError(t, err)
		objects := rendered(t, treetest.Value(t, strings.ReplaceAll(string(written), "!secret ", "")))
		inputs, _ := converted(t, objects...)
		assert.ElementsMatch(t, each(objects, asStored), each(rendered(t, inputs), asStored), path)
	}
}
