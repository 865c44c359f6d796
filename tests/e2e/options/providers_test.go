package options_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// through returns a program that makes a Kubernetes provider and hands it to another.
func through(args kubernetes.ProviderArgs, program func(*kubernetes.Provider) pulumi.RunFunc) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		args := args // The SDK fills in defaults.
		provider, err := kubernetes.NewProvider(ctx, "ours", &args)
		if err != nil {
			return err
		}
		return program(provider)(ctx)
	}
}

func direct(inputs stack.Inputs) func(*kubernetes.Provider) pulumi.RunFunc {
	return func(provider *kubernetes.Provider) pulumi.RunFunc {
		return stack.Net(inputs, pulumi.Provider(provider))
	}
}

func loadKubeconfig(t *testing.T, path string) *api.Config {
	config, err := clientcmd.LoadFromFile(path)
	require.NoError(t, err)
	return config
}

func content(t *testing.T, config *api.Config) string {
	text, err := clientcmd.Write(*config)
	require.NoError(t, err)
	return string(text)
}

// withDecoy returns a kubeconfig whose current context is the decoy's, and whose context "ours" reaches c in namespace "chain".
func withDecoy(t *testing.T, c, decoy *cluster.Cluster) *api.Config {
	ours, both := loadKubeconfig(t, c.Kubeconfig), loadKubeconfig(t, decoy.Kubeconfig)
	context := ours.Contexts[ours.CurrentContext]
	both.Clusters["ours"], both.AuthInfos["ours"] = ours.Clusters[context.Cluster], ours.AuthInfos[context.AuthInfo]
	both.Contexts["ours"] = &api.Context{Cluster: "ours", AuthInfo: "ours", Namespace: "chain"}
	return both
}

func TestOnlyTheProvidersClusterIsContacted(t *testing.T) {
	t.Parallel()
	c, decoy := cluster.WithHosts(t, 3), cluster.WithHosts(t, 0)
	c.AddNamespace("chain", nil)
	both := withDecoy(t, c, decoy)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*both, path))
	s := stack.New(t, stack.Options{Kubeconfig: path})
	s.Pulumi("config", "set", "--path", "pulumi:disable-default-providers[0]", "kubernetes")
	stack.AssertSays(t, s.UpFails(stack.Net(stack.ThreeNodes())), `default Kubernetes provider is disabled`)

	version := 0
	next := func() stack.Inputs {
		version++
		return stack.ThreeNodes().With(`image: "node:%d"`, version)
	}
	assertRolled := func() {
		t.Helper()
		assert.Equal(t, fmt.Sprintf("node:%d", version), c.Images(nodes)["net-c-0"])
		assert.Equal(t, "chain", c.Pod("net-c-0").Namespace)
	}
	byPath := kubernetes.ProviderArgs{Kubeconfig: pulumi.String(path), Context: pulumi.String("ours")}
	s.Up(through(byPath, direct(next())))
	uids := c.UIDs()

	// The credentials now come from a command, and the kubeconfig is a secret.
	credential := fmt.Sprintf(`{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":%q}}`, both.AuthInfos["ours"].Token)
	both.AuthInfos["ours"] = &api.AuthInfo{Exec: &api.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "echo", Args: []string{credential}, InteractiveMode: api.NeverExecInteractiveMode,
	}}
	byContent := kubernetes.ProviderArgs{Kubeconfig: pulumi.ToSecret(content(t, both)).(pulumi.StringOutput), Context: pulumi.String("ours")}
	s.Up(through(byContent, func(provider *kubernetes.Provider) pulumi.RunFunc {
		return stack.Net(next(), pulumi.Providers(provider))
	}))
	assertRolled()
	assert.NotContains(t, s.Export(), "ExecCredential")

	s.Up(through(byContent, func(provider *kubernetes.Provider) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			var parent struct{ pulumi.ResourceState }
			if err := ctx.RegisterComponentResource("test:index:Parent", "parent", &parent, pulumi.Providers(provider)); err != nil {
				return err
			}
			return stack.Net(next(), pulumi.Parent(&parent), pulumi.Aliases([]pulumi.Alias{{NoParent: pulumi.Bool(true)}}))(ctx)
		}
	}))
	assertRolled()
	assert.Equal(t, uids, c.UIDs())
	s.Destroy()

	s.Pulumi("config", "rm", "pulumi:disable-default-providers")
	s.Pulumi("config", "set", "kubernetes:context", "ours")
	s.Up(stack.Net(next()))
	s.Up(stack.Net(next()))
	assertRolled()
	assert.Empty(t, decoy.Requests())
}

func TestAClusterMadeInTheSameProgramIsNotGuessedAt(t *testing.T) {
	t.Parallel()
	c, decoy := cluster.WithHosts(t, 3), cluster.WithHosts(t, 0)
	s := stack.New(t, stack.Options{Kubeconfig: decoy.Kubeconfig})
	program := func(ctx *pulumi.Context) error {
		kubeconfig := pulumi.String(c.Kubeconfig).ToStringOutput()
		if ctx.DryRun() {
			kubeconfig = pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
		}
		return through(kubernetes.ProviderArgs{Kubeconfig: kubeconfig}, direct(stack.WithStorage().With(`spreadHosts: true`)))(ctx)
	}
	preview := s.Preview(program)
	stack.AssertSaysOnce(t, preview, `cannot be read`)
	assert.Contains(t, preview, "StatefulSet net-c create")
	s.Up(program)
	c.AwaitReady(nodes, 3)
	assert.Empty(t, decoy.Requests())
}

