package cluster

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"text/template"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// Images that never turn Ready, as a pod's first container. Every other image works.
const (
	// MissingImage gives ErrImagePull, and a second later ImagePullBackOff.
	MissingImage = "registry.test/node:missing"
	// ThrottledImage is like MissingImage, but its registry answers 429.
	ThrottledImage = "registry.test/node:throttled"
	// InvalidImage gives InvalidImageName.
	InvalidImage = "registry.test/NODE:invalid"
	// CrashingImage exits with code 1 for the third time, and a second later gives CrashLoopBackOff.
	CrashingImage = "registry.test/node:crashing"
	// NeverReadyImage runs, and fails its readiness probe with ProbeWords.
	NeverReadyImage = "registry.test/node:never-ready"
)

// ProbeWords are what the probe of a NeverReadyImage prints.
const ProbeWords = "still 7 blocks behind"

// ReadyAfterAnnotation, on a pod template, overrides Options.ReadyAfter with a duration such as "1500ms".
const ReadyAfterAnnotation = "kubelet.test/ready-after"

const (
	unreadyAnnotation = "kubelet.test/unready"
	passedAnnotation  = "kubelet.test/probe-passed"
	containerLog      = "container.log"
	commandFolder     = "commands"
)

//go:embed stages.yaml
var stages string

const streams = `
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterExec
metadata: {name: every-container}
spec: {execs: [{local: {}}]}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterPortForward
metadata: {name: one-port}
spec: {forwards: [{ports: [2379, 8080, 8222, 8500], target: {address: 127.0.0.1, port: %d}}]}
`

// MakeUnready makes a running pod fail its readiness probe. A pod that replaces it is healthy.
func (c *Cluster) MakeUnready(name string) {
	c.t.Helper()
	require.NoError(c.t, c.annotate(c.t.Context(), c.Pod(name), unreadyAnnotation, "true"))
	c.AwaitPod(name, func(pod *corev1.Pod) bool { return !IsReady(pod) })
}

// WasMadeUnready tells a pod that MakeUnready has struck from one that is starting.
func WasMadeUnready(pod *corev1.Pod) bool { return pod.Annotations[unreadyAnnotation] == "true" }

// MakeReady undoes MakeUnready.
func (c *Cluster) MakeReady(name string) {
	c.t.Helper()
	require.NoError(c.t, c.annotate(c.t.Context(), c.Pod(name), unreadyAnnotation, "false"))
	c.AwaitPod(name, IsReady)
}

// SetLog makes some lines the log of every container that KWOK plays.
func (c *Cluster) SetLog(lines ...string) {
	c.requireOwn()
	var log []byte
	for _, line := range lines {
		log = fmt.Appendf(log, "2026-01-01T00:00:00.000000000Z stdout F %s\n", line)
	}
	c.write(containerLog, log)
}

func (c *Cluster) startKubelets(options Options) {
	c.SetLog()
	c.kwokPort = c.freePort()
	var config bytes.Buffer
	require.NoError(c.t, template.Must(template.New("stages").Delims("<<", ">>").Parse(stages)).Execute(&config, map[string]any{
		"MissingImage": MissingImage, "InvalidImage": InvalidImage, "CrashingImage": CrashingImage, "NeverReadyImage": NeverReadyImage,
		"Unready": unreadyAnnotation, "Passed": passedAnnotation, "ReadyAfter": ReadyAfterAnnotation,
		"ThrottledImage": ThrottledImage, "ProbeWords": ProbeWords, "LogFile": c.path(containerLog), "Options": options, "Probed": options.Probe != nil || options.probed,
	}))
	if options.Application != nil {
		server := httptest.NewServer(options.Application)
		c.t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		fmt.Fprintf(&config, streams, server.Listener.Addr().(*net.TCPAddr).Port)
	}
	require.NoError(c.t, os.Mkdir(c.path(commandFolder), 0o700))
	for name, script := range options.Commands {
		require.NoError(c.t, os.WriteFile(c.path(filepath.Join(commandFolder, name)), []byte("#!/bin/sh\n"+script), 0o700))
	}
	// KWOK 0.8 now and then dies of a data race as it prepares its stages. It keeps no state, so it gets a second start.
	c.start("kwok", exec.Command("sh", "-c", `"$0" "$@" || exec "$0" "$@"`, process.Tool(c.t, "kwok"),
		"--kubeconfig="+c.credentials.harnessKubeconfig,
		"--config="+c.write("stages.yaml", config.Bytes()),
		"--manage-nodes-with-label-selector=!"+deadLabel+",!"+realLabel,
		fmt.Sprint("--server-address=127.0.0.1:", c.kwokPort),
		"--tls-cert-file="+c.path(certificateFile),
		"--tls-private-key-file="+c.path(keyFile),
		"--node-lease-duration-seconds=0",
		"--cidr=10.128.0.1/12",
		"--node-ip=10.0.0.1",
	))
	// It listens only once its controllers run.
	c.Await("KWOK", func() bool {
		connection, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", c.kwokPort))
		return err == nil && connection.Close() == nil
	})
	if options.Probe != nil {
		c.startProbing(options.Probe)
	}
}

// startProbing does what a KWOK stage cannot, since a stage sees only its own pod.
func (c *Cluster) startProbing(probe Probe) {
	control(c, "pods", &corev1.Pod{}, func(ctx context.Context, pods []*corev1.Pod) {
		for _, pod := range pods {
			if IsHeld(pod) && probe(pod, pods) {
				_ = c.annotate(ctx, pod, passedAnnotation, "true") // The next round tries again.
			}
		}
	})
}

func (c *Cluster) annotate(ctx context.Context, pod *corev1.Pod, key, value string) error {
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q, "annotations": {%q: %q}}}`, pod.UID, key, value)
	_, err := c.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
