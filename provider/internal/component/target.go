package component

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

const kubernetesPackage = "kubernetes"

// target is where the children's Kubernetes provider deploys.
type target struct {
	cluster.Connection
	// Directory is set when the provider writes YAML files there, and contacts no cluster.
	Directory string `json:"renderYamlToDirectory"`
	// unknown is true while a preview does not know the provider's settings.
	unknown bool
}

var targetSettings = []string{"kubeconfig", "context", "cluster", "namespace", "renderYamlToDirectory"}

// findTarget reads the settings of the provider that the children will get.
func findTarget(ctx context.Context, req *pulumirpc.ConstructRequest) (target, error) {
	config, err := providerConfig(ctx, req)
	if err != nil {
		return target{}, err
	}
	chosen := map[string]property.Value{}
	for _, key := range targetSettings {
		chosen[key] = config.Get(key)
	}
	// The provider also takes a kubeconfig as an object.
	if kubeconfig := chosen["kubeconfig"]; kubeconfig.IsMap() && !kubeconfig.HasComputed() {
		var text json.RawMessage
		if _, err := settings.Decode(kubeconfig, &text); err != nil {
			return target{}, err
		}
		chosen["kubeconfig"] = property.New(string(text))
	}
	if property.New(chosen).HasComputed() {
		return target{unknown: true}, nil
	}
	var found target
	_, err = settings.Decode(property.New(chosen), &found)
	return found, err
}

func providerConfig(ctx context.Context, req *pulumirpc.ConstructRequest) (property.Map, error) {
	if reference := req.GetProviders()[kubernetesPackage]; reference != "" {
		return resourceState(ctx, req.GetMonitorEndpoint(), reference[:strings.LastIndex(reference, "::")])
	}
	var disabled []string
	_ = json.Unmarshal([]byte(req.GetConfig()["pulumi:disable-default-providers"]), &disabled) // Unset, or the engine's to refuse.
	if slices.Contains(disabled, kubernetesPackage) || slices.Contains(disabled, "*") {
		return property.Map{}, refusal(errors.New("the default Kubernetes provider is disabled, and no other was given. Pass one in the provider or providers option"))
	}
	config := map[string]property.Value{}
	for _, key := range targetSettings {
		config[key] = property.New(req.GetConfig()[kubernetesPackage+":"+key])
	}
	return property.NewMap(config), nil
}

// resourceState asks the engine directly: in a preview the SDK cannot tell an unset output from an unknown one.
func resourceState(ctx context.Context, monitor, urn string) (property.Map, error) {
	conn, err := grpc.NewClient(monitor, grpc.WithTransportCredentials(insecure.NewCredentials()), rpcutil.GrpcChannelOptions())
	if err != nil {
		return property.Map{}, err
	}
	defer conn.Close()
	response, err := pulumirpc.NewResourceMonitorClient(conn).Invoke(ctx, &pulumirpc.ResourceInvokeRequest{
		Tok:  "pulumi:pulumi:getResource",
		Args: propertyrpc.Marshal(property.NewMap(map[string]property.Value{"urn": property.New(urn)})),
	})
	if err != nil {
		return property.Map{}, fmt.Errorf("reading the Kubernetes provider's settings: %w", err)
	}
	resource, err := propertyrpc.Unmarshal(response.GetReturn())
	if err != nil {
		return property.Map{}, err
	}
	return resource.Get("state").AsMap(), nil
}

// namespaceOr returns the namespace input, or else the provider's.
func (t target) namespaceOr(input property.Value, preview bool) (property.Value, error) {
	if !input.IsNull() {
		return input, nil
	}
	if t.unknown {
		return property.New(property.Computed), nil
	}
	namespace, err := t.DefaultNamespace()
	switch {
	case err == nil:
		return property.New(namespace), nil
	case t.Directory != "":
		return property.New("default"), nil
	case preview:
		return property.New(property.Computed), nil // The update may yet write the kubeconfig.
	}
	return property.Value{}, unreachable(err)
}

func unreachable(cause error) error {
	return fmt.Errorf("the cluster cannot be read, so nothing was changed: %w. Check the Kubernetes provider's settings; docs/rollouts.md lists the rights needed", cause)
}