func TestRenderingToADirectoryContactsNothing(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	folder := t.TempDir()
	args := kubernetes.ProviderArgs{RenderYamlToDirectory: pulumi.String(folder)}
	stack.AssertSays(t, s.UpFails(through(args, direct(stack.WithStorage()))), `rollout.strategy`)

	inputs := stack.WithStorage().With(`rollout: {strategy: kubernetes}`)
	s.Up(through(args, direct(inputs)))
	rendered, err := os.ReadFile(filepath.Join(folder, "1-manifest", "apps_v1-statefulset-"+c.Namespace+"-net-a.yaml"))
	require.NoError(t, err)
	assert.Contains(t, string(rendered), "RollingUpdate")
	stack.AssertSays(t, s.Up(through(args, direct(inputs.With(`storage: {data: {size: 2Gi}}`)))), `Patch the claims to 2Gi by hand`)
	stack.AssertSays(t, s.UpFails(through(args, direct(inputs))), `smaller`)
	assert.Empty(t, c.Requests().From("pulumi-nodenetwork"))
}

func TestRenamingReorderingAndNewCredentialsChangeNothing(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.WithMounts(`{name: data, mountPath: /data}, {name: config, mountPath: /config}`).
		With(`{network: net, storage: {data: {size: 1Gi}}, files: {config: {data: {a: b}}}, services: {rpc: {spec: {ports: [{port: 80}]}}}}`)
	as := func(kubeconfig string) kubernetes.ProviderArgs {
		return kubernetes.ProviderArgs{Kubeconfig: pulumi.String(content(t, loadKubeconfig(t, kubeconfig)))}
	}
	s.Up(through(as(c.Kubeconfig), direct(inputs)))
	uids, watch := c.UIDs(), c.Watch(nodes)

	renewed := c.Account("renewed", rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}})
	renamed := through(as(renewed), func(provider *kubernetes.Provider) pulumi.RunFunc {
		return stack.Network("ne", inputs.With(`rollout: {order: [c, b]}`), pulumi.Provider(provider), pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("net")}}))
	})
	assert.NotRegexp(t, `created|replaced|deleted`, s.Up(renamed))
	s.ExpectNoChanges(renamed)
	assert.Equal(t, uids, c.UIDs())
	assert.Empty(t, watch.Restarts())
}

func TestANewKubeconfigForTheSameClusterNeverReplacesTheNetwork(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	config := loadKubeconfig(t, c.Kubeconfig)
	program := func(kubeconfig string, identifier pulumi.StringPtrInput) pulumi.RunFunc {
		return through(kubernetes.ProviderArgs{Kubeconfig: pulumi.String(kubeconfig), ClusterIdentifier: identifier}, direct(stack.WithStorage()))
	}
	first := content(t, config)
	config.Clusters[config.Contexts[config.CurrentContext].Cluster].DisableCompression = true
	second := content(t, config)
	s.Up(program(first, nil))
	uids, watch := c.UIDs(), c.Watch(nodes)

	// Each refused update stores its provider, so undoing the edit is a change of cluster too.
	const refusal = `provider: .*over itself.*clusterIdentifier`
	s.AssertRefused(c, program(second, nil), refusal)
	s.AssertRefused(c, program(first, nil), refusal)
	s.Up(program(first, nil))

	s.Up(program(first, pulumi.String("ours")))
	s.Up(program(second, pulumi.String("ours")))
	s.ExpectNoChanges(program(second, pulumi.String("ours")))
	assert.Equal(t, uids, c.UIDs())
	assert.Empty(t, watch.Restarts())
}

func TestAnotherProviderForTheSameClusterNeverReplacesTheNetwork(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	config := loadKubeconfig(t, c.Kubeconfig)
	program := func(provider, kubeconfig string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			given, err := kubernetes.NewProvider(ctx, provider, &kubernetes.ProviderArgs{Kubeconfig: pulumi.String(kubeconfig)})
			if err != nil {
				return err
			}
			return direct(stack.WithStorage())(given)(ctx)
		}
	}
	first := program("first", content(t, config))
	config.Clusters[config.Contexts[config.CurrentContext].Cluster].DisableCompression = true
	s.Up(first)
	uids := c.UIDs()

	for range 2 {
		s.AssertRefused(c, program("second", content(t, config)), `provider: .*over itself`)
	}
	s.Up(first)
	assert.Equal(t, uids, c.UIDs())
}

func TestAHeadlessServiceDeletedByHandIsMadeAgainAfterARefresh(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	c.Kubectl("delete", "service/net-nodes")

	s.Up(stack.Net(stack.ThreeNodes()), "--refresh")
	assert.Equal(t, "None", c.Kubectl("get", "service/net-nodes", "-o", "jsonpath={.spec.clusterIP}"))
}
