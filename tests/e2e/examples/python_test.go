package examples

import (
	"testing"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/python"
)

func TestCardanoInPythonDeploysAndRolls(t *testing.T) {
	t.Parallel()
	e := newExample(t, cardanoCluster(t), "cardano-py", nil)
	e.stack.Env = append(e.stack.Env, "PYTHONPATH="+process.InRepository("sdk", "python"))
	program := python.New(t, e.stack, python.Pinned(t))
	e.up, e.expectNoChanges = program.Up, program.ExpectNoChanges
	checkCardano(t, e)
}
