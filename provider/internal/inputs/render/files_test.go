package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

func TestInstancesWithEqualFilesShareOneImmutableObject(t *testing.T) {
	objects := network(t, mountConf, "files.conf = {data: {f: x}, defaultMode: 256}",
		"instances = {a: {}, b: {files: {conf: {data: {f: x}}}}, c: {files: {conf: {data: {f: z}}}}}")
	require.Len(t, objects.Files, 2)
	shared, own := objects.Files[0], objects.Files[1]
	assert.Regexp(t, "^net-conf-[0-9a-f]{16}$", shared.Name)
	treetest.Equal(t, "true", at(t, shared, "immutable"))
	treetest.Equal(t, "{f: z}", at(t, own, "data"))
	for i, name := range []string{shared.Name, shared.Name, own.Name} {
		treetest.Equal(t, "[{name: conf, configMap: {name: "+name+", defaultMode: 256}}]", at(t, objects.StatefulSets[i], "spec.POD.volumes"))
	}
}

func TestAChangeOfFilesReachesOnlyTheInstancesThatMountThem(t *testing.T) {
	const mount = "instances.a.MAIN = {name: node, volumeMounts: [{name: conf, mountPath: /conf}]}"
	before, after := network(t, mount, "files.conf.data.f = x").StatefulSets, network(t, mount, "files.conf.data.f = z").StatefulSets
	assert.NotEqual(t, at(t, before[0], "spec.template"), at(t, after[0], "spec.template"))
	assert.Equal(t, before[1], after[1])
	assert.Empty(t, network(t, "files.conf.data.f = x").Files)
}

func TestAnInitContainersMountCountsToo(t *testing.T) {
	assert.Len(t, network(t, "files.conf.data.f = x", "POD.initContainers = [{name: i, image: x, volumeMounts: [{name: conf, mountPath: /c}]}]").Files, 1)
}

func TestSecretFilesBecomeASecretWhoseNameIsNotTheirPlainDigest(t *testing.T) {
	objects := network(t, mountConf, "files.conf = {secret: true, data: {password: hunter2}}")
	secret := objects.Files[0]
	assert.Equal(t, "Secret", secret.Kind)
	treetest.Equal(t, "!secret {password: aHVudGVyMg==}", at(t, secret, "data"))
	treetest.Equal(t, "[{name: conf, secret: {secretName: "+secret.Name+"}}]", at(t, objects.StatefulSets[0], "spec.POD.volumes"))

	assert.NotEqual(t, secret.Name, network(t, mountConf, "files.conf.data.password = hunter2").Files[0].Name)
	assert.Equal(t, secret.Name, network(t, mountConf, "files.conf = {secret: true, data: !secret {password: hunter2}}").Files[0].Name)
}

func TestUnknownFilesHaveUnknownNamesAndDistinctStandIns(t *testing.T) {
	objects := network(t, mountConf, "files.conf.data.f = !unknown", "instances.c = {}", "instances.b.files.conf = {secret: true, data: {g: x}}")
	require.Equal(t, []string{"net-conf-unknown-0", "net-conf-unknown-1"}, names(objects.Files))
	treetest.Equal(t, "!unknown", at(t, objects.Files[0], "metadata.name"))
	treetest.Equal(t, "!secret {f: !unknown , g: eA==}", at(t, objects.Files[1], "data"))
	treetest.Equal(t, "[{name: conf, configMap: {name: !unknown }}]", at(t, objects.StatefulSets[0], "spec.POD.volumes"))
}

func TestEmptyMapsThatTheServerWouldDropAreLeftOut(t *testing.T) {
	object := network(t, mountConf, "files.conf.data = {}", "annotations = {}").Files[0]
	assert.NotContains(t, object.Body.AsMap(), "data")
	assert.NotContains(t, at(t, object, "metadata").AsMap().AsMap(), "annotations")
}
