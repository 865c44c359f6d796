package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

const provider = "pulumi-resource-kubernetes"

// machine is a user's, with nothing in its cache, and a stand-in for GitHub that serves the files of one folder.
type machine struct {
	t                  *testing.T
	home, bin, release string
	github             string
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	m := &machine{t: t, home: t.TempDir(), bin: t.TempDir(), release: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		http.ServeFile(reply, request, filepath.Join(m.release, path.Base(request.URL.Path)))
	}))
	t.Cleanup(server.Close)
	m.github = server.URL
	return m
}

// find returns what the demo says of a program, and the file that it will use, or "" if it has to build one.
func (m *machine) find(program string) (said, file string) {
	links := m.t.TempDir()
	cmd := exec.CommandContext(m.t.Context(), process.InRepository("tools", "demo.sh"), "find", program)
	cmd.Env = []string{"HOME=" + m.home, "LINKS=" + links, "GITHUB_MIRROR=" + m.github, "PATH=" + m.bin + ":/usr/bin:/bin"}
	output, err := cmd.CombinedOutput()
	file, _ = os.Readlink(filepath.Join(links, program))
	assert.Equal(m.t, err == nil, file != "", "%s", output)
	return string(output), file
}

// script writes a program that prints some text.
func (m *machine) script(text string, at ...string) string {
	file := filepath.Join(at...)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(m.t, os.WriteFile(file, []byte("#!/bin/sh\necho "+text), 0o700))
	return file
}

// publish packs a script as a release's archive does its program.
func (m *machine) publish(archive, member string) {
	dir := m.t.TempDir()
	m.script("v3.277.0", dir, member)
	output, err := exec.Command("tar", "-czf", filepath.Join(m.release, archive), "-C", dir, member).CombinedOutput()
	require.NoError(m.t, err, "%s", output)
}

func TestTheDemoUsesWhatIsInstalled(t *testing.T) {
	m := newMachine(t)
	plugins := filepath.Join(m.home, ".pulumi", "plugins")
	m.script("", plugins, "resource-kubernetes-v4.9.0", provider)
	_, file := m.find(provider)
	assert.Empty(t, file, "a provider that is too old")

	m.script("", plugins, "resource-kubernetes-v4.25.0", provider)
	newest := m.script("", plugins, "resource-kubernetes-v4.34.2", provider)
	_, file = m.find(provider)
	assert.Equal(t, newest, file)

	offPath := m.script("v3.256.0", m.home, ".pulumi", "bin", "pulumi")
	_, file = m.find("pulumi")
	assert.Equal(t, offPath, file)

	onPath := m.script("v3.300.1", m.bin, "pulumi")
	_, file = m.find("pulumi")
	assert.Equal(t, onPath, file)
}

func TestTheDemoDownloadsOnceWhatIsMissingOrTooOld(t *testing.T) {
	m := newMachine(t)
	m.script("v3.99.0", m.bin, "pulumi")
	m.publish("pulumi-v3.277.0-linux-x64.tar.gz", "pulumi/pulumi")
	m.publish(provider+"-v4.25.0-linux-amd64.tar.gz", provider)
	require.NoError(t, os.Symlink(process.Tool(t, "kwok"), filepath.Join(m.release, "kwok-linux-amd64")))

	for _, program := range []string{"pulumi", provider, "kwok"} {
		said, file := m.find(program)
		assert.Contains(t, said, "downloading")
		assert.Equal(t, program == "pulumi", strings.Contains(said, "v3.99.0, and the plugin needs 3.256.0"), said)
		assert.FileExists(t, file)
		assert.Contains(t, file, filepath.Join(m.home, ".cache"))

		said, again := m.find(program)
		assert.NotContains(t, said, "downloading")
		assert.Equal(t, file, again)
	}
}

func TestTheDemoBuildsWhatAProxyAnswersForWithAPage(t *testing.T) {
	m := newMachine(t)
	for program, name := range map[string]string{
		"pulumi": "pulumi-v3.277.0-linux-x64.tar.gz", provider: provider + "-v4.25.0-linux-amd64.tar.gz", "kwok": "kwok-linux-amd64",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(m.release, name), []byte("<html>Please sign in.</html>"), 0o600))
		said, file := m.find(program)
		assert.Contains(t, said, "built from source")
		assert.Empty(t, file)
	}
}
