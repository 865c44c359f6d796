package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

const asDemo = "RUN_AS_DEMO"

// TestMain lets the tests run this binary as the demo, which saves linking another.
func TestMain(m *testing.M) {
	if os.Getenv(asDemo) != "" {
		main()
		return
	}
	m.Run()
}

// runDemo returns what the demo printed and how it ended, and checks that it left nothing behind. It presses
// Ctrl-C at each line that interruptAt matches.
func runDemo(t *testing.T, interruptAt func(line string) bool) (string, error) {
	t.Parallel()
	scratch := t.TempDir()
	reader, writer := io.Pipe()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), asDemo+"=1", "TMPDIR="+scratch)
	cmd.Stdout, cmd.Stderr = writer, writer
	demo, err := process.Start(cmd)
	require.NoError(t, err)
	t.Cleanup(demo.Kill)
	go func() { writer.CloseWithError(demo.Wait()) }()

	var output strings.Builder
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		output.WriteString(lines.Text() + "\n")
		if interruptAt(lines.Text()) {
			demo.Signal(syscall.SIGINT)
		}
	}

	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
	commands, err := exec.Command("ps", "-A", "-ww", "-o", "args").Output()
	require.NoError(t, err)
	assert.NotContains(t, string(commands), scratch)
	return output.String(), demo.Wait()
}

func TestTheDemoShowsAWeakSpotARefusalNodesMovingApartAndADrain(t *testing.T) {
	output, err := runDemo(t, func(string) bool { return false })

	require.NoError(t, err, output)
	assert.Regexp(t, `host-[12]  preview-.-0 .*FATAL, 1 left`, output)
	assert.Regexp(t, `spreadHostsRequired.* with no host`, output)
	assert.Regexp(t, `a-0 stops.*\n.*a-0 is Ready.*\n.*b-0 stops.*\n.*b-0 is Ready.*\n.*c-0 stops.*\n.*c-0 is Ready`, output)
	assert.Regexp(t, `(?s)down at once: 1\n.*(  host-. +preview-.-0 +ok, 2 left +yes\n){3}.*SAFE.*restarting preview-b-0.*is cordoned, and has no node`, output)
	assert.NotContains(t, output, "$PATH")
	assert.Equal(t, 6, strings.Count(output, "unchanged"), "three StatefulSets and three claims")
}

func TestTheDemoCleansUpOnCtrlC(t *testing.T) {
	output, err := runDemo(t, func(line string) bool { return strings.Contains(line, "preview-a-0 stops") })

	require.Error(t, err, output)
	assert.Contains(t, output, "are gone")
	assert.NotContains(t, output, "Error")
}
