package settings

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

const (
	mountData  = "MAIN.volumeMounts = [{name: data, mountPath: /data}]"
	deviceData = "MAIN.volumeDevices = [{name: data, devicePath: /dev/data}]"
	onePort    = "spec: {ports: [{port: 1}]}"
)

func TestTheInputsThatKeepANetworkAsItWasAreChecked(t *testing.T) {
	assertEachIsRefused(t, []problemCase{
		{"a headless name that no Service can have", edits("headlessService.name = 1st"), "headlessService.name: starting with a letter"},
		{"a secret headless name", edits("headlessService.name = !secret peers"), "headlessService.name: names are public"},
		{"a misspelt field", edits("headlessService.port = []"), `headlessService.port: did you mean "ports"?`},
		{"two ports with no name", edits("headlessService.ports = [{port: 1, name: a}, {port: 2}]"), "headlessService.ports[1].name: must name each"},
		{"a headless node port", edits("headlessService.ports = [{port: 1, nodePort: 30001}]"), "headlessService.ports[0].nodePort: is not for a headless Service"},
		{"the journal", edits("headlessService.annotations = {nodenetwork/journal: x}"), `headlessService.annotations["nodenetwork/journal"]: is set by the component`},
		{"a release for good", edits("annotations = {nodenetwork/released: x}"), `annotations["nodenetwork/released"]: any other stack`},
		{"the headless Service's name", edits("headlessService.name = db", "services.a = {name: db, "+onePort+"}"), "services.a: with the headless Service"},
		{"one name twice", edits("services = {a: {name: db, " + onePort + "}, b: {name: db, " + onePort + "}}"), "services.b: with services.a"},
		{"one name for each node", edits("services.a = {name: db, perNode: true, " + onePort + "}"), "services.a.name: perNode makes several"},
		{"a name with a dot", edits("services.a = {name: d.b, " + onePort + "}"), "services.a.name: is not a valid name"},
		{"a claim label of ours", edits(mountData, "storage.data = {size: 1Gi, labels: {role: disk}}"), "storage.data.labels.role: is set by the component"},
		{"an inherited claim label of ours", edits(mountData, "instances = {a: {storage: {data: {labels: {tier: a}}}}}", "storage.data = {size: 1Gi, labels: {role: disk}}"), "storage.data.labels.role: is set by the component"},
		{"a mode in lower case", edits(mountData, "storage.data = {size: 1Gi, volumeMode: block}"), "storage.data.volumeMode: use one of Filesystem, Block"},
		{"a mounted device", edits(mountData, "storage.data = {size: 1Gi, volumeMode: Block}"), "storage.data.volumeMode: move it to volumeDevices"},
		{"a file system as a device", edits(deviceData, "storage.data = {size: 1Gi, volumeMode: Filesystem}"), "storage.data.volumeMode: move it to volumeMounts"},
		{"a selector with no values", edits(mountData, "storage.data = {size: 1Gi, selector: {matchExpressions: [{key: a, operator: In}]}}"), "storage.data.selector.matchExpressions[0].values: is required"},
		{"a takeover with no pacing", edits("takeOver = true", "rollout.strategy = kubernetes"), "takeOver: in all instances at once"},
	})
}

func TestADeviceCountsAsInUseAndWantsItsMode(t *testing.T) {
	assert.Empty(t, warningsOf(t, deviceData, "storage.data = {size: 1Gi, volumeMode: Block}"))
	assertProblems(t, warningsOf(t, deviceData, "storage.data.size = 1Gi"), "storage.data: set volumeMode to Block")
}

func TestSpellingOutTheHeadlessDefaultIsNoChange(t *testing.T) {
	assert.Equal(t, parse(t), parse(t, "headlessService = {ports: [], name: "+parse(t).HeadlessService()+"}"))
}

func TestGetNodesReadsOnlyTheHeadlessName(t *testing.T) {
	network, err := ParseNodeQuery(treetest.Value(t, "{network: db, namespace: ns, instances: {a: {}}, headlessService: {name: peers, ports: !unknown }}").AsMap())
	require.NoError(t, err)
	assert.Equal(t, "peers", network.HeadlessService())
}
