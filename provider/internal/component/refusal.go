package component

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// refusalInputs are those of a Refusal, and of the provider that follows it.
type refusalInputs struct {
	Reason string `json:"refusal"`
}

// refuse stops an update or a preview, and returns nil in a refresh or a destroy, which no edit may hold up.
//
// The engine does not say which is running, but only an update checks inputs. So the refusal is a resource that fails its
// Check. An update with --target skips that too, but never a provider, whereas the other two skip whatever depends
// on a skipped resource. Neither is ever stored.
func (c *component) refuse(ctx context.Context, cause error) error {
	self := c.server.self
	request := &pulumirpc.RegisterResourceRequest{
		Type: refusalType, Name: c.name, Parent: c.owner.parent, Custom: true, Provider: c.server.reference,
		Version: self.Version, PluginDownloadURL: self.PluginDownloadURL,
		Object: propertyrpc.Marshal(encode(refusalInputs{displayed(cause.Error(), c.reporter.secrets)}).AsMap()),
	}
	if c.owner.token != networkType {
		request.Name += "-deployment" // A program may give one name to both kinds of component.
	}
	for range 2 {
		skipped, err := c.monitor.RegisterResource(ctx, request)
		if status.Code(err) == codes.Unavailable {
			return errRefused // The engine has stopped.
		} else if err == nil && !skipped.GetUnknown() && c.engineIsBefore(oldestEngine) {
			return fmt.Errorf("%w\n%s", cause, olderEngine)
		} else if !skipped.GetUnknown() {
			return cause
		}
		request.Type, request.Name, request.Provider, request.Dependencies = "pulumi:providers:"+self.Name, "refusal-"+request.Name, "", []string{skipped.GetUrn()}
	}
	return nil
}

// errRefused follows a refusal that the engine has shown.
var errRefused = errors.New("refused, and nothing was changed")

// unguardedRefusal is one that no Check of the Guard has shown.
type unguardedRefusal struct{ error }

// standAside refuses a component that cannot be built. A refresh or a destroy goes by the state, so it gets the outputs that are there.
func (c *component) standAside(ctx context.Context, cause error) (pulumi.Map, error) {
	if errors.Is(cause, errRefused) {
		return nil, cause
	}
	if err := c.refuse(ctx, cause); err != nil {
		return nil, err
	}
	if c.reporter.urn == "" {
		if err := c.register(ctx, nil); err != nil {
			return nil, err
		}
	}
	outputs, err := c.stateOf(ctx, string(c.reporter.urn))
	return toInputs(outputs), err
}

// checkRefusal fails the inputs of a Refusal, and passes any others.
func checkRefusal(req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	inputs, err := decode[refusalInputs](req.GetNews())
	if inputs.Reason == "" {
		return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, err
	}
	return &pulumirpc.CheckResponse{Failures: []*pulumirpc.CheckFailure{{Reason: inputs.Reason}}}, nil
}

func (s *server) CheckConfig(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return checkRefusal(req)
}

// refusal words an error that was found before anything changed.
func refusal(cause error) error {
	var causes []string
	problems, _ := errors.AsType[settings.Problems](cause)
	for _, problem := range problems {
		causes = append(causes, problem.String())
	}
	if causes == nil {
		causes = []string{cause.Error()}
	}
	return report.Refusal(causes...)
}
