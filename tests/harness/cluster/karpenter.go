package cluster

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// StartKarpenter runs the real Karpenter on its KWOK cloud, with the NodePool "default". The pool's spec gets some more YAML fields.
func (c *Cluster) StartKarpenter(fields string) {
	c.t.Helper()
	c.requireOwn()
	interfaces, err := net.Interfaces()
	require.NoError(c.t, err)
	require.False(c.t, slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }),
		"Karpenter listens on every interface: run `make e2e-karpenter`, which leaves only loopback")
	source := process.InRepository(".tools", "karpenter")
	c.Kubectl("create", "--filename", filepath.Join(source, "charts", "crds"), "--filename", filepath.Join(source, "apis", "crds"))
	c.Kubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all")
	c.Apply(`{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}, spec: {nodeRegistrationDelay: 3s}}`)
	c.Apply(fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: default}, spec: {%s template: {spec: {
  nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}, requirements: [{key: kubernetes.io/os, operator: In, values: [linux]}]}}}}`, fields))
	c.start("karpenter", exec.Command("env", "KUBECONFIG="+c.credentials.harnessKubeconfig, process.Tool(c.t, "karpenter"),
		"--disable-leader-election", fmt.Sprint("--metrics-port=", c.freePort()), fmt.Sprint("--health-probe-port=", c.freePort())))
	// That is a kubelet's part, which KWOK plays only for pods here.
	control(c, "nodes", &corev1.Node{}, func(ctx context.Context, hosts []*corev1.Node) {
		for _, host := range hosts {
			if len(host.Status.Conditions) == 0 {
				_, _ = c.Client.CoreV1().Nodes().PatchStatus(ctx, host.Name, []byte(`{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)) // The next round tries again.
			}
		}
	})
}
