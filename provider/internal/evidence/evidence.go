// Package evidence gathers what events and logs say of a node that is down, with secrets masked.
package evidence

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
)

// A message shows this much of what a container has printed.
const linesShown, lineWidth = 10, 300

// Witness asks a cluster about nodes.
type Witness struct {
	Cluster cluster.Evidence
	// Secrets are the program's. Those of each pod are added to them.
	Secrets mask.Secrets
}

// Summary is one line for a progress line, since Pulumi shows no more of any message until the update has ended.
func (w Witness) Summary(ctx context.Context, n *plan.Node) string {
	// If there are no events or no log to be had, the failure's message says why.
	summary, _ := w.EventSummary(ctx, n, n.TroubleBegan())
	container := n.Trouble.Container
	if summary != "" || container == nil || plan.LastExit(*container) == nil {
		return summary
	}
	secrets, err := w.secretsOf(ctx, n.Pod)
	if err != nil {
		return ""
	}
	log, err := w.Cluster.Log(ctx, n.Pod, container.Name, container.State.Terminated == nil, linesShown)
	if lines := presentable(log, secrets); err == nil && len(lines) > 0 {
		return "Its last words: " + lines[len(lines)-1]
	}
	return ""
}

// EventSummary returns the event that adds most to a node's status, or nothing.
func (w Witness) EventSummary(ctx context.Context, n *plan.Node, since time.Time) (string, error) {
	if n.Pod == nil {
		events, err := w.Cluster.Events(ctx, n.Set.Namespace, n.Set.UID, since)
		// A failed update is about another node, whose pod lacks a new volume.
		if at := slices.IndexFunc(events, func(event *corev1.Event) bool {
			return event.Type == corev1.EventTypeWarning && event.Reason != "FailedUpdate"
		}); at >= 0 {
			return events[at].Message, nil
		}
		return "", err
	}
	if !n.Present() || n.Trouble.Kind == plan.Unschedulable {
		return "", nil
	}
	events, err := w.Cluster.Events(ctx, n.Pod.Namespace, n.Pod.UID, time.Time{})
	event := pickEvent(events, n.Pod, n.Trouble)
	if event == nil {
		return "", err
	}
	if event.Reason != "Unhealthy" {
		return event.Message, nil
	}
	// The rest is what the probe printed. If the pod's Secrets cannot be read, the program's are still hidden.
	probe, words, _ := strings.Cut(event.Message, ":")
	secrets, _ := w.secretsOf(ctx, n.Pod)
	return strings.TrimSuffix(probe+": "+strings.Join(presentable(words, secrets), " "), ": "), nil
}

var probeThatKills = regexp.MustCompile(`^(Liveness|Startup) probe`)

// pickEvent returns the event that explains a trouble, from the newest first. Earlier stages leave warnings behind.
func pickEvent(events []*corev1.Event, pod *corev1.Pod, t plan.Trouble) *corev1.Event {
	for _, event := range events {
		switch container := t.Container; {
		case pod.Spec.NodeName != "" && (event.Reason == "Scheduled" || event.Reason == "FailedScheduling"):
		case container == nil || t.Kind == plan.Starting && container.State.Running == nil:
			if event.Type == corev1.EventTypeWarning || event.Reason == "Pulling" {
				return event
			}
			return nil
		case event.Reason == "Unhealthy" && strings.HasSuffix(event.InvolvedObject.FieldPath, "{"+container.Name+"}") &&
			(container.State.Running != nil || probeThatKills.MatchString(event.Message)):
			return event
		}
	}
	return nil
}

// Details is all that a node's events and its container's output say, for a failure's message.
func (w Witness) Details(ctx context.Context, n *plan.Node) string {
	summary, err := w.EventSummary(ctx, n, n.TroubleBegan())
	parts := []string{summary}
	if err != nil {
		parts = []string{n.EventSummary, fmt.Sprintf("Its events could not be read (%v).", err)}
	}
	if container := n.Trouble.Container; container != nil {
		secrets, unreadable := w.secretsOf(ctx, n.Pod)
		if ended := plan.LastExit(*container); ended != nil && ended.Reason != "StartError" {
			if ended.Message != "" && unreadable == nil {
				parts = append(parts, quote("Its termination message", ended.Message, secrets))
			}
			parts = append(parts, w.quoteLog(ctx, n.Pod, container, container.State.Terminated == nil, secrets, unreadable))
		}
		if container.State.Running != nil {
			parts = append(parts, w.quoteLog(ctx, n.Pod, container, false, secrets, unreadable))
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func (w Witness) quoteLog(ctx context.Context, pod *corev1.Pod, container *corev1.ContainerStatus, previous bool, secrets mask.Secrets, unreadable error) string {
	title, command := "The end of its log", fmt.Sprintf("kubectl logs --namespace %s %s --container %s", pod.Namespace, pod.Name, container.Name)
	if previous {
		title, command = title+" before it exited", command+" --previous"
	}
	if unreadable != nil {
		return fmt.Sprintf("%s is not shown, because the pod's Secrets could not be read to mask them. See it with `%s`.", title, command)
	}
	log, err := w.Cluster.Log(ctx, pod, container.Name, previous, linesShown)
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Sprintf("%s is not shown, because this account may not get pods/log. See it with `%s`.", title, command)
	case err != nil:
		return fmt.Sprintf("%s could not be read (%v). Try `%s`.", title, err, command)
	}
	return quote(title, log, secrets)
}

// secretsOf adds the Secrets that a pod is given to the program's own, since a container can print any of them.
func (w Witness) secretsOf(ctx context.Context, pod *corev1.Pod) (mask.Secrets, error) {
	values, err := w.Cluster.SecretsOf(ctx, pod)
	return w.Secrets.With(values...), err
}

func quote(title, output string, secrets mask.Secrets) string {
	lines := presentable(output, secrets)
	if len(lines) == 0 {
		return title + " is empty."
	}
	return title + ":\n  | " + strings.Join(lines, "\n  | ")
}

// presentable returns the last lines of a container's output, fit for a terminal. Colours go before secrets are
// looked for, since they may split one, and lines are cut afterwards, since that may too.
func presentable(output string, secrets mask.Secrets) []string {
	plain := strings.Map(func(char rune) rune {
		switch {
		case char == '\r':
			return '\n'
		case unicode.IsControl(char) && char != '\n' && char != '\t':
			return -1
		}
		return char
	}, ansi.Strip(strings.ToValidUTF8(output, "\uFFFD")))

	var lines []string
	for line := range strings.Lines(secrets.HideParts(strings.TrimSpace(plain))) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			lines = append(lines, ansi.Truncate(line, lineWidth, "..."))
		}
	}
	return lines[max(0, len(lines)-linesShown):]
}

// Quote returns the end of what a lifecycle step has printed in a pod.
func (w Witness) Quote(ctx context.Context, pod *corev1.Pod, answer lifecycle.Answer) []string {
	output := strings.TrimSpace(answer.Out.End() + "\n" + answer.Err.End())
	if output == "" {
		return nil
	}
	secrets, err := w.secretsOf(ctx, pod)
	if err != nil {
		return []string{"(It is not shown, because the pod's Secrets could not be read to mask them.)"}
	}
	return presentable(output, secrets)
}
