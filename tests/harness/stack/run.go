package stack

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// patience is under the default rollout.timeoutSeconds, so a rollout that should fail early cannot wait that out.
const patience = 9 * time.Minute

// Run is one running Pulumi command.
type Run struct {
	*process.Child

	t       process.T
	command string
	started time.Time
	output  transcript

	killing sync.Mutex
	orphans []*os.Process
}

// Start starts any Pulumi command.
func (s *Stack) Start(program pulumi.RunFunc, args ...string) *Run {
	s.t.Helper()
	run := &Run{t: s.t, command: "pulumi " + strings.Join(args, " "), started: time.Now()}
	cmd := exec.Command(process.Tool(s.t, "pulumi"), append([]string{"--non-interactive", "--color=never"}, args...)...)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	cmd.Stdout, cmd.Stderr = &run.output, &run.output

	release := func() {}
	if program != nil {
		var flags []string
		flags, release = s.serve(program)
		cmd.Args = append(cmd.Args, flags...)
	}
	var err error
	if run.Child, err = process.Start(cmd); err != nil {
		release()
		require.NoError(s.t, err)
	}
	go func() {
		_ = run.Wait()
		release()
	}()
	s.t.Cleanup(run.KillAll)
	return run
}

// Kill ends the CLI alone, as a crash would. Its plugins have process groups of their own, and last until the test ends.
func (r *Run) Kill() {
	r.killing.Lock()
	defer r.killing.Unlock()
	for _, pid := range r.Children() {
		if plugin, err := os.FindProcess(pid); err == nil {
			r.orphans = append(r.orphans, plugin)
		}
	}
	r.Child.Kill()
}

// KillAll ends the plugins too, as the loss of the machine would.
func (r *Run) KillAll() {
	r.Kill()
	r.killing.Lock()
	defer r.killing.Unlock()
	for _, plugin := range r.orphans {
		_ = plugin.Kill() // It may have ended by itself.
	}
}

// Output returns what the command has printed so far.
func (r *Run) Output() string { return r.output.String() }

// Interrupt presses Ctrl-C.
func (r *Run) Interrupt() { r.Signal(syscall.SIGINT) }

// Await waits until something has happened in the cluster, and fails if the command ends first.
func (r *Run) Await(c *cluster.Cluster, what string, condition func() bool) {
	r.t.Helper()
	c.Await(what, func() bool {
		require.False(r.t, r.Exited(), "%s ended before %s:\n%s", r.command, what, r.Output())
		return condition()
	})
}

// AwaitHeld waits until the command has restarted a node, and the cluster's Gate holds the new pod.
func (r *Run) AwaitHeld(c *cluster.Cluster, node string) {
	r.t.Helper()
	r.Await(c, "the restart of "+node, func() bool {
		return slices.ContainsFunc(c.Pods(""), func(pod corev1.Pod) bool { return pod.Name == node && cluster.IsHeld(&pod) })
	})
}

// Succeeds waits for the command, which must succeed, and returns what it printed.
func (r *Run) Succeeds() string {
	r.t.Helper()
	require.NoError(r.t, r.finish(), "%s:\n%s", r.command, r.Output())
	return r.Output()
}

// Fails waits for the command, which must fail, and returns what it printed.
func (r *Run) Fails() string {
	r.t.Helper()
	require.Error(r.t, r.finish(), "%s succeeded:\n%s", r.command, r.Output())
	return r.Output()
}

func (r *Run) finish() error {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	defer context.AfterFunc(ctx, r.Kill)()
	err := r.Wait()
	require.NoError(r.t, ctx.Err(), "%s did not end:\n%s", r.command, r.Output())
	r.t.Logf("%s (%.1f s)", r.command, time.Since(r.started).Seconds())
	return err
}

// transcript is a buffer that can be read while the command writes to it.
type transcript struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}
