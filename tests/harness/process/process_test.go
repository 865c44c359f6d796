package process_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

const asParent = "RUN_AS_PARENT"

func TestAChildDiesWhenItsParentIsKilled(t *testing.T) {
	if os.Getenv(asParent) != "" {
		sleep := exec.Command("sleep", "600")
		sleep.Stdout = os.Stdout
		child, err := process.Start(sleep)
		require.NoError(t, err)
		_, _ = os.Stdout.WriteString("started\n")
		_ = child.Wait()
		return
	}

	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	parent := exec.Command(os.Args[0], "-test.run", t.Name())
	parent.Env, parent.Stdout = append(os.Environ(), asParent+"=1"), writer
	require.NoError(t, parent.Start())
	require.NoError(t, writer.Close())
	line, err := bufio.NewReader(reader).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "started\n", line)

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())

	// The child shares the pipe, which therefore ends only when the child does.
	require.NoError(t, reader.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(reader)
	require.NoError(t, err)
}
