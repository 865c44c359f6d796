package cluster

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"text/template"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Images that never turn Ready, as a pod's first container. Every other image works.
const (
	// MissingImage gives ErrImagePull, and a second later ImagePullBackOff.
	MissingImage = "registry.test/node:missing"
	// InvalidImage gives InvalidImageName.
	InvalidImage = "registry.test/NODE:invalid"
	// CrashingImage gives CrashLoopBackOff, after exit code 1.
	CrashingImage = "registry.test/node:crashing"
	// NeverReadyImage runs, and fails its readiness probe.
	NeverReadyImage = "registry.test/node:never-ready"
)

// ReadyAfterAnnotation, on a pod template, overrides Options.ReadyAfter with a duration such as "1500ms".
const ReadyAfterAnnotation = "kubelet.test/ready-after"

const (
	unreadyAnnotation = "kubelet.test/unready"
	passedAnnotation  = "kubelet.test/probe-passed"
)

//go:embed stages.yaml
var stages string

// MakeUnready makes a running pod fail its readiness probe. A pod that replaces it is healthy.
func (c *Cluster) MakeUnready(name string) {
	c.t.Helper()
	require.NoError(c.t, c.annotate(c.t.Context(), c.Pod(name), unreadyAnnotation, "true"))
	c.AwaitPod(name, func(pod *corev1.Pod) bool { return !IsReady(pod) })
}

// MakeReady undoes MakeUnready.
func (c *Cluster) MakeReady(name string) {
	c.t.Helper()
	require.NoError(c.t, c.annotate(c.t.Context(), c.Pod(name), unreadyAnnotation, "false"))
	c.AwaitPod(name, IsReady)
}

func (c *Cluster) startKubelets(options Options) {
	var config bytes.Buffer
	require.NoError(c.t, template.Must(template.New("stages").Delims("<<", ">>").Parse(stages)).Execute(&config, map[string]any{
		"MissingImage": MissingImage, "InvalidImage": InvalidImage, "CrashingImage": CrashingImage, "NeverReadyImage": NeverReadyImage,
		"Unready": unreadyAnnotation, "Passed": passedAnnotation, "ReadyAfter": ReadyAfterAnnotation,
		"Options": options,
	}))
	c.run("kwok",
		"--kubeconfig="+c.credentials.harnessKubeconfig,
		"--config="+c.write("stages.yaml", config.Bytes()),
		"--manage-nodes-with-label-selector=!"+deadLabel,
		"--node-lease-duration-seconds=0",
		"--cidr=10.128.0.1/12",
		"--node-ip=10.0.0.1",
	)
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
