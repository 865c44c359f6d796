package commands_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
)

func TestCheckShowsTheWeakSpotOfAHelmRelease(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(2, "east")})
	c.Shell(`helm install db "$CHART"`, "CHART="+filepath.Join("..", "takeover", "testdata", "chart"))
	c.AwaitReady("", 2)
	c.AddHosts(cluster.Host{Name: "host-3", Zone: "west"})

	earlier := len(c.Requests())
	picture := run(t, c, "check").Exits(command.NotFine)
	t.Log(picture)
	assert.Regexp(t, `zone east +2 nodes +FATAL, 0 left +.*\n├─ host-1 +db-. +FATAL, 1 left +yes\n└─ host-2 .*\nzone west\n└─ 1 host with no node\n\nAT RISK`, picture)

	var check report.Check
	assert.Equal(t, command.NotFine, run(t, c, "check --selector app.kubernetes.io/instance=db --need 1 -o json").JSON(&check))
	assert.Equal(t, "Losing zone east leaves fewer than the 1 node that it needs.", check.Summary)
	assert.Equal(t, []bool{false, false, true, false}, []bool{check.Hosts[0].Fatal, check.Hosts[1].Fatal, check.Zones[0].Fatal, check.Zones[1].Fatal})

	assert.Contains(t, run(t, c, "check --need 1 --drain host-1").Exits(0), "SAFE. Each node gets another host, and at least 1 of 2 stay Ready.")
	assert.Regexp(t, `STRANDED: no free host`, run(t, c, "check --need 1 --drain-selector topology.kubernetes.io/zone=east").Exits(command.NotFine))
	assert.Empty(t, c.Requests()[earlier:].Where(func(r cluster.Request) bool { return r.Verb != "list" }))
}

func TestADrainIsNotCalledSafeWhereItWouldHangOrStrandANode(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(3)})
	c.Apply(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 3, selector: {matchLabels: {app: db}}, podManagementPolicy: Parallel,
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1", ports: [{containerPort: 80, hostPort: 80}]}]}}}}`)
	c.AwaitReady("app=db", 3)
	c.AddHosts(cluster.Host{Name: "spare"})
	host := c.Placement("app=db")["db-0"]
	check := func(code int) string { return run(t, c, "check --drain "+host).Exits(code) }
	assert.Contains(t, check(0), "SAFE")
	assert.Contains(t, run(t, c, "check --namespace kube-system --drain "+host).Exits(0), "No StatefulSet in namespace kube-system")

	c.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: web, image: "web:1", ports: [{containerPort: 80, hostPort: 80}]}]}}`)
	c.AwaitReady("app=web", 1)
	assert.Contains(t, check(command.NotFine), "STRANDED: port is taken")
	c.Kubectl("delete", "pod", "web")

	// A budget that has been counted keeps its numbers when it comes to cover a pod whose controller has no scale.
	c.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {maxUnavailable: 1, selector: {}}}`)
	c.Kubectl("wait", "poddisruptionbudget/all", "--for=condition=DisruptionAllowed")
	c.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: helper, ownerReferences: [{apiVersion: v1, kind: Pod, name: db-1, controller: true, uid: ` + string(c.Pod("db-1").UID) + `}]},
  spec: {containers: [{name: helper, image: "helper:1"}]}}`)
	c.Kubectl("wait", "poddisruptionbudget/all", "--for=condition=DisruptionAllowed=false")
	assert.Regexp(t, `(?s)BLOCKED: budget all.*cannot count its pods`, check(command.NotFine))
	c.Kubectl("delete", "poddisruptionbudget", "all")

	c.KillHost(host)
	assert.Regexp(t, `(?s)BLOCKED: host is down.*kubectl delete node `+host, check(command.NotFine))
}
