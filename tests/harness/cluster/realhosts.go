package cluster

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"net/netip"
	"slices"
	"testing/fstest"
	"text/template"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/guest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/registry"
)

const (
	// realLabel keeps KWOK away from a host.
	realLabel     = "kubelet.test/real"
	mostRealHosts = 5
	realDisks     = 8
)

// These are where a guest finds the API server and the registry.
var (
	apiServerInGuest = netip.MustParseAddrPort("10.0.2.100:443")
	registryInGuest  = netip.MustParseAddrPort("10.0.2.101:80")
)

// realHostFiles are templates of what a real host has in its root folder, to be filled from a realHost.
//
//go:embed realhost
var realHostFiles embed.FS

type realHost struct {
	Name, Address, Context     string
	Number, MostHosts          int
	KubeletPort                int
	Registry                   netip.Addr
	RegistryName, SandboxImage string
}

// realHosts is what the real hosts of one cluster share.
type realHosts struct {
	count        int
	network      guest.Switch
	disks        []string
	sandboxImage string
}

// RealHosts is Hosts for real ones.
func RealHosts(count int, zones ...string) []Host {
	hosts := Hosts(count, zones...)
	for i := range hosts {
		hosts[i].Real = true
	}
	return hosts
}

func (c *Cluster) prepareRealHosts() {
	c.Registry = registry.Start(c.t)
	c.real = &realHosts{sandboxImage: c.Registry.Push("pause:1", registry.Image{Entrypoint: []string{"sleep", "inf"}})}
	for disk := range realDisks {
		c.real.disks = append(c.real.disks, guest.NewDisk(c.t))
		c.freeDisks <- guest.FirstSharedDisk + disk
	}
	c.must(c.Client.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Create(c.t.Context(), &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Name: "kubernetes", Labels: map[string]string{discoveryv1.LabelServiceName: "kubernetes"}},
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{apiServerInGuest.Addr().String()}}},
		Ports:       []discoveryv1.EndpointPort{{Name: new("https"), Port: new(int32(apiServerInGuest.Port()))}},
	}, metav1.CreateOptions{}))
}

// boot starts a real host, and leaves in node what its kubelet does not report itself.
func (c *Cluster) boot(node *corev1.Node) {
	c.t.Helper()
	if c.real == nil {
		c.prepareRealHosts()
	}
	c.real.count++
	require.LessOrEqual(c.t, c.real.count, mostRealHosts, "real hosts")
	host := realHost{
		Name: node.Name, Number: c.real.count, MostHosts: mostRealHosts, Address: fmt.Sprint("192.168.77.", c.real.count),
		KubeletPort: c.freePort(), Context: c.contextOf(harnessUser),
		Registry: registryInGuest.Addr(), RegistryName: registry.Host, SandboxImage: c.real.sandboxImage,
	}
	node.Labels[realLabel] = "true"
	node.Status = corev1.NodeStatus{
		Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: host.Address}, onLoopback},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}},
	}

	c.start(node.Name, guest.Machine{
		Files:   c.filesOf(host),
		Outward: map[netip.AddrPort]int{apiServerInGuest: c.port, registryInGuest: c.Registry.Port},
		Inward:  host.KubeletPort, Disks: c.real.disks, Switch: &c.real.network,
	}.Command(c.t))
}

func (c *Cluster) filesOf(host realHost) fs.FS {
	kubeconfig := c.kubeconfig("https://"+apiServerInGuest.String(), harnessUser, c.Config.BearerToken)
	files := fstest.MapFS{"etc/kubernetes/kubeconfig": {Data: kubeconfig, Mode: 0o600}}
	templates, err := fs.Sub(realHostFiles, "realhost")
	require.NoError(c.t, err)
	require.NoError(c.t, fs.WalkDir(templates, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var text bytes.Buffer
		err = template.Must(template.ParseFS(templates, path)).Execute(&text, host)
		files[path] = &fstest.MapFile{Data: text.Bytes(), Mode: 0o755}
		return err
	}))
	return files
}

func (c *Cluster) awaitBooted(name string) {
	c.t.Helper()
	c.Await("host "+name, func() bool {
		node, err := c.Client.CoreV1().Nodes().Get(c.t.Context(), name, metav1.GetOptions{})
		return err == nil && slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
		})
	})
}
