// Package python runs Python programs on a test's stack, inline through Python's Automation API.
package python

import (
	"context"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// Pinned returns the interpreter that has the packages of tools/python/python.txt. The SDK is not among them.
func Pinned(t process.T) string {
	t.Helper()
	path := process.InRepository(".tools", "python", "bin", "python")
	require.FileExists(t, path, "run `make python` first")
	return path
}

// Program is the __main__.py in a stack's folder. Each operation fails the test unless it succeeds.
type Program struct {
	t           process.T
	stack       *stack.Stack
	interpreter string
}

// New takes an interpreter that can import the SDK in the stack's environment.
func New(t process.T, s *stack.Stack, interpreter string) *Program {
	return &Program{t: t, stack: s, interpreter: interpreter}
}

// Up runs an update with no preview.
func (p *Program) Up() { p.run("up") }

// ExpectNoChanges runs a preview, which must be empty.
func (p *Program) ExpectNoChanges() { p.run("expect-no-changes") }

func (p *Program) run(operation string) {
	p.t.Helper()
	output := &strings.Builder{}
	cmd := exec.Command(p.interpreter, process.InRepository("tests", "harness", "python", "inline.py"), operation, p.stack.Dir, stack.Name)
	cmd.Env, cmd.Stdout, cmd.Stderr = p.stack.Env, output, output
	child, err := process.Start(cmd)
	require.NoError(p.t, err)
	defer context.AfterFunc(p.t.Context(), child.Kill)()
	require.NoError(p.t, child.Wait(), "%s in %s:\n%s", operation, p.stack.Dir, output)
}
