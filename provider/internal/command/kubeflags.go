package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
)

var errNoKubeconfig = errors.New("there is no kubeconfig that names a cluster. Give one with --kubeconfig or KUBECONFIG, and choose a context with --context")

// kubeFlags are kubectl's own, which choose a cluster and a namespace.
type kubeFlags struct{ *genericclioptions.ConfigFlags }

func newKubeFlags(root *cobra.Command) kubeFlags {
	kube := kubeFlags{genericclioptions.NewConfigFlags(true).WithDeprecatedPasswordFlag()}
	kube.AddFlags(root.PersistentFlags())
	cobra.CheckErr(root.PersistentFlags().MarkHidden("cache-dir")) // Nothing is cached.
	completeFlag(root, "namespace", kube.complete(namespaces))
	completeFlag(root, "context", kube.completeContexts)
	return kube
}

// connection is a cluster, and the namespace that the flags choose in it.
type connection struct {
	*cluster.Client
	namespace string
}

// connect reads the kubeconfig, and sends no request.
func (k kubeFlags) connect() (connection, error) {
	loader := k.ToRawKubeConfigLoader()
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) || err == nil && k.isGuess(config.Host) {
		return connection{}, errNoKubeconfig
	} else if err != nil {
		return connection{}, fmt.Errorf("kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return connection{}, fmt.Errorf("kubeconfig: %w", err)
	}
	client, err := cluster.Connect(loader)
	return connection{Client: client, namespace: namespace}, err
}

// isGuess is true of the port of this machine that the library tries where nothing names a server.
func (k kubeFlags) isGuess(server string) bool {
	raw, _ := k.ToRawKubeConfigLoader().RawConfig() // It has been read once.
	isNamed := slices.ContainsFunc(slices.Collect(maps.Values(raw.Clusters)), func(named *clientcmdapi.Cluster) bool { return named.Server == server })
	return server == clientcmd.ClusterDefaults.Server && *k.APIServer == "" && !isNamed
}

// onCluster makes a command of a function that needs a cluster. Its error becomes one line, which gives the rights if one is missing.
func (k kubeFlags) onCluster(rights string, run func(ctx context.Context, c connection, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		c, err := k.connect()
		if err == nil {
			ctx, stop := untilInterrupted(command)
			defer stop()
			err = run(ctx, c, args)
		}
		return explain(err, command.Name()+" needs the right to "+rights)
	}
}

func explain(err error, rights string) error {
	var advice string
	switch {
	case err == nil || errors.Is(err, errNotFine):
		return err
	case cluster.LacksRight(err):
		advice = ". " + rights
	case apierrors.IsUnauthorized(err):
		advice = ". The cluster does not accept these credentials: log in again, or check --context"
	case errors.As(err, new(*url.Error)):
		advice = ". The cluster cannot be reached: check --context and --kubeconfig"
	}
	return errors.New(strings.Join(strings.Fields(err.Error()), " ") + advice)
}

func checkNetworkName(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q cannot be the name of a network, which has at most 63 lower-case letters, digits and hyphens", name)
	}
	return nil
}

// atMostOneNetwork checks the arguments of status and check.
func atMostOneNetwork(command *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("%s takes the name of one network, or none for all", command.Name())
	} else if len(args) == 1 {
		return checkNetworkName(args[0])
	}
	return nil
}
