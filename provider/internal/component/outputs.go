package component

import (
	"cmp"
	"context"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// outputs is called once the rollout is over. What comes from the cluster is read on every run and not kept in
// a child's state, where it would go out of date.
func (n *nodeNetwork) outputs(ctx context.Context) (pulumi.Map, error) {
	endpoints, err := n.endpoints(ctx)
	if err != nil {
		return nil, err
	}
	sets := pulumi.StringMap{}
	for _, instance := range n.settings.Instances {
		sets[instance.Name] = pulumi.String(instance.StatefulSet)
	}
	return pulumi.Map{
		"network":      pulumi.String(n.settings.Name),
		"namespace":    toInput(n.settings.Namespace),
		"selector":     pulumi.ToStringMap(n.settings.Selector()),
		"statefulSets": sets,
		"nodes":        toInput(render.Nodes(n.settings)),
		"endpoints":    endpoints,
		"placement":    n.placement(),
		savedObjects:   n.savedNames(),
	}, nil
}

func (n *nodeNetwork) placement() pulumi.Input {
	if n.target.Directory == "" && (n.client == nil || n.ctx.DryRun() && n.found.MovesPods) {
		return pulumi.UnsafeUnknownOutput(nil)
	}
	hosts := pulumi.StringMap{}
	for _, instance := range n.settings.Instances {
		for ordinal := range instance.Replicas {
			if pod := n.pods[naming.NodeName(instance.StatefulSet, ordinal)]; pod != nil && pod.Spec.NodeName != "" {
				hosts[pod.Name] = pulumi.String(pod.Spec.NodeName)
			}
		}
	}
	return hosts
}

func (n *nodeNetwork) endpoints(ctx context.Context) (_ pulumi.Input, err error) {
	var live map[string]*corev1.Service
	if n.client != nil && slices.ContainsFunc(n.objects.Services, mayBeLoadBalancer) {
		if live, err = n.client.Services(ctx, n.found.Live.Namespace); err != nil {
			return nil, err
		}
	}
	endpoints := pulumi.Map{}
	for _, object := range n.objects.Services {
		endpoint := pulumi.Map{"cluster": toInput(render.Address(object.Name, n.settings.Namespace))}
		switch found := live[object.Name]; {
		case !mayBeLoadBalancer(object) || n.target.Directory != "":
		case found != nil && len(found.Status.LoadBalancer.Ingress) > 0:
			ingress := found.Status.LoadBalancer.Ingress[0]
			endpoint["external"] = pulumi.String(cmp.Or(ingress.Hostname, ingress.IP))
		case n.ctx.DryRun() && (found == nil || found.Spec.Type != corev1.ServiceTypeLoadBalancer):
			endpoint["external"] = pulumi.UnsafeUnknownOutput(nil)
		}
		endpoints[object.Name] = endpoint
	}
	return endpoints, nil
}

func mayBeLoadBalancer(object render.Object) bool {
	kind := tree.Get(property.New(object.Body), "spec", "type")
	return kind.IsComputed() || kind.IsString() && kind.AsString() == string(corev1.ServiceTypeLoadBalancer)
}

// dependingOn makes whatever uses an output wait for the children, and be deleted before them.
func dependingOn(children []pulumi.Resource, outputs pulumi.Map) pulumi.Map {
	for key, output := range outputs {
		outputs[key] = pulumi.OutputWithDependencies(context.Background(), pulumi.ToOutput(output), children...)
	}
	return outputs
}
