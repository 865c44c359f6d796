package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
)

// MayRun returns ErrNoRight unless the account may run the steps that need a subresource of pods.
func (c *Client) MayRun(ctx context.Context, namespace, subresource string) error {
	return c.mayDo(ctx, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "create", Resource: "pods", Subresource: subresource})
}

// Run runs a step whose variables are replaced, for no longer than a timeout that is not 0. The answer holds what was
// printed also where there is an error, which is context.DeadlineExceeded for the timeout.
func (c *Client) Run(ctx context.Context, pod *corev1.Pod, step lifecycle.Step, timeout time.Duration) (lifecycle.Answer, error) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	containers := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	at := slices.IndexFunc(containers, func(container corev1.Container) bool { return step.Container == "" || container.Name == step.Container })
	if at < 0 {
		return lifecycle.Answer{}, fmt.Errorf("its running pod has no container %s", step.Container)
	}
	var answer recording
	var code int
	var err error
	if step.Exec != nil {
		code, err = c.exec(ctx, pod, containers[at].Name, step.Exec.Command, &answer)
	} else {
		code, err = c.get(ctx, pod, containers[at], step.HTTPGet, answer.writer(&answer.Out))
	}
	if err != nil {
		err = cmp.Or(ctx.Err(), err)
	}
	return answer.close(code), err
}

func (c *Client) streamOf(pod *corev1.Pod, subresource string) *rest.Request {
	return c.untimed.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource(subresource)
}

// lacksWebSockets is where kubectl too falls back to SPDY.
func lacksWebSockets(err error) bool {
	return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
}

func (c *Client) exec(ctx context.Context, pod *corev1.Pod, container string, command []string, answer *recording) (code int, err error) {
	options := &corev1.PodExecOptions{Container: container, Command: command, Stdout: true, Stderr: true}
	address := c.streamOf(pod, "exec").VersionedParams(options, scheme.ParameterCodec).URL()
	newer, newerErr := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, address.String())
	older, olderErr := remotecommand.NewSPDYExecutor(c.config, http.MethodPost, address)
	executor, err := remotecommand.NewFallbackExecutor(newer, older, lacksWebSockets)
	if err := cmp.Or(newerErr, olderErr, err); err != nil {
		return 0, err
	}
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: answer.writer(&answer.Out), Stderr: answer.writer(&answer.Err)})
	if exit, ok := errors.AsType[exec.CodeExitError](err); ok {
		return exit.Code, nil
	}
	// The address holds the command, in an encoding that no mask knows.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if err != nil && strings.Contains(err.Error(), address.RawQuery) {
		err = errors.New(strings.ReplaceAll(err.Error(), address.RawQuery, "..."))
	}
	return 0, err
}

// recording is an answer that can be taken while a stream that has timed out still writes to it.
type recording struct {
	lifecycle.Answer
	mutex  sync.Mutex
	closed bool
}

type writerFunc func([]byte) (int, error)

func (write writerFunc) Write(more []byte) (int, error) { return write(more) }

func (r *recording) writer(output *lifecycle.Output) io.Writer {
	return writerFunc(func(more []byte) (int, error) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if r.closed {
			return 0, io.ErrClosedPipe
		}
		return output.Write(more)
	})
}

func (r *recording) close(code int) lifecycle.Answer {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.closed, r.Code = true, code
	return r.Answer
}
