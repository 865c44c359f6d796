package cluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// The node lifecycle controller and the pod collector are left out: they act only after most of a minute.
// KillHost and LoseHost do at once what they would.
var controllers = []string{
	"deployment", "disruption", "endpoint", "endpointslice", "garbagecollector", "job", "namespace",
	"persistentvolume-binder", "pv-protection", "pvc-protection", "replicaset", "resourcequota",
	"root-ca-cert-publisher", "serviceaccount", "statefulset",
}

// RestartAPIServer kills the API server and returns when its successor serves on the same address.
func (c *Cluster) RestartAPIServer() {
	c.t.Helper()
	c.requireOwn()
	c.programs["kube-apiserver"].Kill()
	c.startAPIServer()
}

func (c *Cluster) startEtcd() {
	c.etcdURL = loopbackURL("http", c.freePort())
	c.run("etcd",
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+c.etcdURL,
		"--advertise-client-urls="+c.etcdURL,
		"--listen-peer-urls="+loopbackURL("http", 0),
		"--unsafe-no-fsync",
	)
}

func (c *Cluster) startAPIServer() {
	c.t.Helper()
	c.run("kube-apiserver",
		"--etcd-servers="+c.etcdURL,
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none",
		fmt.Sprint("--secure-port=", c.port),
		"--tls-cert-file="+c.path(certificateFile),
		"--tls-private-key-file="+c.path(keyFile),
		"--token-auth-file="+c.path(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+c.path(keyFile),
		"--service-account-signing-key-file="+c.path(keyFile),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--allow-privileged",
		// Every host has 127.0.0.1 as this address, so the API server dials no other.
		"--kubelet-preferred-address-types=ExternalIP",
		"--audit-policy-file="+c.write("audit-policy.yaml", []byte(auditPolicy)),
		"--audit-log-path="+c.path(auditLog),
		"--enable-priority-and-fairness=false",
		// Nothing would remove the not-ready taint that it gives every new host.
		"--disable-admission-plugins=TaintNodesByCondition",
		// etcd 3.4 cannot report a watch's progress, and streamed lists stall without that.
		"--feature-gates=WatchList=false",
	)
	c.Await("the API server", func() bool {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(c.t.Context()).Error() == nil
	})
}

func (c *Cluster) startControllers() {
	common := []string{
		"--kubeconfig=" + c.credentials.harnessKubeconfig,
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=2000", "--kube-api-burst=4000",
	}
	c.run("kube-scheduler", common...)
	c.run("kube-controller-manager", append(common, "--controllers="+strings.Join(controllers, ","), "--root-ca-file="+c.path(certificateFile))...)
}

func (c *Cluster) run(program string, args ...string) {
	c.t.Helper()
	c.start(program, exec.Command(process.Tool(c.t, program), args...))
}

func (c *Cluster) start(name string, cmd *exec.Cmd) {
	c.t.Helper()
	log, err := os.Create(c.path(name + ".log"))
	require.NoError(c.t, err)
	defer log.Close()

	cmd.Stdout, cmd.Stderr = log, log
	// Nothing is inherited, so that no kubeconfig or KWOK settings of the user's are found.
	cmd.Env = []string{"HOME=" + c.dir, "TMPDIR=" + c.dir, "GOGC=300"}
	if name == "kwok" {
		cmd.Env = append(cmd.Env, "PATH="+c.path(commandFolder))
	}
	child, err := process.Start(cmd)
	require.NoError(c.t, err)
	c.programs[name] = child
}

func (c *Cluster) stop() {
	for name, program := range c.programs {
		if program.Exited() {
			c.t.Logf("%s had ended by itself:\n%s", name, c.logTail(name))
		}
		program.Kill()
	}
}

func (c *Cluster) logTail(program string) string {
	log, err := os.ReadFile(c.path(program + ".log"))
	require.NoError(c.t, err)
	return string(log[max(0, len(log)-4000):])
}

// freePort picks from below the ephemeral range, where the many servers that Pulumi starts on port 0
// cannot take the port before its owner has bound it. Holding the UDP port of the same number keeps
// other clusters off it, those of other processes too.
func (c *Cluster) freePort() (port int) {
	c.Await("a free port", func() bool {
		port = 12000 + rand.IntN(20000)
		address := fmt.Sprint("127.0.0.1:", port)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			return false
		}
		c.t.Cleanup(func() { _ = claim.Close() })
		listener, err := net.Listen("tcp", address)
		return err == nil && listener.Close() == nil
	})
	return port
}

func loopbackURL(scheme string, port int) string {
	return fmt.Sprintf("%s://127.0.0.1:%d", scheme, port)
}

// IsBefore says whether the API server is older than a release, such as 1.33.
func (c *Cluster) IsBefore(release string) bool {
	c.t.Helper()
	own, err := c.Client.Discovery().ServerVersion()
	require.NoError(c.t, err)
	return version.MustParseGeneric(own.GitVersion).LessThan(version.MustParseGeneric(release))
}
