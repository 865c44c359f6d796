// Package cluster runs a throwaway Kubernetes control plane on loopback: the real etcd, API server,
// controller manager and scheduler. KWOK plays the kubelet of a plain host, and starts no container. A real
// host is a QEMU guest with a kubelet and containerd.
//
// Methods fail the test that started the cluster rather than return errors. Those that take a name or a
// label selector search every namespace, unless the cluster is Shared.
package cluster

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/registry"
)

// patience is long, because only a failing test waits it out and a loaded machine must not fail one.
const patience = 3 * time.Minute

// Options says what a cluster starts with.
type Options struct {
	Hosts []Host
	// ReadyAfter is how long a started pod takes to turn Ready, unless it has the ReadyAfterAnnotation.
	ReadyAfter time.Duration
	// StopAtOnce spares a pod the quarter of a second that it takes to stop. Its next pod may then exist before a partition has moved past it.
	StopAtOnce bool
	// Probe, if set, keeps each started pod unready until it passes once.
	Probe Probe
	// Application, if set, answers each port-forward to port 8080, or an example's port, of a pod of KWOK's. KWOK then also serves exec, by running the
	// command on this machine. Commands has a shell script for each that it is to find by its name alone.
	Application http.Handler
	Commands    map[string]string

	// probed has pods wait for a Probe that is started later.
	probed bool
}

// Cluster is a running control plane.
type Cluster struct {
	// Client and Config are the test's own way in. Requests does not record them.
	Client kubernetes.Interface
	Config *rest.Config
	// Kubeconfig is the path of an administrator's kubeconfig, for the programs under test. With it the Kubernetes provider
	// creates as it does from 4.29.
	Kubeconfig string
	// Namespace is the one that Kubeconfig names.
	Namespace string
	// Registry is where the real hosts pull from. It starts with the first of them.
	Registry *registry.Registry

	t      process.T
	shared bool
	// dir has the control plane's files, and scratch the test's.
	dir, scratch string
	frontURL     string
	credentials  credentials
	etcdURL      string
	port         int
	kwokPort     int
	programs     map[string]*process.Child
	real         *realHosts
	// freeDisks are the real hosts' shared disks that no volume has yet.
	freeDisks chan int
}

// Start returns a cluster that is ready to run pods, and stops it when the test ends.
func Start(t process.T, options Options) *Cluster {
	t.Helper()
	dir := t.TempDir()
	c := &Cluster{Namespace: metav1.NamespaceDefault, t: t, dir: dir, scratch: dir, programs: map[string]*process.Child{}, freeDisks: make(chan int, realDisks)}
	t.Cleanup(c.stop)

	c.startEtcd()
	c.port = c.freePort()
	c.issueCredentials()
	c.startFront()
	c.startAPIServer()
	c.startControllers()
	c.startKubelets(options)
	c.startProvisioner()
	c.AddHosts(options.Hosts...)
	c.awaitDefaultAccount(metav1.NamespaceDefault)
	return c
}

// WithHosts starts a cluster of plain hosts named host-1, host-2 and so on.
func WithHosts(t process.T, count int) *Cluster {
	t.Helper()
	return Start(t, Options{Hosts: Hosts(count)})
}

// AddNamespace creates a namespace. Its labels may set a Pod Security level.
func (c *Cluster) AddNamespace(name string, labels map[string]string) {
	c.t.Helper()
	c.requireOwn()
	c.createNamespace(name, labels)
}

func (c *Cluster) createNamespace(name string, labels map[string]string) {
	c.t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	c.must(c.Client.CoreV1().Namespaces().Create(c.t.Context(), namespace, metav1.CreateOptions{}))
	c.awaitDefaultAccount(name)
}

// Await polls until the condition holds. What it waits for completes "waiting for ...".
func (c *Cluster) Await(what string, condition func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(100 * time.Millisecond) {
		for name, program := range c.programs {
			if program.Exited() {
				require.FailNow(c.t, fmt.Sprintf("%s ended while waiting for %s", name, what), c.logTail(name))
			}
		}
		require.NoError(c.t, c.t.Context().Err(), "waiting for %s", what)
		require.True(c.t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// awaitDefaultAccount waits for the account without which no pod is admitted.
func (c *Cluster) awaitDefaultAccount(namespace string) {
	c.t.Helper()
	c.Await("the default account of "+namespace, func() bool {
		_, err := c.Client.CoreV1().ServiceAccounts(namespace).Get(c.t.Context(), "default", metav1.GetOptions{})
		return err == nil
	})
}

// must takes the results of a client call whose object is of no interest.
func (c *Cluster) must(_ any, err error) {
	c.t.Helper()
	require.NoError(c.t, err)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) write(name string, content []byte) string {
	c.t.Helper()
	path := filepath.Join(c.scratch, name)
	require.NoError(c.t, os.WriteFile(path, content, 0o600))
	return path
}
