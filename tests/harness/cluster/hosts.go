package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
)

// deadLabel takes a host away from KWOK, after which nothing confirms that its pods have stopped.
const deadLabel = "kubelet.test/dead"

// UnattendedAnnotation keeps KWOK from a pod, which then stays as it was created.
const UnattendedAnnotation = deadLabel

// onLoopback is the address at which the API server finds a host's kubelet, real or not.
var onLoopback = corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: "127.0.0.1"}

// Host describes a Kubernetes Node. Only Name is required.
type Host struct {
	Name string
	Zone string
	// OS is linux unless set.
	OS     string
	Labels map[string]string
	Taints []corev1.Taint
	// Capacity is laid over 64 CPUs, 512Gi of memory, 1Ti of disk and 1,000 pods.
	Capacity map[corev1.ResourceName]string
	// Real hosts run containers, on 1 CPU and 3 GiB whatever Capacity says. Each takes most of a minute to boot.
	Real bool
}

// Hosts describes hosts named host-1, host-2 and so on, dealt in turn to the zones, if any are given.
func Hosts(count int, zones ...string) []Host {
	hosts := make([]Host, count)
	for i := range hosts {
		hosts[i].Name = fmt.Sprint("host-", i+1)
		if len(zones) > 0 {
			hosts[i].Zone = zones[i%len(zones)]
		}
	}
	return hosts
}

// AddHosts adds hosts that are Ready.
func (c *Cluster) AddHosts(hosts ...Host) {
	c.t.Helper()
	c.requireOwn()
	for _, host := range hosts {
		node := host.object(c.kwokPort)
		if host.Real {
			c.boot(node)
		}
		c.must(c.Client.CoreV1().Nodes().Create(c.t.Context(), node, metav1.CreateOptions{}))
	}
	for _, host := range hosts {
		if host.Real {
			c.awaitBooted(host.Name)
		}
	}
}

func (h Host) object(kubeletPort int) *corev1.Node {
	labels := map[string]string{
		corev1.LabelHostname:   h.Name,
		corev1.LabelOSStable:   cmp.Or(h.OS, "linux"),
		corev1.LabelArchStable: "amd64",
	}
	if h.Zone != "" {
		labels[corev1.LabelTopologyZone] = h.Zone
	}
	maps.Copy(labels, h.Labels)

	amounts := map[corev1.ResourceName]string{"cpu": "64", "memory": "512Gi", "ephemeral-storage": "1Ti", "pods": "1000"}
	maps.Copy(amounts, h.Capacity)
	capacity := corev1.ResourceList{}
	for name, amount := range amounts {
		capacity[name] = resource.MustParse(amount)
	}

	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: h.Name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: h.Taints},
		Status: corev1.NodeStatus{
			Capacity:        capacity,
			Allocatable:     capacity,
			Addresses:       []corev1.NodeAddress{onLoopback},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(kubeletPort)}},
			Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}},
		},
	}
}

// Taint adds a taint to a host. Pods that already run there stay, whatever its effect.
func (c *Cluster) Taint(host string, taint corev1.Taint) {
	c.t.Helper()
	c.editHost(host, func(node *corev1.Node) { node.Spec.Taints = append(node.Spec.Taints, taint) })
}

// Cordon closes a host to new pods.
func (c *Cluster) Cordon(host string) {
	c.t.Helper()
	c.editHost(host, func(node *corev1.Node) {
		if !node.Spec.Unschedulable {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
		}
		node.Spec.Unschedulable = true
	})
}

// Uncordon undoes Cordon.
func (c *Cluster) Uncordon(host string) {
	c.t.Helper()
	c.editHost(host, func(node *corev1.Node) {
		node.Spec.Unschedulable = false
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnschedulable })
	})
}

// LoseHost removes a host and its pods, as happens when a cloud takes a machine away.
func (c *Cluster) LoseHost(host string) {
	c.t.Helper()
	// Cordoned first, or a scheduler that has yet to see the removal could put a pod straight back.
	c.Cordon(host)
	require.NoError(c.t, c.Client.CoreV1().Nodes().Delete(c.t.Context(), host, metav1.DeleteOptions{}))
	for _, pod := range c.podsOn(host) {
		require.NoError(c.t, c.Client.CoreV1().Pods(pod.Namespace).Delete(c.t.Context(), pod.Name, *metav1.NewDeleteOptions(0)))
	}
}

// KillHost leaves a host in the cluster but unreachable. Its pods turn unready, and one that is deleted
// stays Terminating.
func (c *Cluster) KillHost(host string) {
	c.t.Helper()
	c.editHost(host, func(node *corev1.Node) {
		node.Labels[deadLabel] = "true"
		node.Spec.Taints = append(node.Spec.Taints,
			corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
			corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute})
	})
	c.must(c.Client.CoreV1().Nodes().PatchStatus(c.t.Context(), host, []byte(
		`{"status": {"conditions": [{"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown", "message": "Kubelet stopped posting node status."}]}}`)))

	// The annotation holds the pod still even if KWOK sees its change before the host's.
	unready := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "true"}}, "status": {"conditions": [{"type": "Ready", "status": "False"}]}}`, deadLabel)
	for _, pod := range c.podsOn(host) {
		c.must(c.Client.CoreV1().Pods(pod.Namespace).Patch(c.t.Context(), pod.Name, types.StrategicMergePatchType, unready, metav1.PatchOptions{}, "status"))
	}
}

func (c *Cluster) podsOn(host string) []corev1.Pod {
	return c.listPods(metav1.ListOptions{FieldSelector: "spec.nodeName=" + host})
}

func (c *Cluster) editHost(name string, edit func(*corev1.Node)) {
	c.t.Helper()
	c.requireOwn()
	nodes := c.Client.CoreV1().Nodes()
	require.NoError(c.t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(c.t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		edit(node)
		_, err = nodes.Update(c.t.Context(), node, metav1.UpdateOptions{})
		return err
	}))
}

// Cordoned names the hosts that are.
func (c *Cluster) Cordoned() []string {
	c.t.Helper()
	return strings.Fields(c.Kubectl("get", "nodes", "--field-selector=spec.unschedulable=true", "--output=jsonpath={.items[*].metadata.name}"))
}
