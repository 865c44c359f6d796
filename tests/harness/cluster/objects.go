package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// Nodes returns the label selector of a network's nodes.
func Nodes(network string) string { return "role=node,network=" + network }

// Specs returns the labels and the spec of each StatefulSet, Service and budget that a label selector matches.
func (c *Cluster) Specs(selector string) string {
	c.t.Helper()
	return c.Kubectl("get", "statefulset,service,pdb", "-l", selector, "-o", `jsonpath={range .items[*]}{.metadata.labels}{.spec}{"\n"}{end}`)
}

// IsReady reports whether a pod is Ready and not on its way out.
func IsReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

// Pods returns the pods that a label selector matches, sorted by namespace and name.
func (c *Cluster) Pods(selector string) []corev1.Pod {
	c.t.Helper()
	return c.listPods(metav1.ListOptions{LabelSelector: selector})
}

// Pod returns the one pod of that name.
func (c *Cluster) Pod(name string) *corev1.Pod {
	c.t.Helper()
	pods := c.listPods(named(name))
	require.Len(c.t, pods, 1, "pods named %s", name)
	return &pods[0]
}

// StatefulSet returns the one StatefulSet of that name.
func (c *Cluster) StatefulSet(name string) *appsv1.StatefulSet {
	c.t.Helper()
	sets, err := c.Client.AppsV1().StatefulSets(c.scope()).List(c.t.Context(), named(name))
	require.NoError(c.t, err)
	require.Len(c.t, sets.Items, 1, "StatefulSets named %s", name)
	return &sets.Items[0]
}

// Claims returns every claim, sorted by namespace and name.
func (c *Cluster) Claims() []corev1.PersistentVolumeClaim {
	c.t.Helper()
	claims, err := c.Client.CoreV1().PersistentVolumeClaims(c.scope()).List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	return claims.Items
}

// Claim returns the claim of that name in Namespace.
func (c *Cluster) Claim(name string) *corev1.PersistentVolumeClaim {
	c.t.Helper()
	claim, err := c.Client.CoreV1().PersistentVolumeClaims(c.Namespace).Get(c.t.Context(), name, metav1.GetOptions{})
	require.NoError(c.t, err)
	return claim
}

// Entries returns what replaceClaims calls some claims.
func (c *Cluster) Entries(names ...string) (entries []string) {
	c.t.Helper()
	for _, name := range names {
		entries = append(entries, name+"@"+string(c.Claim(name).UID))
	}
	return entries
}

// Placement maps the name of each matching pod that has a host to that host.
func (c *Cluster) Placement(selector string) map[string]string {
	c.t.Helper()
	placement := map[string]string{}
	for _, pod := range c.Pods(selector) {
		if pod.Spec.NodeName != "" {
			placement[pod.Name] = pod.Spec.NodeName
		}
	}
	return placement
}

// Images maps the name of each matching pod to its first container's image.
func (c *Cluster) Images(selector string) map[string]string {
	c.t.Helper()
	images := map[string]string{}
	for _, pod := range c.Pods(selector) {
		images[pod.Name] = pod.Spec.Containers[0].Image
	}
	return images
}

// UIDs maps every StatefulSet, Deployment and claim, as in "statefulset/NAME", to its UID.
func (c *Cluster) UIDs() map[string]types.UID {
	c.t.Helper()
	sets, err := c.Client.AppsV1().StatefulSets(c.scope()).List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	deployments, err := c.Client.AppsV1().Deployments(c.scope()).List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)

	uids := map[string]types.UID{}
	for _, set := range sets.Items {
		uids["statefulset/"+set.Name] = set.UID
	}
	for _, deployment := range deployments.Items {
		uids["deployment/"+deployment.Name] = deployment.UID
	}
	for _, claim := range c.Claims() {
		uids["claim/"+claim.Name] = claim.UID
	}
	return uids
}

// AwaitReady waits until a selector matches exactly that many pods, all of them Ready.
func (c *Cluster) AwaitReady(selector string, count int) {
	c.t.Helper()
	c.Await(fmt.Sprintf("%d Ready pods with %s", count, selector), func() bool {
		pods := c.Pods(selector)
		return len(pods) == count && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !IsReady(&pod) })
	})
}

// AwaitPod waits until a pod of that name exists and is in a state, such as IsReady or IsUnschedulable.
func (c *Cluster) AwaitPod(name string, state func(*corev1.Pod) bool) {
	c.t.Helper()
	c.Await("pod "+name, func() bool {
		pods := c.listPods(named(name))
		return len(pods) == 1 && state(&pods[0])
	})
}

// LosePod deletes a pod, as a drain would, and returns its successor.
func (c *Cluster) LosePod(name string) *corev1.Pod {
	c.t.Helper()
	lost := c.Pod(name)
	c.Kubectl("delete", "pod", name, "--namespace", lost.Namespace, "--wait=false")
	c.AwaitPod(name, func(pod *corev1.Pod) bool { return pod.UID != lost.UID })
	return c.Pod(name)
}

// IsUnschedulable reports whether the scheduler has tried a pod and found it no host.
func IsUnschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		// The scheduler of Kubernetes 1.29 takes a local volume's missing host for an error of its own.
		return condition.Type == corev1.PodScheduled && (condition.Reason == corev1.PodReasonUnschedulable || strings.Contains(condition.Message, "nodeinfo not found"))
	})
}

// Kubectl runs kubectl as the administrator and returns what it printed.
func (c *Cluster) Kubectl(args ...string) string {
	c.t.Helper()
	return c.asAdministrator(nil, process.Tool(c.t, "kubectl"), args...)
}

// Shell runs a script that calls kubectl and its plugin, with some NAME=value variables, and stops at its first error.
func (c *Cluster) Shell(script string, variables ...string) string {
	c.t.Helper()
	path := "PATH=" + strings.Join([]string{filepath.Dir(process.Tool(c.t, "kubectl")), process.InRepository("bin"), os.Getenv("PATH")}, string(os.PathListSeparator))
	return c.asAdministrator(append(variables, path), "sh", "-euc", script)
}

func (c *Cluster) asAdministrator(variables []string, program string, args ...string) string {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(variables, "HOME="+c.scratch, "KUBECONFIG="+c.Kubeconfig)
	output, err := cmd.CombinedOutput()
	require.NoError(c.t, err, "%s %v: %s", filepath.Base(program), args, output)
	return string(output)
}

// Apply runs kubectl apply on YAML text.
func (c *Cluster) Apply(manifest string) {
	c.t.Helper()
	// The marker keeps kubectl from taking YAML that opens with a brace for JSON.
	c.Kubectl("apply", "--validate=false", "--filename", c.write("manifest.yaml", []byte("---\n"+manifest)))
}

func (c *Cluster) listPods(options metav1.ListOptions) []corev1.Pod {
	c.t.Helper()
	pods, err := c.Client.CoreV1().Pods(c.scope()).List(c.t.Context(), options)
	require.NoError(c.t, err)
	return pods.Items
}

func named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: "metadata.name=" + name}
}
