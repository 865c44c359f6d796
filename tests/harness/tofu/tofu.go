// Package tofu drives the pinned OpenTofu and its Kubernetes provider, with local state and no network.
package tofu

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// Project is an initialized root module.
type Project struct {
	// Dir is the module's folder, and Env the CLI's whole environment.
	Dir string
	Env []string

	t process.T
}

// New copies a module's files to a temporary folder and initializes it for one cluster. The module must
// require the provider as registry.terraform.io/hashicorp/kubernetes, the name under which it is installed.
func New(t process.T, kubeconfig string, module fs.FS) *Project {
	t.Helper()
	p := &Project{t: t, Dir: t.TempDir(), Env: []string{
		stack.Path(), "HOME=" + t.TempDir(), "KUBE_CONFIG_PATH=" + kubeconfig, "TF_CLI_ARGS=-no-color", "TF_INPUT=false",
	}}
	require.NoError(t, os.CopyFS(p.Dir, module))

	// conda-forge installs the provider in the same prefix as the program.
	program, err := filepath.EvalSymlinks(process.Tool(t, "tofu"))
	require.NoError(t, err)
	p.Run("init", "-plugin-dir="+filepath.Join(filepath.Dir(program), "..", "plugins"))
	return p
}

// Apply applies the module, with further flags such as -var or -target.
func (p *Project) Apply(flags ...string) string {
	p.t.Helper()
	return p.Run(append([]string{"apply", "-auto-approve"}, flags...)...)
}

// Run runs any command, which must succeed, and returns what it printed.
func (p *Project) Run(args ...string) string {
	p.t.Helper()
	var output bytes.Buffer
	cmd := exec.Command(process.Tool(p.t, "tofu"), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.Dir, p.Env, &output, &output
	child, err := process.Start(cmd)
	require.NoError(p.t, err)
	defer context.AfterFunc(p.t.Context(), child.Kill)()
	err = child.Wait()
	require.NoError(p.t, err, "tofu %v:\n%s", args, &output)
	return output.String()
}
