// Package command runs the plugin's commands, as kubectl starts them.
package command

import (
	"encoding/json"
	"os/exec"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// The exit codes of an error, and of what is not fine.
const Error, NotFine = 1, 3

// Run is one command.
type Run struct {
	*process.Child
	t        process.T
	cmd      *exec.Cmd
	out, err strings.Builder
}

// Start takes a command line whose words have no spaces in them.
func Start(t process.T, kubeconfig, line string) *Run {
	t.Helper()
	r := &Run{t: t, cmd: exec.Command(process.InRepository("bin", "kubectl-nodenetwork"), strings.Fields(line)...)}
	r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir()}, &r.out, &r.err
	var err error
	r.Child, err = process.Start(r.cmd)
	require.NoError(t, err)
	t.Cleanup(r.Kill)
	return r
}

// Interrupt presses Ctrl-C.
func (r *Run) Interrupt() { r.Signal(syscall.SIGINT) }

// Result is what a command has printed on standard output and on standard error, and its exit code.
type Result struct {
	Out, Err string
	Code     int
}

// Result waits for the command.
func (r *Run) Result() Result {
	_ = r.Wait() // The exit code tells.
	return Result{Out: r.out.String(), Err: r.err.String(), Code: r.cmd.ProcessState.ExitCode()}
}

// Exits waits for the command, which must end with a code, and returns all that it has printed, its errors first.
func (r *Run) Exits(code int) string {
	r.t.Helper()
	result := r.Result()
	require.Equal(r.t, code, result.Code, "%v:\n%s%s", r.cmd.Args[1:], result.Err, result.Out)
	return result.Err + result.Out
}

// JSON waits for a command that has -o json, decodes its output, and returns its exit code.
func (r *Run) JSON(into any) (code int) {
	r.t.Helper()
	result := r.Result()
	require.NoError(r.t, json.Unmarshal([]byte(result.Out), into), "%v:\n%s%s", r.cmd.Args[1:], result.Err, result.Out)
	return result.Code
}
