package manual_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

const (
	runbook = "docs/runbook.md"
	image   = "nats:2.14.2-alpine"
)

func (s *scene) isSettled() {
	s.t.Helper()
	output, code := s.status()
	assert.Zero(s.t, code, output)
}

func TestANodeIsDown(t *testing.T) {
	s := running(t, runbook, hosts(3))
	s.cluster.MakeUnready("first-b-0")
	s.unsettled("Status of a node that is down")

	s.cluster.Kubectl("delete", "pod", "first-b-0")
	s.cluster.AwaitReady(nodes, 3)
	s.isSettled()
}

func TestAnUpdateFailed(t *testing.T) {
	s := running(t, runbook, hosts(3))
	s.replace(image, cluster.MissingImage)
	s.shows("A failed update", said(s.UpFails(s.program())))
	s.unsettled("Status after a failed update")

	s.replace(cluster.MissingImage, image)
	s.previews("The preview of a revert")
	s.Up(s.program())
	s.isSettled()
}

func TestAnUpdateWasKilled(t *testing.T) {
	var gate cluster.Gate
	s := running(t, runbook, cluster.Options{Hosts: cluster.Hosts(3), Probe: gate.Probe})
	gate.Hold("first-b-0")
	s.replace(image, "nats:2.14.3-alpine")
	run := s.StartUp(s.program())
	run.AwaitHeld(s.cluster, "first-b-0")
	run.KillAll()
	gate.Open()
	s.cluster.AwaitReady(nodes, 3)

	assert.Contains(t, s.UpFails(s.program()), "locked")
	s.Cancel()
	s.previews("The preview after a kill")
	stack.AssertSays(t, s.Up(s.program()), `restarted 1 node \(first-c-0\)`)
	s.isSettled()
}

func TestAHostDied(t *testing.T) {
	s := newScene(t, runbook, hosts(3))
	s.replace("size: 1Gi", "size: 1Gi, storageClassName: "+cluster.LocalClass)
	s.replace("spreadHosts:", "spreadHostsRequired:")
	s.Up(s.program())
	s.cluster.AddHosts(cluster.Hosts(4)[3])
	host := s.cluster.Placement(nodes)["first-b-0"]
	s.cluster.KillHost(host)
	s.unsettled("Status with a dead host")

	s.cluster.LoseHost(host)
	s.cluster.AwaitPod("first-b-0", cluster.IsUnschedulable)
	preview := said(s.Preview(s.program()))
	s.shows("The preview after a host has gone", preview)
	s.add(pasted(t, preview))
	s.Up(s.program())
	s.isSettled()
}
