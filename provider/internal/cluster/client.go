// Package cluster is the only package that talks to a live cluster.
package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The Kubernetes provider accepts such kubeconfigs too.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/homedir"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// UserAgent marks this plugin's requests in the API server's audit log.
const UserAgent = "pulumi-nodenetwork"

// requestTimeout is how long an answer is waited for. By default the API server gives up after as long.
const requestTimeout = time.Minute

// Connection holds the Kubernetes provider's settings that choose a cluster, and reads them as it does.
type Connection struct {
	// Kubeconfig is a path or a file's content. Empty means the ambient kubeconfig.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Context    string `json:"context,omitempty"`
	Cluster    string `json:"cluster,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
}

// Client reads and changes one cluster.
type Client struct {
	api kubernetes.Interface
	// objects and metadata are for what the Kubernetes provider writes, of whatever kind.
	objects  dynamic.Interface
	metadata metadata.Interface
	// untimed has no requestTimeout, and is for watches and streams.
	untimed kubernetes.Interface
	// config is for the streams of lifecycle steps, which have connections of their own.
	config *rest.Config
	// headless is the name that the program gives the Service with the journal, if any.
	headless string
	// keys are those of the labels by which a network is read.
	keys       naming.Keys
	controller *impersonation
}

// Connect prepares a client. It sends no request.
func (c Connection) Connect() (*Client, error) {
	kubeconfig, err := c.load()
	if err != nil {
		return nil, err
	}
	return Connect(kubeconfig)
}

// Connect prepares a client from any kubeconfig.
func Connect(kubeconfig clientcmd.ClientConfig) (*Client, error) {
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	config.UserAgent = UserAgent
	config.ContentType = runtime.ContentTypeProtobuf
	config.WarningHandler = rest.NoWarnings{}
	config.QPS = -1 // Few requests are in flight at once, and the server's own flow control paces them.
	return clientFor(config)
}

func clientFor(config *rest.Config) (*Client, error) {
	untimedHTTP, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	timedHTTP := &http.Client{Transport: untimedHTTP.Transport, Timeout: requestTimeout}
	api, apiErr := kubernetes.NewForConfigAndClient(config, timedHTTP)
	objects, objectsErr := dynamic.NewForConfigAndClient(config, timedHTTP)
	metadata, metadataErr := metadata.NewForConfigAndClient(config, timedHTTP)
	untimed, untimedErr := kubernetes.NewForConfigAndClient(config, untimedHTTP)
	if err := cmp.Or(apiErr, objectsErr, metadataErr, untimedErr); err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return &Client{api: api, objects: objects, metadata: metadata, untimed: untimed, config: config, controller: &impersonation{}}, nil
}

// Server is the address of the API server, which tells one cluster from another.
func (c *Client) Server() string { return c.config.Host }

// DefaultNamespace is where the provider puts an object that names no namespace.
func (c Connection) DefaultNamespace() (string, error) {
	if c.Namespace != "" {
		return c.Namespace, nil
	}
	kubeconfig, err := c.load()
	if err != nil {
		return "", err
	}
	namespace, _, err := kubeconfig.Namespace()
	return namespace, err
}

func (c Connection) load() (clientcmd.ClientConfig, error) {
	overrides := &clientcmd.ConfigOverrides{CurrentContext: c.Context, Context: api.Context{Cluster: c.Cluster}}
	if c.Kubeconfig == "" {
		return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), overrides), nil
	}
	path := c.Kubeconfig
	if inHome, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(homedir.HomeDir(), inHome)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		content = []byte(c.Kubeconfig)
	}
	config, err := clientcmd.Load(content)
	if err != nil {
		// The parser's message may quote credentials.
		return nil, errBadKubeconfig
	}
	return clientcmd.NewDefaultClientConfig(*config, overrides), nil
}

var errBadKubeconfig = errors.New("the provider's kubeconfig is neither a readable kubeconfig file nor the content of one")
