package command

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
)

var errNoKubeconfig = errors.New("there is no kubeconfig that names a cluster. Give one with --kubeconfig or KUBECONFIG, and choose a context with --context")

// parseStatus reads the command line and the kubeconfig. It sends no request.
func parseStatus(args []string) (*statusQuery, error) {
	query, output := &statusQuery{clock: cluster.WallClock{}}, ""
	flags := pflag.NewFlagSet("status", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVarP(&output, "output", "o", "table", "")
	flags.BoolVarP(&query.watch, "watch", "w", false, "")
	kubeconfig := bindClusterFlags(flags)
	if err := flags.Parse(args); err != nil {
		return nil, fmt.Errorf("%w. --help lists the flags", err)
	}
	query.network, query.json = flags.Arg(0), output == "json"
	switch {
	case flags.NArg() != 1:
		return nil, errors.New("status takes the name of one network: status NETWORK [-n NAMESPACE]")
	case len(validation.IsDNS1123Label(query.network)) > 0:
		return nil, fmt.Errorf("%q cannot be the name of a network, which has at most 63 lower-case letters, digits and hyphens", query.network)
	case !query.json && output != "table":
		return nil, fmt.Errorf("--output: %q is not a format. Use json, or leave it out for a table", output)
	}

	var err error
	if query.namespace, _, err = kubeconfig.Namespace(); clientcmd.IsEmptyConfig(err) {
		return nil, errNoKubeconfig
	} else if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	query.client, err = cluster.Connect(kubeconfig)
	return query, err
}

// bindClusterFlags returns the kubeconfig that kubectl's own flags choose, once they are parsed.
func bindClusterFlags(flags *pflag.FlagSet) clientcmd.ClientConfig {
	rules, overrides, names := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}, clientcmd.RecommendedConfigOverrideFlags("")
	rules.MigrationRules = nil // They would write a file.
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	flags.StringVar(&rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "")
	clientcmd.BindOverrideFlags(overrides, flags, names)
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}
