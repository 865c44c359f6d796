package settings

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

func TestAnInstanceMergesOverTheNetwork(t *testing.T) {
	const (
		main    = "spec.containers[0]"
		patch   = "instances.a.MAIN.name = node"
		volumes = "POD.volumes = [{name: x, emptyDir: {}}, {name: y, emptyDir: {}}]"
	)
	for _, c := range []struct {
		name     string
		edits    []string
		at, want string
	}{
		{"maps merge", edits("POD.nodeSelector = {a: x, b: x}", "instances.a.POD.nodeSelector = {b: y, c: y}"), "spec.nodeSelector", "{a: x, b: y, c: y}"},
		{"false overrides", edits("POD.hostNetwork = true", "instances.a.POD.hostNetwork = false"), "spec.hostNetwork", "false"},
		{"0 overrides", edits("POD.priority = 5", "instances.a.POD.priority = 0"), "spec.priority", "0"},
		{"empty text overrides", edits("POD.priorityClassName = high", "instances.a.POD.priorityClassName = ''"), "spec.priorityClassName", "''"},
		{"null inherits", edits("POD.priority = 5", "instances.a.POD.priority = null"), "spec.priority", "5"},
		{"containers merge by name, and new ones follow in order",
			edits("POD.initContainers = [{name: p, image: x, args: [a]}, {name: q, image: x}]", "instances.a.POD.initContainers = [{name: s, image: y}, {name: p, image: y}, {name: r, image: y}]"),
			"spec.initContainers", "[{name: p, image: y, args: [a]}, {name: q, image: x}, {name: s, image: y}, {name: r, image: y}]"},
		{"a variable replaces whole, in its place",
			edits("MAIN.env = [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: B, value: b}]", patch, "instances.a.MAIN.env = [{name: C}, {name: A, value: a}]"),
			main + ".env", "[{name: A, value: a}, {name: B, value: b}, {name: C}]"},
		{"a volume replaces whole, in its place", edits(volumes, "instances.a.POD.volumes = [{name: x, hostPath: {path: /x}}]"),
			"spec.volumes", "[{name: x, hostPath: {path: /x}}, {name: y, emptyDir: {}}]"},
		{"a mount replaces by its path", edits(volumes, "MAIN.volumeMounts = [{name: x, mountPath: /a, readOnly: true}]", patch, "instances.a.MAIN.volumeMounts = [{name: x, mountPath: /b}, {name: y, mountPath: /a}]"),
			main + ".volumeMounts", "[{name: y, mountPath: /a}, {name: x, mountPath: /b}]"},
		{"a probe replaces", edits(patch, "instances.a.MAIN.readinessProbe = {exec: {command: [x]}}"), main + ".readinessProbe", "{exec: {command: [x]}}"},
		{"other lists replace", edits("MAIN.ports = [{containerPort: 1}]", patch, "instances.a.MAIN.ports = [{containerPort: 2}]"), main + ".ports", "[{containerPort: 2}]"},
		{"an empty list replaces", edits("MAIN.args = [a]", patch, "instances.a.MAIN.args = []"), main + ".args", "[]"},
		{"an empty list of variables adds none", edits("MAIN.env = [{name: A}]", patch, "instances.a.MAIN.env = []"), main + ".env", "[{name: A}]"},
		{"newer fields merge too", edits("POD.newer = {a: 1, env: [{name: x}]}", "instances.a.POD.newer = {b: 0, env: [{name: y}]}"), "spec.newer", "{a: 1, b: 0, env: [{name: y}]}"},

		{"the network's image beats its template", edits("image = x"), main + ".image", "x"},
		{"an instance's template beats the network's image", edits("image = x", patch, "instances.a.MAIN.image = y"), main + ".image", "y"},
		{"an instance's image beats all", edits("image = x", patch, "instances.a.MAIN.image = y", "instances.a.image = z"), main + ".image", "z"},
		{"an instance's image is for the network's first container", edits("instances.a.MAIN = {name: side, image: y}", "instances.a.image = z"), main + ".image", "z"},

		{"a secret leaf stays one leaf", edits("MAIN.env = [{name: A, value: !secret a}]", patch, "instances.a.MAIN.env = [{name: B, value: b}]"),
			main + ".env", "[{name: A, value: !secret a}, {name: B, value: b}]"},
		{"a secret map stays secret, keys and all", edits("POD.nodeSelector = !secret {a: x}", "instances.a.POD.nodeSelector = {b: y}"), "spec.nodeSelector", "!secret {a: x, b: y}"},
		{"a secret list stays secret", edits("MAIN.env = [{name: A}]", patch, "instances.a.MAIN.env = !secret [{name: B}]"), main + ".env", "!secret [{name: A}, {name: B}]"},
		{"what a secret list is beside stays plain", edits("MAIN.env = [{name: A}]", patch, "instances.a.MAIN.env = !secret [{name: B}]"), main + ".image", "node:1"},
		{"a secret instance keeps its image secret", edits("instances.a = !secret {image: x}"), main + ".image", "!secret x"},
		{"a plain value that replaces a secret is plain", edits("MAIN.image = !secret x", "instances.a.image = y"), main + ".image", "y"},

		{"an unknown leaf stays one leaf", edits("POD.nodeSelector = {a: !unknown }", "instances.a.POD.nodeSelector = {b: y}"), "spec.nodeSelector", "{a: !unknown , b: y}"},
		{"merging into an unknown map gives an unknown there only", edits("POD.nodeSelector = !unknown", "instances.a.POD.nodeSelector = {b: y}"),
			"spec", "{nodeSelector: !unknown , containers: [{name: node, image: 'node:1', readinessProbe: {tcpSocket: {port: 3001}}}]}"},
		{"an unknown name makes its list unknown", edits("MAIN.env = [{name: !unknown }]", patch, "instances.a.MAIN.env = [{name: B}]"), main + ".env", "!unknown"},
		{"a list replaces an unknown one", edits("MAIN.args = !unknown", patch, "instances.a.MAIN.args = [a]"), main + ".args", "[a]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			treetest.Equal(t, c.want, treetest.At(t, parse(t, c.edits...).Instances[0].Template, c.at))
		})
	}
}

