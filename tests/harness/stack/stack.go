// Package stack drives the real Pulumi CLI, with a file backend and a home of its own, and no network.
//
// An operation takes the program to run: a Go function, served inline through the Automation API, or nil
// for the project in Dir. It takes further CLI flags, returns what the CLI printed, and fails the test if
// it does not end as its name says.
package stack

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// Name is the name of every stack.
const Name = "test"

const backendEntry = "PULUMI_BACKEND_URL=file://"

// Options says where a stack runs.
type Options struct {
	// Kubeconfig is the path that the default Kubernetes provider finds. Unset, it finds no cluster.
	Kubeconfig string
	// Project is a folder with a Pulumi.yaml. The stack runs in a copy of it.
	Project string
	// Dir is such a folder to run in as it is. With neither, the stack is for inline programs.
	Dir string
	// Env holds NAME=value entries that override those of Environment, such as PATH or PULUMI_HOME.
	Env []string
	// Passphrase has the secrets encrypted as a file backend does by default, which is slower.
	Passphrase bool
}

// Stack is a Pulumi stack.
type Stack struct {
	// Dir is the project's folder, and Env the CLI's whole environment. Both may change between operations.
	Dir string
	Env []string

	t process.T
}

// New creates an empty stack.
func New(t process.T, options Options) *Stack {
	t.Helper()
	s := &Stack{t: t, Dir: options.Dir, Env: append(Environment(t, options.Kubeconfig), options.Env...)}
	switch {
	case options.Project != "":
		s.Dir = t.TempDir()
		require.NoError(t, os.CopyFS(s.Dir, os.DirFS(options.Project)))
	case options.Dir == "":
		s.Dir = t.TempDir()
		s.WriteProject("name: test\nruntime: go\n")
	}
	secrets := "hashivault://test"
	if options.Passphrase {
		secrets = "passphrase"
	}
	s.Pulumi("stack", "init", Name, "--secrets-provider", secrets)
	return s
}

// Environment returns the whole environment for a process that runs Pulumi: the CLI itself, or a
// TypeScript program that uses the Automation API. Each call makes a new backend and home.
func Environment(t process.T, kubeconfig string) []string {
	t.Helper()
	if kubeconfig == "" {
		kubeconfig = filepath.Join(t.TempDir(), "no-kubeconfig")
	}
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "PULUMI_") || strings.HasPrefix(entry, "KUBE") || strings.HasPrefix(entry, "VAULT_")
	})
	return append(inherited,
		Path(process.InRepository("bin")),
		"KUBECONFIG="+kubeconfig,
		"PULUMI_HOME="+t.TempDir(),
		backendEntry+t.TempDir(),
		"PULUMI_CONFIG_PASSPHRASE=test",
		"VAULT_SERVER_URL="+keyService(),
		"VAULT_SERVER_TOKEN=test",
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"PULUMI_DISABLE_REGISTRY_RESOLVE=true",
		"PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS=true",
	)
}

// Path returns a PATH entry with the given folders, the pinned tools, and the inherited PATH. With no
// folders, it leaves out the plugin that `make build` made.
func Path(folders ...string) string {
	all := slices.Concat(folders, []string{process.Tools, os.Getenv("PATH")})
	return "PATH=" + strings.Join(all, string(os.PathListSeparator))
}

// WriteProject replaces Pulumi.yaml.
func (s *Stack) WriteProject(text string) {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(filepath.Join(s.Dir, "Pulumi.yaml"), []byte(text), 0o600))
}

// Up runs an update with no preview.
func (s *Stack) Up(program pulumi.RunFunc, flags ...string) string {
	s.t.Helper()
	return s.StartUp(program, flags...).Succeeds()
}

// UpFails runs an update with no preview, which must fail.
func (s *Stack) UpFails(program pulumi.RunFunc, flags ...string) string {
	s.t.Helper()
	return s.StartUp(program, flags...).Fails()
}

// StartUp starts an update with no preview, and returns while it runs.
func (s *Stack) StartUp(program pulumi.RunFunc, flags ...string) *Run {
	s.t.Helper()
	return s.Start(program, append([]string{"up", "--yes", "--skip-preview"}, flags...)...)
}

