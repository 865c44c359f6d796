// Package process runs the pinned programs as children that cannot outlive the test that started them.
package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"
)

// T is the part of testing.TB that the harness uses.
type T interface {
	require.TestingT
	Cleanup(func())
	Context() context.Context
	Helper()
	Logf(format string, args ...any)
	TempDir() string
}

// InRepository returns the absolute form of a path that is relative to the repository's root.
func InRepository(elements ...string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(thisFile), "..", "..", "..", filepath.Join(elements...))
}

// Tools is the folder of the programs. It holds the pinned ones, unless the demo has found others.
var Tools = InRepository(".tools", "bin")

// Tool returns the path of one of those programs.
func Tool(t T, name string) string {
	t.Helper()
	path := filepath.Join(Tools, name)
	require.FileExists(t, path, "run `make tools` first")
	return path
}

// Child is a running program.
type Child struct {
	pid  int
	done chan struct{}
	err  error
}

// Start runs a command in a process group of its own, which is killed when this process ends in any way.
func Start(cmd *exec.Cmd) (*Child, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	child := &Child{pid: cmd.Process.Pid, done: make(chan struct{})}

	// Only this process holds the other end of the watchdog's input, so the read returns when it dies.
	watchdog := exec.Command("sh", "-c", `read -r _; kill -s KILL -- "-$0"`, strconv.Itoa(child.pid))
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		return nil, fmt.Errorf("watching over %s: %w", cmd.Path, err)
	}

	go func() {
		child.err = cmd.Wait()
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
		close(child.done)
	}()
	return child, nil
}

// Exited reports whether the child has ended.
func (c *Child) Exited() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// Children returns the ids of the processes that the child has started, as Linux lists them.
func (c *Child) Children() (pids []int) {
	if c.Exited() {
		return nil
	}
	// A process that has just ended has no files, so errors here mean nothing.
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", c.pid))
	for _, thread := range threads {
		listed, _ := os.ReadFile(thread)
		for _, field := range strings.Fields(string(listed)) {
			if pid, err := strconv.Atoi(field); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// Signal signals the child's process group, as a terminal does.
func (c *Child) Signal(signal syscall.Signal) {
	if !c.Exited() {
		_ = syscall.Kill(-c.pid, signal)
	}
}

// Wait returns how the child ended.
func (c *Child) Wait() error {
	<-c.done
	return c.err
}

// Kill ends the child and waits for it.
func (c *Child) Kill() {
	c.Signal(syscall.SIGKILL)
	<-c.done
}