func TestOneInstancesSettingsDoNotReachAnother(t *testing.T) {
	network := parse(t, "replicas = 3", "instances.a = {replicas: 0, image: x, template: {spec: {containers: [{name: node, args: [y]}]}}}")
	assert.Equal(t, 0, network.Instances[0].Replicas)
	assert.Equal(t, parse(t, "replicas = 3").Instances[1], network.Instances[1])
}

func TestStorageMergesByNameAndThenByField(t *testing.T) {
	network := parse(t, "storage = {data: {size: 1024Mi, storageClassName: fast}, logs: {size: 1.5Gi}}",
		"instances.a.storage = {data: {size: !secret 2Gi, accessModes: [ReadWriteOncePod]}, cache: {size: 1G, storageClassName: ''}}")
	own, inherited := network.Instances[0].Storage, network.Instances[1].Storage
	require.Len(t, own, 3)
	require.Len(t, inherited, 2)

	assert.Equal(t, []string{"instances.a.storage.cache", "instances.a.storage.data", "storage.logs"}, []string{own[0].Path, own[1].Path, own[2].Path})
	treetest.Equal(t, "''", own[0].StorageClassName)
	treetest.Equal(t, "!secret 2Gi", own[1].Size)
	treetest.Equal(t, "fast", own[1].StorageClassName)
	treetest.Equal(t, "[ReadWriteOncePod]", own[1].AccessModes)
	treetest.Equal(t, "1536Mi", own[2].Size)
	treetest.Equal(t, "1Gi", inherited[0].Size)
	treetest.Equal(t, "[ReadWriteOnce]", inherited[0].AccessModes)
}

func TestFilesMergeByNameThenByFieldAndByFile(t *testing.T) {
	files := parse(t, "MAIN.volumeMounts = [{name: conf, mountPath: /conf}]", "files.conf = {data: {x: a, y: a}, defaultMode: 256}",
		"instances.a.files.conf = {secret: true, data: {y: '', z: !secret b}}").Instances[0].Files
	require.Len(t, files, 1)
	assert.True(t, files[0].Secret)
	treetest.Equal(t, "{x: a, y: '', z: !secret b}", files[0].Data)
	treetest.Equal(t, "256", files[0].DefaultMode)
}
