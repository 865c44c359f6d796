package install_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// The clone holds the last commit, not the working tree.
func TestANewGoModuleRunsOnAPluginBuiltFromAClone(t *testing.T) {
	t.Parallel()
	p := newProject(t, "name: first\nruntime: go\n")
	bindir := t.TempDir()
	shell(t, filepath.Dir(p.Dir), append(p.Env, "REPOSITORY=file://"+process.InRepository(), "BINDIR="+bindir), manual.Block(t, installPage, "Build and install"))
	assert.Contains(t, shell(t, bindir, p.Env, `PATH="$PWD:$PATH" kubectl __complete nodenetwork dr`), "drain\t")

	p.save(installPage, "main.go")
	p.follow(installPage, "Set up Go")
	p.shell("go vet .")

	p.save(testingPage, "main_test.go")
	assert.Regexp(t, `(?m)^ok\s+first\s+[\d.]+s$`, p.follow(testingPage, "Run the Go test"))

	inline, err := os.ReadFile(filepath.Join("testdata", "inline_test.go"))
	require.NoError(t, err)
	p.write("inline_test.go", string(inline))
	up := func() { p.shell("go test -mod=mod -count=1 -run TestUp .") }
	up()
	p.spreadsAndRollsOneByOne("main.go", up)
}

func TestPackageAddAcceptsTheBuiltPlugin(t *testing.T) {
	t.Parallel()
	p := newProject(t, manual.Block(t, installPage, "Pulumi.yaml"))
	require.NoError(t, os.Symlink(process.InRepository(), p.checkout))
	version := p.install(builtPlugin())
	p.follow(installPage, "Add the package")
	assert.FileExists(t, filepath.Join(p.Dir, "sdks", "nodenetwork", "nodenetwork-"+version+".yaml"))

	p.Up(nil)
	p.spreadsAndRollsOneByOne("Pulumi.yaml", func() { p.Up(nil) })
}
