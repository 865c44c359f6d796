package install_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/python"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/typescript"
)

// releaseVersion is not that of schema.json, so that a file which misses the stamp shows.
const releaseVersion = "9.8.7-rc.1"

// wheel has that version as Python spells it.
const wheel = "pulumi_nodenetwork-9.8.7rc1-py3-none-any.whl"

// release is what `make dist` wrote, and the loopback server that is its pluginDownloadURL.
type release struct {
	dir, url, archive string
}

func TestARelease(t *testing.T) {
	t.Parallel()
	r := release{dir: t.TempDir(), archive: fmt.Sprintf("%s-v%s-%s-%s.tar.gz", pluginName, releaseVersion, runtime.GOOS, runtime.GOARCH)}
	server := httptest.NewServer(http.FileServer(http.Dir(r.dir)))
	t.Cleanup(server.Close)
	r.url = server.URL

	sources := func() string {
		return shell(t, process.InRepository(), nil, "git ls-files schema.json sdk | git hash-object --stdin-paths")
	}
	before := sources()
	shell(t, process.InRepository(), append(os.Environ(), "DIST="+r.dir, "PLUGIN_DOWNLOAD_URL="+r.url),
		fmt.Sprintf("make dist VERSION=%s PLATFORMS=%s/%s", releaseVersion, runtime.GOOS, runtime.GOARCH))
	require.Equal(t, before, sources(), "make dist edited the schema or an SDK")

	t.Run("has one version and checksums that hold", r.hasOneVersion)
	t.Run("installs from its archive for a YAML program", r.installsFromArchive)
	t.Run("is downloaded for a new TypeScript project on its npm tarball", r.isDownloadedForTypeScript)
	t.Run("is downloaded for a new Python project on its wheel", r.isDownloadedForPython)
}

func (r release) hasOneVersion(t *testing.T) {
	t.Parallel()
	env, unpacked := stack.Environment(t, ""), t.TempDir()
	goSDK, npmSDK := "nodenetwork-go-sdk-"+releaseVersion+".tar.gz", "nodenetwork-pulumi-"+releaseVersion+".tgz"
	checked := shell(t, r.dir, env, "sha256sum --check checksums.txt")
	forKubectl := strings.Replace(r.archive, pluginName, "kubectl-nodenetwork", 1)
	assert.ElementsMatch(t, []string{r.archive + ": OK", forKubectl + ": OK", goSDK + ": OK", npmSDK + ": OK", wheel + ": OK"}, strings.Split(strings.TrimSpace(checked), "\n"))
	assert.Equal(t, pluginName+"\n", shell(t, r.dir, env, "tar -tzf "+r.archive))
	shell(t, r.dir, env, fmt.Sprintf(`for file in *gz; do tar -xzf "$file" -C %q; done`, unpacked))
	inUnpacked := func(script string) string { return shell(t, unpacked, env, script) }

	assert.Equal(t, releaseVersion+"\n", inUnpacked("./"+pluginName+" --version"))
	assert.Equal(t, releaseVersion+"\n", inUnpacked(`PATH="$PWD:$PATH" kubectl nodenetwork --version`))

	var schema struct {
		Version, PluginDownloadURL string
		Resources, Functions       map[string]json.RawMessage
	}
	inUnpacked("pulumi package get-schema ./" + pluginName + " >schema.json")
	require.NoError(t, json.Unmarshal([]byte(inUnpacked("cat schema.json")), &schema))
	assert.Equal(t, releaseVersion, schema.Version)
	assert.Equal(t, r.url, schema.PluginDownloadURL)
	assert.Contains(t, schema.Resources, "nodenetwork:index:NodeNetwork")
	assert.Contains(t, schema.Functions, "nodenetwork:index:getNodes")

	type plugin struct{ Version, Server string }
	var npm struct {
		Version string
		Pulumi  plugin
	}
	require.NoError(t, json.Unmarshal([]byte(inUnpacked("cat package/package.json")), &npm))
	assert.Equal(t, releaseVersion, npm.Version)
	assert.Equal(t, plugin{releaseVersion, r.url}, npm.Pulumi)

	defaults := inUnpacked("cat nodenetwork-go-sdk/nodenetwork/internal/pulumiUtilities.go")
	assert.Contains(t, defaults, fmt.Sprintf("semver.MustParse(%q)", releaseVersion))
	assert.Contains(t, defaults, fmt.Sprintf("pulumi.PluginDownloadURL(%q)", r.url))
	inUnpacked("cd nodenetwork-go-sdk && go build ./...")
}

