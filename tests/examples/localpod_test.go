package examples

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/stack"
)

const (
	patience = 2 * time.Minute
	pause    = 200 * time.Millisecond
)

// localPod does a kubelet's part with local processes. It changes only addresses and folders: the pod's DNS name
// and 0.0.0.0 become a loopback address of its own, and each mount becomes a temporary folder.
type localPod struct {
	t   *testing.T
	pod corev1.Pod
	ip  string
	dir string
	// entrypoint is the image's, for containers that have no command.
	entrypoint string
	extraEnv   []string
	localize   *strings.Replacer
	running    []*process.Child
}

func localPods(t *testing.T, client kubernetes.Interface, pods []corev1.Pod, entrypoint string) []*localPod {
	// The ports are the example's own, so a random subnet keeps two runs apart.
	subnet := fmt.Sprintf("127.%d.%d.", 1+rand.IntN(250), rand.IntN(250))
	var locals []*localPod
	var addresses []string
	for i, pod := range pods {
		local := &localPod{t: t, pod: pod, ip: fmt.Sprint(subnet, i+1), dir: t.TempDir(), entrypoint: entrypoint}
		locals = append(locals, local)
		addresses = append(addresses, fmt.Sprintf("%s.%s.%s.svc", pod.Spec.Hostname, pod.Spec.Subdomain, pod.Namespace), local.ip)
		t.Cleanup(local.cleanUp)
	}
	for _, local := range locals {
		pairs := slices.Concat(addresses, []string{"0.0.0.0", local.ip})
		for _, container := range local.pod.Spec.Containers {
			for _, mount := range container.VolumeMounts {
				pairs = append(pairs, mount.MountPath, filepath.Join(local.dir, mount.Name))
			}
		}
		local.localize = strings.NewReplacer(pairs...)
		local.mountVolumes(client)
	}
	return locals
}

func (p *localPod) mountVolumes(client kubernetes.Interface) {
	for _, volume := range p.pod.Spec.Volumes {
		dir := filepath.Join(p.dir, volume.Name)
		require.NoError(p.t, os.Mkdir(dir, 0o700))
		write := func(name, content string) {
			require.NoError(p.t, os.WriteFile(filepath.Join(dir, name), []byte(p.localize.Replace(content)), 0o400))
		}
		switch {
		case volume.ConfigMap != nil:
			object, err := client.CoreV1().ConfigMaps(p.pod.Namespace).Get(p.t.Context(), volume.ConfigMap.Name, metav1.GetOptions{})
			require.NoError(p.t, err)
			for name, content := range object.Data {
				write(name, content)
			}
		case volume.Secret != nil:
			object, err := client.CoreV1().Secrets(p.pod.Namespace).Get(p.t.Context(), volume.Secret.SecretName, metav1.GetOptions{})
			require.NoError(p.t, err)
			for name, content := range object.Data {
				write(name, string(content))
			}
		}
	}
}

// command prepares words to run in the container's environment, with $(VARIABLE) expanded.
func (p *localPod) command(ctx context.Context, container corev1.Container, words []string) *exec.Cmd {
	fields := map[string]string{"metadata.name": p.pod.Name, "status.podIP": p.ip}
	var variables []string
	expand := func(text string) string { return p.localize.Replace(strings.NewReplacer(variables...).Replace(text)) }

	env := append([]string{stack.Path()}, p.extraEnv...)
	for _, variable := range container.Env {
		value := expand(variable.Value)
		if variable.ValueFrom != nil {
			value = fields[variable.ValueFrom.FieldRef.FieldPath]
		}
		variables = append(variables, "$("+variable.Name+")", value)
		env = append(env, variable.Name+"="+value)
	}
	var args []string
	for _, word := range words {
		args = append(args, expand(word))
	}
	// env(1) looks the program up on the PATH above rather than on the test's own.
	cmd := exec.CommandContext(ctx, "env", args...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = env, p.dir, time.Second
	return cmd
}

func (p *localPod) start() {
	log, err := os.OpenFile(filepath.Join(p.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(p.t, err)
	defer log.Close()
	for _, container := range p.pod.Spec.Containers {
		command := container.Command
		if command == nil {
			command = []string{p.entrypoint}
		}
		cmd := p.command(p.t.Context(), container, slices.Concat(command, container.Args))
		cmd.Stdout, cmd.Stderr = log, log
		server, err := process.Start(cmd)
		require.NoError(p.t, err)
		p.running = append(p.running, server)
	}
}

// stop ends each container as an eviction does: its preStop hook, then SIGTERM.
func (p *localPod) stop() {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	var stopping errgroup.Group
	for i, container := range p.pod.Spec.Containers {
		server := p.running[i]
		stopping.Go(func() error {
			defer context.AfterFunc(ctx, server.Kill)()
			if container.Lifecycle != nil {
				if err := p.exec(ctx, container, container.Lifecycle.PreStop.Exec); err != nil {
					return err
				}
			}
			server.Signal(syscall.SIGTERM)
			return server.Wait()
		})
	}
	require.NoError(p.t, stopping.Wait(), "stopping %s", p.pod.Name)
	p.running = nil
}

// kill ends the containers as a lost host does.
func (p *localPod) kill() {
	for _, server := range p.running {
		server.Kill()
	}
	p.running = nil
}

func (p *localPod) cleanUp() {
	p.kill()
	if log, err := os.ReadFile(filepath.Join(p.dir, "log")); err == nil && p.t.Failed() {
		p.t.Logf("output of %s at %s:\n%s", p.pod.Name, p.ip, log)
	}
}

func (p *localPod) exec(ctx context.Context, container corev1.Container, action *corev1.ExecAction) error {
	if output, err := p.command(ctx, container, action.Command).CombinedOutput(); err != nil {
		return fmt.Errorf("%q: %w: %s", action.Command, err, output)
	}
	return nil
}

// probe runs every container's readiness probe once.
func (p *localPod) probe() error {
	var failures []error
	for _, container := range p.pod.Spec.Containers {
		probe := container.ReadinessProbe
		if probe.Exec != nil {
			failures = append(failures, p.exec(p.t.Context(), container, probe.Exec))
			continue
		}
		port := probe.HTTPGet.Port.IntVal
		for _, declared := range container.Ports {
			if declared.Name != "" && declared.Name == probe.HTTPGet.Port.StrVal {
				port = declared.ContainerPort
			}
		}
		failures = append(failures, p.get(port, probe.HTTPGet.Path, "", http.StatusOK))
	}
	return errors.Join(failures...)
}

func (p *localPod) get(port int32, path, host string, want int) error {
	url := "http://" + net.JoinHostPort(p.ip, fmt.Sprint(port)) + path
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Host, request.Close = host, true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != want {
		return fmt.Errorf("%s: %s, not %d", url, response.Status, want)
	}
	return nil
}

func awaitReady(t *testing.T, pods ...*localPod) {
	t.Helper()
	for _, pod := range pods {
		eventually(t, pod.probe)
	}
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoError(c, try()) }, patience, pause)
}
