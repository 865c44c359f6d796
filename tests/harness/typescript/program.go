// Package typescript runs TypeScript programs on a test's stack, inline through Node's Automation API.
package typescript

import (
	"bytes"
	"context"
	"os/exec"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// Program has the operations that need the program. The stack itself has the others, such as Destroy.
// Each returns what Pulumi printed, and fails the test unless it succeeds.
type Program struct {
	t      process.T
	stack  *stack.Stack
	module string
}

// New takes the absolute path of a module that creates resources as it loads, or that is a function which
// does. The module finds its imports from its own folder, which need not be the stack's.
func New(t process.T, s *stack.Stack, module string) *Program {
	return &Program{t: t, stack: s, module: module}
}

// Up runs an update with no preview.
func (p *Program) Up() string {
	p.t.Helper()
	return p.run("up")
}

// Preview runs a preview.
func (p *Program) Preview() string {
	p.t.Helper()
	return p.run("preview")
}

// ExpectNoChanges runs a preview, which must be empty.
func (p *Program) ExpectNoChanges() string {
	p.t.Helper()
	return p.run("expect-no-changes")
}

// StartUp is Up for an update that is to fail. What it returns waits for that.
func (p *Program) StartUp() (fails func() string) {
	p.t.Helper()
	wait := p.start("up")
	return func() string {
		output, err := wait()
		require.Error(p.t, err, "up of %s:\n%s", p.module, output)
		return output
	}
}

func (p *Program) run(operation string) string {
	p.t.Helper()
	output, err := p.start(operation)()
	require.NoError(p.t, err, "%s of %s:\n%s", operation, p.module, output)
	return output
}

func (p *Program) start(operation string) (wait func() (string, error)) {
	p.t.Helper()
	var output bytes.Buffer
	cmd := exec.Command("node", "--import", "tsx", "tests/harness/typescript/inline.ts", operation, p.stack.Dir, stack.Name, p.module)
	cmd.Dir, cmd.Env = process.InRepository(), p.stack.Env
	cmd.Stdout, cmd.Stderr = &output, &output
	child, err := process.Start(cmd)
	require.NoError(p.t, err)
	spare := context.AfterFunc(p.t.Context(), child.Kill)
	return func() (string, error) {
		defer spare()
		err := child.Wait()
		return output.String(), err
	}
}