func (r release) installsFromArchive(t *testing.T) {
	t.Parallel()
	p := newProject(t, manual.Block(t, installPage, "Pulumi.yaml"))
	r.placeBeside(p)
	p.shell(strings.NewReplacer("0.1.0", releaseVersion, "linux-amd64", runtime.GOOS+"-"+runtime.GOARCH).
		Replace(manual.Block(t, installPage, "Install an archive")))

	assert.Contains(t, p.follow(installPage, "Deploy"), "first-c-0")
	p.spreadsAndRollsOneByOne("Pulumi.yaml", func() { p.Up(nil) })
}

func (r release) isDownloadedForTypeScript(t *testing.T) {
	t.Parallel()
	p := newProject(t, "name: first\nruntime: nodejs\n")
	r.placeBeside(p)
	p.follow(installPage, "Set up TypeScript")
	p.save(installPage, "index.ts")

	p.Env = append(p.Env, "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=false")
	program := typescript.New(t, p.Stack, filepath.Join(p.Dir, "index.ts"))
	program.Up()
	assert.FileExists(t, filepath.Join(p.home, "plugins", "resource-nodenetwork-v"+releaseVersion, pluginName))

	p.save(testingPage, "index.test.ts")
	assert.Regexp(t, `(?m)^\S+ pass [1-9]`, p.shell(strings.ReplaceAll(manual.Block(t, testingPage, "Run the TypeScript test"), "0.1.0", releaseVersion)))
	p.shell("npx tsc --noEmit --strict --skipLibCheck --target es2022 --module commonjs --esModuleInterop *.ts")

	p.spreadsAndRollsOneByOne("index.ts", func() { program.Up() })
}

func (r release) isDownloadedForPython(t *testing.T) {
	t.Parallel()
	p := newProject(t, "name: first\nruntime: python\n")
	r.placeBeside(p)
	p.Env = append(p.Env, "PYTHONPATH=", "PIP_COMPILE=false", "PIP_CONSTRAINT="+process.InRepository("tools", "python", "python.txt"))
	p.follow(installPage, "Set up Python")
	p.save(installPage, "__main__.py")

	p.Env = append(p.Env, "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=false")
	interpreter := filepath.Join(p.Dir, "venv", "bin", "python")
	program := python.New(t, p.Stack, interpreter)
	program.Up()
	assert.FileExists(t, filepath.Join(p.home, "plugins", "resource-nodenetwork-v"+releaseVersion, pluginName))

	p.save(testingPage, "test_program.py")
	assert.Contains(t, p.shell(strings.ReplaceAll(manual.Block(t, testingPage, "Run the Python test"), "0.1.0", releaseVersion)), "1 passed")
	p.shell(fmt.Sprintf("%q -m mypy --strict --python-executable %q __main__.py", python.Pinned(t), interpreter))

	p.spreadsAndRollsOneByOne("__main__.py", program.Up)
}

// placeBeside gives the project the parts of a checkout that the docs use, and no built plugin.
func (r release) placeBeside(p *project) {
	require.NoError(p.t, os.Mkdir(p.checkout, 0o700))
	require.NoError(p.t, os.Symlink(r.dir, filepath.Join(p.checkout, "dist")))
	require.NoError(p.t, os.Symlink(process.InRepository("examples"), filepath.Join(p.checkout, "examples")))
}

func TestDistRefusesWhatPulumiCouldNotInstall(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{
		"VERSION=v0.1.0":                  "with no leading v",
		"VERSION=0.1":                     "give one such as 0.1.0",
		"PLATFORMS=linux/amd64,linux/386": `PLATFORMS names "linux/386"`,
	} {
		dist := filepath.Join(t.TempDir(), "dist")
		cmd := exec.Command(process.InRepository("tools", "dist.sh"))
		cmd.Env = append(os.Environ(), "DIST="+dist, setting)
		output, err := cmd.CombinedOutput()
		assert.Error(t, err, setting)
		assert.Contains(t, string(output), want)
		assert.NoDirExists(t, dist)
	}
}
