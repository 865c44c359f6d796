package manual_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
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

	assert.Contains(t, s.command("restart first first-a-0", command.NotFine), "No Ready node can stop while these are down")
	s.command("restart first first-b-0", 0)
	s.isSettled()
}

func TestAnUpdateFailed(t *testing.T) {
	s := running(t, runbook, hosts(3))
	s.replace(image, cluster.MissingImage)
	s.shows("A failed update", said(s.UpFails(s.program())))
	assert.Contains(t, s.command("status first", command.NotFine), "If the last edit keeps first-a-0 from starting, correct or revert it")

	s.replace(cluster.MissingImage, image)
	stack.AssertSays(t, s.Preview(s.program()), `1 node will restart.*in this order: first-a-0\.`)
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
	assert.Contains(t, s.command("status first", command.NotFine), "its host "+host+" has stopped reporting")

	s.cluster.LoseHost(host)
	s.cluster.AwaitPod("first-b-0", cluster.IsUnschedulable)
	preview := said(s.Preview(s.program()))
	assert.Contains(t, preview, "first-b-0 will stay Pending")
	s.add(pasted(t, preview))
	s.Up(s.program())
	s.isSettled()
}

func (s *scene) command(line string, code int) string {
	s.t.Helper()
	return command.Start(s.t, s.cluster.Kubeconfig, line).Exits(code)
}

func TestWouldItSurvive(t *testing.T) {
	s := newScene(t, runbook, cluster.Options{Hosts: cluster.Hosts(2, "east", "west")})
	// Each step leaves the scheduler one host, so that the picture is the same every time.
	s.cluster.Cordon("host-2")
	s.cluster.Apply(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: etcd}, spec: {replicas: 2, selector: {matchLabels: {app: etcd}},
  template: {metadata: {labels: {app: etcd}}, spec: {containers: [{name: etcd, image: "etcd:1"}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: ` + cluster.ZonalClass + `, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`)
	s.cluster.AwaitReady("app=etcd", 2)
	s.cluster.Uncordon("host-2")
	s.cluster.Cordon("host-1")
	s.cluster.Kubectl("scale", "statefulset/etcd", "--replicas=3")
	s.cluster.AwaitReady("app=etcd", 3)
	s.cluster.Uncordon("host-1")
	s.cluster.AddHosts(cluster.Host{Name: "host-3", Zone: "east"}, cluster.Host{Name: "host-4", Zone: "north"})

	s.shows("A check", s.command("check --selector app=etcd", command.NotFine))
	s.shows("A check of a drain", s.command("check --selector app=etcd --drain host-1,host-2", command.NotFine))
}

func TestReplaceTheHosts(t *testing.T) {
	pool := func(name string, hosts []cluster.Host) []cluster.Host {
		for i := range hosts {
			hosts[i].Labels = map[string]string{"pool": name}
		}
		return hosts
	}
	s := running(t, runbook, cluster.Options{Hosts: pool("old", cluster.Hosts(3))})
	s.cluster.AddHosts(pool("new", cluster.Hosts(6)[3:])...)
	watch := s.cluster.Watch(nodes)
	s.cluster.Shell(manual.Block(t, runbook, "Replace the hosts"))
	assert.Len(t, watch.Restarts(), 3)
	assert.Equal(t, 1, watch.MostDown())
	assert.ElementsMatch(t, []string{"host-4", "host-5", "host-6"}, slices.Collect(maps.Values(s.cluster.Placement(nodes))))
	s.ExpectNoChanges(s.program())
}
