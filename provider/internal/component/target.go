package component

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

const kubernetesPackage = "kubernetes"

// target is where the children's Kubernetes provider deploys.
type target struct {
	cluster.Connection
	// Directory is set when the provider writes YAML files there, and contacts no cluster.
	Directory string `json:"renderYamlToDirectory"`
	// unknown is true while a preview does not know the provider's settings.
	unknown bool
	// clientSide is true when it updates without server-side apply.
	clientSide bool
}

const serverSideApply = "enableServerSideApply"

var targetSettings = []string{"kubeconfig", "context", "cluster", "namespace", "renderYamlToDirectory"}

// findTarget reads the settings of the provider that the children will get.
func (c *component) findTarget(ctx context.Context) error {
	config, err := c.providerConfig(ctx)
	if err == nil {
		c.target, err = targetOf(config)
	}
	return err
}

func targetOf(config property.Map) (target, error) {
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
	found := target{clientSide: cmp.Or(textOf(config.Get(serverSideApply)), os.Getenv("PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY")) == "false"}
	_, err := settings.Decode(property.New(chosen), &found)
	return found, err
}

func (c *component) providerConfig(ctx context.Context) (property.Map, error) {
	req := c.request
	if reference := req.GetProviders()[kubernetesPackage]; reference != "" {
		return c.stateOf(ctx, reference[:strings.LastIndex(reference, "::")])
	}
	var disabled []string
	_ = json.Unmarshal([]byte(req.GetConfig()["pulumi:disable-default-providers"]), &disabled) // Unset, or the engine's to refuse.
	if slices.Contains(disabled, kubernetesPackage) || slices.Contains(disabled, "*") {
		return property.Map{}, refusal(errors.New("the default Kubernetes provider is disabled, and no other was given. Pass one in the provider or providers option"))
	}
	config := map[string]property.Value{}
	for _, key := range append(targetSettings, serverSideApply) {
		config[key] = property.New(req.GetConfig()[kubernetesPackage+":"+key])
	}
	return property.NewMap(config), nil
}

// warmProvider has the engine start the default Kubernetes provider while the checks run, and returns a function that waits
// for that. An update must not: the engine would store the provider's new settings before a refusal.
func (c *component) warmProvider(ctx context.Context) (wait func()) {
	var warming sync.WaitGroup
	if c.ctx.DryRun() && c.request.GetProviders()[kubernetesPackage] == "" {
		warming.Go(func() {
			// Any call starts it. This one reads nothing, and a fault of the provider's shows with the first object.
			nothing := property.NewMap(map[string]property.Value{"text": property.New("")})
			_, _ = c.monitor.Invoke(ctx, &pulumirpc.ResourceInvokeRequest{Tok: "kubernetes:yaml:decode", Args: propertyrpc.Marshal(nothing)})
		})
	}
	return warming.Wait
}

// stateOf asks the engine directly for a resource's outputs: in a preview the SDK cannot tell an unset one from an unknown one.
func (c *component) stateOf(ctx context.Context, urn string) (property.Map, error) {
	found, err := c.getResource(ctx, urn)
	if err != nil {
		return property.Map{}, err
	}
	return found.Get("state").AsMap(), nil
}

func (c *component) getResource(ctx context.Context, urn string) (property.Map, error) {
	response, err := c.monitor.Invoke(ctx, &pulumirpc.ResourceInvokeRequest{
		Tok:  "pulumi:pulumi:getResource",
		Args: propertyrpc.Marshal(property.NewMap(map[string]property.Value{"urn": property.New(urn)})),
	})
	if err != nil {
		return property.Map{}, fmt.Errorf("reading the state of %s: %w", urn, err)
	}
	return propertyrpc.Unmarshal(response.GetReturn())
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
	return property.Value{}, report.Unreachable(err)
}
