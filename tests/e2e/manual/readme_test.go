package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/typescript"
)

func TestTheReadmesExample(t *testing.T) {
	s := newScene(t, "README.md", cluster.Options{Hosts: cluster.Hosts(1), ReadyAfter: 2 * time.Second})
	require.NoError(t, os.Symlink(process.InRepository("node_modules"), filepath.Join(s.Dir, "node_modules")))
	file, whole := filepath.Join(s.Dir, "index.ts"), manual.Block(t, s.page, "index.ts")
	program := typescript.New(t, s.Stack, file)

	s.text = strings.Replace(whole, "    spreadHostsRequired: true,\n", "", 1)
	require.NoError(t, os.WriteFile(file, []byte(s.text), 0o600))
	program.Up()
	s.cluster.AddHosts(cluster.Hosts(4)[1:]...)
	s.shows("Before", "$ kubectl nodenetwork check preview\n"+s.command("check preview", command.NotFine))

	s.edit("Edit one line")
	require.Equal(t, whole, s.text)
	require.NoError(t, os.WriteFile(file, []byte(s.text), 0o600))
	uids, preview := s.cluster.UIDs(), program.Preview()
	steps := slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`(?m)^.*:StatefulSet \S+ \w+`).FindAllString(preview, -1))))
	s.shows("pulumi up", "$ pulumi up\n"+strings.Join(steps, "\n")+"\n"+said(preview)+said(program.Up()))
	s.shows("After", "$ kubectl nodenetwork check preview\n"+s.command("check preview", 0))
	assert.Equal(t, uids, s.cluster.UIDs())
}
