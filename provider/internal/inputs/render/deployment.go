package render

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Deployment renders a SpreadDeployment: the Deployment, and then its disruption budget if it wants one.
func Deployment(deployment settings.Deployment) []Object {
	selector := naming.DeploymentSelector(deployment.Name)
	meta := metadata{name: deployment.Name, namespace: deployment.Namespace, annotations: deployment.Annotations}.labelled(selector)
	template := podTemplate(deployment.Template, selector, selector, deployment.Spread)
	objects := []Object{newObject("apps/v1", "Deployment", meta, tree.Fields{"spec": tree.Map(tree.Fields{
		"replicas": tree.Int(deployment.Replicas),
		"selector": labelSelector(selector),
		"template": template,
		"strategy": tree.Map(tree.Fields{
			"type": property.New(string(appsv1.RollingUpdateDeploymentStrategyType)),
			"rollingUpdate": tree.Map(tree.Fields{
				"maxUnavailable": tree.Int(deployment.MaxUnavailable),
				"maxSurge":       maxSurge(template, deployment.Spread),
			}),
		}),
	})})}
	if deployment.DisruptionBudget {
		objects = append(objects, disruptionBudget(meta, madeBy(appsv1.DefaultDeploymentUniqueLabelKey, selector), deployment.Replicas, deployment.MaxUnavailable, deployment.ScaledByOthers()))
	}
	return objects
}

// maxSurge is 0 under a required term, ours or the user's: with as many pods as hosts, an extra one has nowhere to go.
func maxSurge(template property.Value, spread settings.Spread) property.Value {
	terms := tree.Get(template, "spec", "affinity", "podAntiAffinity", settings.RequiredTerms)
	switch {
	case spread.Hosts == settings.Required || len(tree.Items(terms)) > 0:
		return tree.Int(0)
	case terms.IsComputed():
		return tree.Unknown
	}
	return property.Value{}
}
