package evidence

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
)

func TestOnlyAnEventThatExplainsThePresentStateIsQuoted(t *testing.T) {
	event := func(kind, reason, container, message string) *corev1.Event {
		return &corev1.Event{Type: kind, Reason: reason, Message: message, InvolvedObject: corev1.ObjectReference{FieldPath: "spec.containers{" + container + "}"}}
	}
	var (
		noHost    = event("Warning", "FailedScheduling", "", "0/3 nodes are available")
		scheduled = event("Normal", "Scheduled", "", "assigned")
		noMount   = event("Warning", "FailedMount", "", "timed out")
		pulling   = event("Normal", "Pulling", "node", "Pulling image")
		pulled    = event("Normal", "Pulled", "node", "Successfully pulled")
		unready   = event("Warning", "Unhealthy", "node", "Readiness probe failed: behind")
		sidecar   = event("Warning", "Unhealthy", "exporter", "Readiness probe failed: 500")
		killed    = event("Warning", "Unhealthy", "node", "Liveness probe failed: refused")
		creating  = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}
		running   = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
		exited    = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}
	)
	for name, test := range map[string]struct {
		state       corev1.ContainerState
		newestFirst []*corev1.Event
		want        *corev1.Event
	}{
		"a slow pull":             {creating, []*corev1.Event{scheduled, pulling, noMount}, pulling},
		"a volume":                {creating, []*corev1.Event{noMount, scheduled}, noMount},
		"stages that are over":    {creating, []*corev1.Event{pulled, noMount}, nil},
		"a host found in the end": {creating, []*corev1.Event{scheduled, noHost}, nil},
		"its own probe":           {running, []*corev1.Event{sidecar, unready, noMount}, unready},
		"no probe yet":            {running, []*corev1.Event{pulled, noMount}, nil},
		"the probe that killed":   {exited, []*corev1.Event{unready, killed}, killed},
		"a crash of its own":      {exited, []*corev1.Event{unready}, nil},
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "host-1"}, Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "node", State: test.state}}}}
		assert.Equal(t, test.want, pickEvent(test.newestFirst, pod, plan.Diagnose(pod, time.Now())), name)
	}
}

func TestAContainersOutputIsMaskedAndMadeFitForATerminal(t *testing.T) {
	secrets := mask.Secrets{}.With("hunter2hunter2")
	padding := strings.Repeat("x ", lineWidth/2-3)
	for output, want := range map[string][]string{
		"":                                 nil,
		"one\r\n\r\ntwo\rthree\n":          {"one", "two", "three"},
		"\x1b[1mhunter\x1b[0m2hunter2\a\n": {"[secret]"},
		"caf\xe9 \x00 größe":               {"caf\uFFFD  größe"},
		padding + "hunter2hunter2":         {padding + "[se..."},
		strings.Repeat("old\n", 50) + strings.Repeat("new\n", linesShown): strings.Fields(strings.Repeat("new ", linesShown)),
	} {
		assert.Equal(t, want, presentable(output, secrets), "%q", output)
	}
}
