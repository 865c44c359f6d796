package settings

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

func TestADeploymentTakesItsDefaults(t *testing.T) {
	inputs := treetest.Deployment(t, "name = null")
	deployment, warnings, err := ParseDeployment("resource", inputs)
	require.NoError(t, err)
	assert.Empty(t, warnings)
	assert.Equal(t, Deployment{
		Name: "resource", Namespace: property.New("ns"), Template: inputs.Get("template"),
		Replicas: 1, MaxUnavailable: 1, DisruptionBudget: true,
	}, deployment)
}

func TestADeploymentIsValidatedAsANetworkIs(t *testing.T) {
	_, _, err := ParseDeployment("resource", treetest.Deployment(t, "storage = {}", "maxUnavailable = 0",
		"template.metadata.labels = {deployment: other, role: proxy}", "MAIN.image = null", nodeTerms+" = []"))
	var faults Problems
	require.ErrorAs(t, err, &faults)
	assertProblems(t, faults, "storage: is not an input", "maxUnavailable: use 1 or more",
		"template.metadata.labels.deployment: is set by the component", "MAIN.image: is required", nodeTerms+": is required")
}

func TestADeploymentWarnsOfTheSchedulersWaitOnlyWithSeveralRequiredTerms(t *testing.T) {
	const term = "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app-ver: v1}}}"
	warnings := func(edits ...string) Problems {
		_, warnings, err := ParseDeployment("resource", treetest.Deployment(t, edits...))
		require.NoError(t, err)
		return warnings
	}
	assertProblems(t, warnings("spreadHostsRequired = true", antiTerms+" = ["+term+"]"), antiTerms+": up to 5 minutes")
	assertProblems(t, warnings(antiTerms+" = ["+term+", "+term+"]"), antiTerms+": up to 5 minutes")
	assert.Empty(t, warnings("spreadHostsRequired = true"))
	assert.Empty(t, warnings("spreadHosts = true", antiTerms+" = ["+term+"]"))
}
