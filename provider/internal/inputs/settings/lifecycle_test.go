package settings

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
)

const (
	asks    = "lifecycle.isLeader = {exec: {command: [role]}}"
	getting = "lifecycle.canStop = {httpGet: {port: 80}}"
)

func TestBadStepsAndControlsAreRefusedWithTheirPaths(t *testing.T) {
	assertEachIsRefused(t, []problemCase{
		{"both handlers", edits(asks, "lifecycle.isLeader.httpGet = {port: 80}"), "lifecycle.isLeader: has exec and httpGet"},
		{"no handler", edits("lifecycle.canStop = {match: x}"), "lifecycle.canStop: needs a handler"},
		{"no command", edits("lifecycle.canStop = {exec: {command: []}}"), "lifecycle.canStop.exec.command: is required"},
		{"a mistyped step", edits("lifecycle.handover = {exec: {command: [x]}}"), `lifecycle.handover: did you mean "handOver"`},
		{"a bad expression", edits(asks, `lifecycle.isLeader.match = "(master"`), "lifecycle.isLeader.match: missing closing )"},
		{"handOver alone", edits("lifecycle.handOver = {exec: {command: [x]}}"), "lifecycle.handOver: needs isLeader"},
		{"handOver alone in an instance", edits("instances.a.lifecycle.handOver = {exec: {command: [x]}}"), "instances.a.lifecycle.handOver: needs isLeader"},
		{"an unknown container", edits(asks, "lifecycle.isLeader.container = nod"), `lifecycle.isLeader.container: did you mean "node"`},
		{"an unknown variable", edits(`lifecycle.canStop = {exec: {command: [x, "--to=$(node.id)"]}}`), `lifecycle.canStop.exec.command[1]: "$(node.id)", which is not a variable`},
		{"one in a path", edits(getting, `lifecycle.canStop.httpGet.path = "/$(Peer.name)"`), "lifecycle.canStop.httpGet.path: not a variable"},
		{"an unknown port", edits(getting, "lifecycle.canStop.httpGet.port = admin"), "lifecycle.canStop.httpGet.port: not the name of one"},
		{"a host", edits(getting, "lifecycle.canStop.httpGet.host = example.com"), "lifecycle.canStop.httpGet.host: cannot be set"},
		{"no time", edits(asks, "lifecycle.isLeader.timeoutSeconds = 0"), "lifecycle.isLeader.timeoutSeconds: too small"},
		{"a long script", edits("lifecycle.canStop = {exec: {command: [" + strings.Repeat("x", maxStepBytes) + "]}}"), "lifecycle.canStop: the limit is 16 KiB"},
		{"steps that nothing would run", edits(asks, "rollout.strategy = kubernetes"), "lifecycle.isLeader: has no effect"},
		{"a pause that nothing would keep", edits("rollout = {strategy: kubernetes, paused: true}"), "rollout.paused: has no effect"},
		{"an unknown canary", edits("rollout.only = [z]"), "rollout.only[0]: is not one of the instances"},
		{"no canary", edits("rollout.only = []"), "rollout.only: is empty"},
		{"the others twice", edits(`rollout.order = ["*", a, "*"]`), "rollout.order[2]: is used twice"},
	})
}

func TestAnInstanceReplacesWholeStepsAndInheritsTheOthers(t *testing.T) {
	network := parse(t, asks, getting, `instances.b.lifecycle = {canStop: {exec: {command: ["$(date)"]}}, handOver: {exec: {command: [x]}}}`)
	stepsOf := func(instance Instance) (steps lifecycle.Steps) {
		_, err := Decode(instance.Lifecycle, &steps)
		require.NoError(t, err)
		return steps
	}
	a, b := stepsOf(network.Instances[0]), stepsOf(network.Instances[1])
	assert.Nil(t, a[lifecycle.HandOver])
	assert.Equal(t, a[lifecycle.IsLeader], b[lifecycle.IsLeader])
	assert.Equal(t, &lifecycle.Step{Exec: &corev1.ExecAction{Command: []string{"$(date)"}}}, b[lifecycle.CanStop])
}

func TestWhatFollowsTheOthersGoesLast(t *testing.T) {
	var names []string
	for _, instance := range parse(t, "instances = {d: {}, c: {}, b: {}, a: {}}", `rollout.order = [c, "*", a]`).Instances {
		names = append(names, instance.Name)
	}
	assert.Equal(t, []string{"c", "b", "d", "a"}, names)
}
