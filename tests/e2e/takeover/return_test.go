package takeover_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// These tests have the old tool, or a backup, put its objects back after a takeover.

func TestAStatefulSetThatComesBackIsNeverReplaced(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	apply(t, c, "db")
	program := stack.Net(takingOver("db"))
	s.Up(program)
	c.Kubectl("delete", "statefulset/db", "--cascade=orphan")
	old, _, _ := strings.Cut(strings.ReplaceAll(manifest, "NAME", "db"), "---")
	c.Apply(strings.Replace(old, "replicas: 2", "replicas: 2\n  updateStrategy: {type: OnDelete}", 1))
	db, uid := observe(t, c, "db"), c.StatefulSet("db").UID

	var advice []string
	for _, output := range []string{s.PreviewFails(program), s.UpFails(program), s.UpFails(program, "--refresh")} {
		advice = regexp.MustCompile(`pulumi state delete --target-dependents '(.*)'`).FindStringSubmatch(stack.Diagnostics(output))
		require.NotNil(t, advice, output)
	}
	stack.AssertSays(t, s.UpFails(stack.Net(inputsOf("db")), "--refresh"), "db already exists")
	assert.Equal(t, uid, c.StatefulSet("db").UID)
	assert.Empty(t, db.watch.Restarts())

	s.Pulumi("state", "delete", "--yes", "--target-dependents", advice[1])
	s.Up(program)
	db.assertKept()
	assert.NotEqual(t, uid, c.StatefulSet("db").UID)
	s.ExpectNoChanges(program)
}

func TestAServiceThatComesBackIsNeverReplaced(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	apply(t, c, "db")
	s.Up(stack.Net(takingOver("db")))

	c.Shell(`kubectl get service db -o yaml >"$HOME/backup"; kubectl delete service db; kubectl create -f "$HOME/backup"`)
	db := observe(t, c, "db")
	s.ExpectNoChanges(stack.Net(inputsOf("db")))
	s.Up(stack.Net(takingOver("db")))
	db.assertKept()

	c.Kubectl("delete", "service/db")
	c.Apply(strings.Split(strings.ReplaceAll(manifest, "NAME", "db"), "---")[2])
	db = observe(t, c, "db")
	s.Up(stack.Net(inputsOf("db")))
	db.assertKept()
	for range 2 {
		stack.AssertSays(t, s.UpFails(stack.Net(takingOver("db"))), "Service db is not as Pulumi's state has it.*--refresh")
	}
	s.Up(stack.Net(takingOver("db")), "--refresh")
	db.assertKept()
	assert.Equal(t, map[string]string{"role": "node", "network": "db"}, service(t, c, "db").Spec.Selector)
	s.ExpectNoChanges(stack.Net(inputsOf("db")))
}
