package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// get sends a request through a port-forward. Unlike the API server's proxy, that needs no route from there to the pod,
// passes every header on, and never answers in the application's place.
func (c *Client) get(ctx context.Context, pod *corev1.Pod, container corev1.Container, action *corev1.HTTPGetAction, body io.Writer) (status int, err error) {
	port := action.Port.IntVal
	if action.Port.Type == intstr.String {
		at := slices.IndexFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.Name == action.Port.StrVal })
		if at < 0 {
			return 0, fmt.Errorf("container %s of its running pod has no port named %s", container.Name, action.Port.StrVal)
		}
		port = container.Ports[at].ContainerPort
	}
	scheme := strings.ToLower(string(cmp.Or(action.Scheme, corev1.URISchemeHTTP)))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("%s://localhost:%d/%s", scheme, port, strings.TrimPrefix(action.Path, "/")), nil)
	if err != nil {
		return 0, errors.New("its path is not valid in a URL")
	}
	for _, header := range action.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)

	refusal := make(chan string, 1)
	transport := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return c.forward(ctx, pod, port, refusal) },
		DisableKeepAlives: true,
		// As for a probe: no node has a certificate for localhost, and the API server has vouched for the pod.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		select {
		case words := <-refusal:
			return 0, errors.New(words)
		case <-time.After(refusalLag):
			return 0, err
		}
	}
	defer response.Body.Close()
	_, err = io.Copy(body, response.Body)
	return response.StatusCode, err
}

// refusalLag is how long the host's words may take to follow the end of the connection.
const refusalLag = 200 * time.Millisecond

// forward opens a connection to a pod's port. If the host cannot reach the port, it says why on refusal.
func (c *Client) forward(ctx context.Context, pod *corev1.Pod, port int32, refusal chan<- string) (net.Conn, error) {
	address := c.streamOf(pod, "portforward").URL()
	newer, newerErr := portforward.NewSPDYOverWebsocketDialerForStreaming(address, c.config)
	transport, upgrader, olderErr := spdy.RoundTripperFor(c.config)
	if err := cmp.Or(newerErr, olderErr); err != nil {
		return nil, err
	}
	older := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	tunnel, _, err := portforward.NewFallbackDialerForStreaming(newer, older, lacksWebSockets).Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		return nil, err
	}
	var streams [2]httpstream.Stream
	for i, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, fmt.Sprint(port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		if streams[i], err = tunnel.CreateStream(headers); err != nil {
			return nil, errors.Join(err, tunnel.Close())
		}
	}
	near, far := net.Pipe()
	// Each of these ends with the tunnel, and the request tells of whatever went wrong.
	context.AfterFunc(ctx, func() { _ = tunnel.Close() })
	go func() {
		if words, _ := io.ReadAll(streams[0]); len(words) > 0 {
			refusal <- string(words)
			_ = far.Close()
		}
	}()
	go func() { _, _ = io.Copy(streams[1], far) }()
	go func() { _, _ = io.Copy(far, streams[1]); _ = far.Close() }()
	return near, nil
}
