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
