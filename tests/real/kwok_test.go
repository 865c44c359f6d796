package real

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/registry"
)

// The other packages trust KWOK's account of a failure, so a real kubelet must be seen to give the same one.
func TestKWOKReportsOnlyWhatARealKubeletDoes(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Hosts: []cluster.Host{{Name: "played"}, {Name: "real", Real: true}}})
	c.Registry.Push("node:crashing", registry.Image{Entrypoint: []string{"false"}})
	c.Registry.Push("node:never-ready", registry.Image{Entrypoint: []string{"sleep", "inf"}})
	c.Registry.Break(cluster.ThrottledImage, registry.Answer(http.StatusTooManyRequests))

	images := []string{cluster.MissingImage, cluster.ThrottledImage, cluster.InvalidImage, cluster.CrashingImage, cluster.NeverReadyImage}
	for _, host := range []string{"played", "real"} {
		c.AddNamespace(host, nil)
		for i, image := range images {
			c.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: pod-%d, namespace: %s}, spec: {nodeName: %[2]s,
				containers: [{name: node, image: %q, readinessProbe: {exec: {command: [sh, -c, "echo %s; false"]}, timeoutSeconds: 10}}]}}`,
				i, host, image, cluster.ProbeWords))
		}
	}

	reports := map[string][]string{}
	note := func(host, report string) {
		if report = particulars.ReplaceAllString(report, "_"); !slices.Contains(reports[host], report) {
			reports[host] = append(reports[host], report)
		}
	}
	defer func() { t.Logf("played: %q\nreal: %q", reports["played"], reports["real"]) }()
	c.Await("the real kubelet to report all that KWOK has", func() bool {
		for _, pod := range c.Pods("") {
			for _, container := range pod.Status.ContainerStatuses {
				note(pod.Namespace, pod.Name+" "+string(pod.Status.Phase)+" "+describe(container.State))
			}
		}
		warnings, err := c.Client.CoreV1().Events(metav1.NamespaceAll).List(t.Context(), metav1.ListOptions{FieldSelector: "type=Warning"})
		require.NoError(t, err)
		for _, event := range warnings.Items {
			note(event.Namespace, fmt.Sprintln(event.InvolvedObject.Name, event.InvolvedObject.FieldPath, event.Reason, event.Message))
		}
		return len(reports["played"]) >= len(images) &&
			!slices.ContainsFunc(reports["played"], func(report string) bool { return !slices.Contains(reports["real"], report) })
	})
	require.Regexp(t, "(?s)CrashLoopBackOff", fmt.Sprint(reports["played"]))
	require.Regexp(t, cluster.ProbeWords, fmt.Sprint(reports["played"]))
}

// particulars are a back-off's length, and a pod's namespace and UID.
var particulars = regexp.MustCompile(`\d+s\b|_\w+\([\w-]+\)`)

func describe(state corev1.ContainerState) string {
	switch {
	case state.Waiting != nil:
		return "waiting " + state.Waiting.Reason + " " + state.Waiting.Message
	case state.Terminated != nil:
		return fmt.Sprint("terminated ", state.Terminated.Reason, " ", state.Terminated.ExitCode)
	}
	return "running"
}
