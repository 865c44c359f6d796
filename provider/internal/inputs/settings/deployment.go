package settings

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

var deploymentInputs = slices.Concat(
	[]string{"name", "namespace", "template", "replicas", "maxUnavailable", "disruptionBudget", "annotations", "externallyManaged"}, spreadInputs)

// ParseDeployment reads the inputs of a SpreadDeployment, and returns its warnings. An error is Problems.
func ParseDeployment(resourceName string, inputs property.Map) (Deployment, Problems, error) {
	in := newInput(inputs).object(deploymentInputs)
	template := as[corev1.PodTemplateSpec](in.field("template"))
	deployment := Deployment{
		Namespace:        readNamespace(in.field("namespace")),
		Annotations:      readObjectAnnotations(in.field("annotations")).Value,
		Template:         template.Value,
		Replicas:         in.field("replicas").count(1, 0),
		Spread:           readSpread(in, spreadFlags{}).strengths(),
		MaxUnavailable:   in.field("maxUnavailable").count(1, 1),
		DisruptionBudget: in.field("disruptionBudget").flag(true),
	}
	deployment.ExternallyManaged = readExternallyManaged[appsv1.Deployment](in.field("externallyManaged"), guardedInDeployment(deployment.Spread))
	if name, ok := in.field("name").ownName(resourceName, dnsLabel); ok {
		deployment.Name = name
	}

	if template.IsNull() {
		template.required("give the pod template, with at least one container")
	} else {
		selector := naming.DeploymentSelector(deployment.Name)
		checkPod(template, podContext{
			workload: "Deployment",
			replicas: deployment.Replicas,
			spread:   deployment.Spread,
			labels:   selector,
			peers:    selector,
		})
		warnOfSchedulerWait(template, deployment.Spread)
	}

	warnings, err := in.result()
	if err != nil {
		return Deployment{}, warnings, err
	}
	return deployment, warnings, nil
}

// warnOfSchedulerWait covers a blind spot of kube-scheduler: it retries a Pending pod when a blocker is deleted
// only if the blocker matched all of the pod's required terms, which an old pod may not once there are several.
func warnOfSchedulerWait(template input, spread Spread) {
	terms := requiredPodTerms(template, "podAntiAffinity")
	if count := len(terms.items()); count > 1 || count == 1 && spread.Hosts == Required {
		terms.warn("with more than one required term, the scheduler can miss that an old pod has left, and leave each " +
			"new pod Pending for up to 5 minutes of a rollout: make your own terms preferred, or rely on spreadHostsRequired alone")
	}
}
