package component

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

func constructDeployment(ctx context.Context, c *component) (pulumi.Map, error) {
	deployment, warnings, err := settings.ParseDeployment(c.name, c.inputs)
	if err != nil {
		return nil, refusal(err)
	}
	if deployment.Namespace, err = c.target.namespaceOr(deployment.Namespace, c.ctx.DryRun()); err != nil {
		return nil, err
	}
	objects := render.Deployment(deployment)
	if err := c.reserve(objects); err != nil {
		return nil, err
	}
	if err := c.register(ctx, deploymentType, warnings); err != nil {
		return nil, err
	}
	var children []pulumi.Resource
	for _, object := range objects {
		registered, err := c.registerObject(object, c.name, nil)
		if err != nil {
			return nil, err
		}
		children = append(children, registered)
	}
	return dependingOn(children, pulumi.Map{
		"name":      pulumi.String(deployment.Name),
		"namespace": toInput(deployment.Namespace),
		"selector":  pulumi.ToStringMap(render.DeploymentSelector(deployment.Name)),
	}), nil
}
