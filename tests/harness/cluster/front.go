package cluster

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"

	"github.com/stretchr/testify/require"
)

// startFront starts the proxy through which the programs under test reach the API server.
func (c *Cluster) startFront() {
	certificate, err := tls.LoadX509KeyPair(c.path(certificateFile), c.path(keyFile))
	require.NoError(c.t, err)
	front := httptest.NewUnstartedServer(c.forwarder())
	front.EnableHTTP2, front.TLS = true, &tls.Config{Certificates: []tls.Certificate{certificate}}
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	c.t.Cleanup(func() { front.CloseClientConnections(); front.Close() })
	c.frontURL = front.URL
	c.Kubeconfig = c.writeKubeconfig(adminUser, c.credentials.adminToken)
}

// forwarder passes a request on with its own credentials, and marks it as this test's in the audit log.
func (c *Cluster) forwarder() http.Handler {
	server, err := url.Parse(c.Config.Host)
	require.NoError(c.t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.credentials.certificate)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 32, DisableCompression: true}
	c.t.Cleanup(transport.CloseIdleConnections)
	return &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(server)
			request.Out.Header.Set("Audit-ID", c.auditPrefix()+rand.Text())
			createByPost(request.Out)
		},
		// An API server that is down gives no answer.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
}

// createByPost turns a create of the Kubernetes provider 4.25 into the request that it makes from 4.29: a POST under a fixed
// field manager, which fails on an object that exists. Of its server-side applies, only a create asks for field validation.
func createByPost(request *http.Request) {
	query := request.URL.Query()
	if !strings.HasPrefix(request.UserAgent(), "pulumi-kubernetes/4.25.") || request.Method != http.MethodPatch || !query.Has("fieldValidation") {
		return
	}
	query.Del("force")
	query.Del("fieldValidation")
	query.Set("fieldManager", "pulumi-kubernetes")
	request.Method, request.URL.Path, request.URL.RawQuery = http.MethodPost, path.Dir(request.URL.Path), query.Encode()
	request.Header.Set("Content-Type", "application/yaml")
}

// Direct returns the path of an administrator's kubeconfig that leads straight to the API server. With it the Kubernetes provider
// creates as it does before 4.29, by an apply that writes over an object that exists.
func (c *Cluster) Direct() string {
	c.t.Helper()
	c.requireOwn()
	return c.write("direct.kubeconfig", c.kubeconfig(c.Config.Host, adminUser, c.credentials.adminToken))
}
