package rollout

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
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
)

const (
	// listenEvery is how often the events of the node in the status line are read.
	listenEvery = 10 * time.Second
	// A message shows this much of what a container has printed.
	linesShown, lineWidth = 10, 300
)

// hearsay is what a pod's events add to its status: a probe's words, a pull under way, a volume that will not mount.
type hearsay struct {
	pod types.UID
	// about is the trouble that the pod was in.
	about string
	at    time.Time
	text  string
}

// listen returns what the events say of a node. It leaves one that comes up quickly alone, so that costs no request.
func (r *run) listen(ctx context.Context, n *node) string {
	if n.Pod == nil && n.heard.pod == "" {
		return n.heard.text // It is the StatefulSet's, from investigate.
	}
	if n.health != Down || !n.Present() || n.trouble.kind == unschedulable || r.now.Sub(n.downSince) < briefly {
		return ""
	}
	if n.heard.pod != n.Pod.UID || n.heard.about != n.trouble.text || r.now.Sub(n.heard.at) >= listenEvery {
		n.heard = hearsay{pod: n.Pod.UID, about: n.trouble.text, at: r.now, text: r.tellingEvent(ctx, n)}
	}
	return n.heard.text
}

func (r *run) tellingEvent(ctx context.Context, n *node) string {
	event := pickEvent(r.Client.Events(ctx, n.Pod.Namespace, n.Pod.UID, time.Time{}), n.Pod, n.trouble)
	if event == nil {
		return ""
	}
	if event.Reason != "Unhealthy" {
		return event.Message
	}
	// The rest is what the probe printed. If the pod's Secrets cannot be read, the program's are still hidden.
	probe, words, _ := strings.Cut(event.Message, ":")
	secrets, _ := r.secretsOf(ctx, n.Pod)
	return strings.TrimSuffix(probe+": "+strings.Join(presentable(words, secrets), " "), ": ")
}

var probeThatKills = regexp.MustCompile(`^(Liveness|Startup) probe`)

// pickEvent returns the event that explains a trouble, from the newest first. Earlier stages leave warnings behind.
func pickEvent(events []*corev1.Event, pod *corev1.Pod, t trouble) *corev1.Event {
	for _, event := range events {
		switch container := t.container; {
		case pod.Spec.NodeName != "" && (event.Reason == "Scheduled" || event.Reason == "FailedScheduling"):
		case container == nil || t.kind == starting && container.State.Running == nil:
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

// testimony is all that a node's events and its container have to say, for a message.
func (r *run) testimony(ctx context.Context, n *node) string {
	if !n.Present() || n.trouble.kind == unschedulable {
		return ""
	}
	parts := []string{r.tellingEvent(ctx, n)}
	if container := n.trouble.container; container != nil {
		secrets, unreadable := r.secretsOf(ctx, n.Pod)
		if ended := lastExit(*container); ended != nil && ended.Reason != "StartError" {
			if ended.Message != "" && unreadable == nil {
				parts = append(parts, quote("Its termination message", ended.Message, secrets))
			}
			parts = append(parts, r.quoteLog(ctx, n.Pod, container, container.State.Terminated == nil, secrets, unreadable))
		}
		if container.State.Running != nil {
			parts = append(parts, r.quoteLog(ctx, n.Pod, container, false, secrets, unreadable))
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func (r *run) quoteLog(ctx context.Context, pod *corev1.Pod, container *corev1.ContainerStatus, previous bool, secrets mask.Secrets, unreadable error) string {
	title, command := "The end of its log", fmt.Sprintf("kubectl logs --namespace %s %s --container %s", pod.Namespace, pod.Name, container.Name)
	if previous {
		title, command = title+" before it exited", command+" --previous"
	}
	if unreadable != nil {
		return fmt.Sprintf("%s is not shown, because the pod's Secrets could not be read to mask them. See it with `%s`.", title, command)
	}
	log, err := r.Client.Log(ctx, pod, container.Name, previous, linesShown)
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Sprintf("%s is not shown, because this account may not get pods/log. See it with `%s`.", title, command)
	case err != nil:
		return fmt.Sprintf("%s could not be read (%v). Try `%s`.", title, err, command)
	}
	return quote(title, log, secrets)
}

// secretsOf adds the Secrets that a pod is given to the program's own, since a container can print any of them.
func (r *run) secretsOf(ctx context.Context, pod *corev1.Pod) (mask.Secrets, error) {
	values, err := r.Client.SecretsOf(ctx, pod)
	return r.Secrets.With(values...), err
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