// Preview runs a preview.
func (s *Stack) Preview(program pulumi.RunFunc, flags ...string) string {
	s.t.Helper()
	return s.Start(program, append([]string{"preview"}, flags...)...).Succeeds()
}

// PreviewFails runs a preview, which must fail.
func (s *Stack) PreviewFails(program pulumi.RunFunc, flags ...string) string {
	s.t.Helper()
	return s.Start(program, append([]string{"preview"}, flags...)...).Fails()
}

// ExpectNoChanges runs a preview, which must be empty.
func (s *Stack) ExpectNoChanges(program pulumi.RunFunc) string {
	s.t.Helper()
	return s.Preview(program, "--expect-no-changes", "--diff")
}

// Refresh reads the cluster into the state.
func (s *Stack) Refresh(flags ...string) string {
	s.t.Helper()
	return s.Pulumi(append([]string{"refresh", "--yes", "--skip-preview"}, flags...)...)
}

// Destroy deletes the stack's resources.
func (s *Stack) Destroy(flags ...string) string {
	s.t.Helper()
	return s.Pulumi(append([]string{"destroy", "--yes", "--skip-preview"}, flags...)...)
}

// Export returns the state as JSON text, with its secrets encrypted.
func (s *Stack) Export() string {
	s.t.Helper()
	return s.Pulumi("stack", "export")
}

// EveryState returns all that the backend has stored, which includes the state that each update has left.
func (s *Stack) EveryState() string {
	s.t.Helper()
	var text strings.Builder
	backend := os.DirFS(s.backend())
	require.NoError(s.t, fs.WalkDir(backend, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(backend, path)
		text.Write(content)
		return err
	}))
	require.Greater(s.t, strings.Count(text.String(), `"manifest"`), 1, "the backend has kept no history")
	return text.String()
}

// Remember returns a function that puts the state back as it is now, as if no update had been saved since.
func (s *Stack) Remember() (forget func()) {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "state.json")
	s.Pulumi("stack", "export", "--file", file)
	return func() { s.Pulumi("stack", "import", "--file", file) }
}

// EditState replaces the state with what edit makes of it.
func (s *Stack) EditState(edit func(resources []apitype.ResourceV3)) {
	s.t.Helper()
	var state struct {
		Version    int                  `json:"version"`
		Deployment apitype.DeploymentV3 `json:"deployment"`
	}
	require.NoError(s.t, json.Unmarshal([]byte(s.Export()), &state))
	edit(state.Deployment.Resources)
	text, err := json.Marshal(state)
	require.NoError(s.t, err)
	file := filepath.Join(s.t.TempDir(), "state.json")
	require.NoError(s.t, os.WriteFile(file, text, 0o600))
	s.Pulumi("stack", "import", "--file", file)
}

// Output decodes one stack output into the value that target points to.
func (s *Stack) Output(name string, target any) {
	s.t.Helper()
	text := s.Pulumi("stack", "output", name, "--json", "--show-secrets")
	require.NoError(s.t, json.Unmarshal([]byte(text), target), text)
}

// Pulumi runs any command that needs no inline program, such as `config set`.
func (s *Stack) Pulumi(args ...string) string {
	s.t.Helper()
	return s.Start(nil, args...).Succeeds()
}

func (s *Stack) backend() string {
	return strings.TrimPrefix(s.Env[slices.IndexFunc(s.Env, func(entry string) bool { return strings.HasPrefix(entry, backendEntry) })], backendEntry)
}

// Cancel takes away the lock that a killed update has left. The file backend does not write a checkpoint's attributes atomically,
// and cannot load one whose attributes a kill has left empty. It does without them.
func (s *Stack) Cancel() {
	s.t.Helper()
	attributes, err := filepath.Glob(filepath.Join(s.backend(), ".pulumi", "stacks", "*", "*.attrs"))
	require.NoError(s.t, err)
	for _, path := range attributes {
		if info, err := os.Stat(path); err == nil && info.Size() == 0 {
			require.NoError(s.t, os.Remove(path))
		}
	}
	s.Pulumi("cancel", "--yes")
}
