package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

func TestADeploymentsTermsAndBudgetSelectItsOwnPods(t *testing.T) {
	const selector = "{matchLabels: {deployment: proxy}}"
	objects := deployment(t, "spreadHostsRequired = true", "spreadZones = true", "replicas = 3")
	require.Equal(t, []string{"proxy", "proxy"}, names(objects))
	treetest.Equal(t, selector, at(t, objects[0], "spec.selector"))
	treetest.Equal(t, "{deployment: proxy}", at(t, objects[0], "spec.template.metadata.labels"))
	treetest.Equal(t, selector, at(t, objects[0], "spec.POD.affinity.podAntiAffinity.REQUIRED[0].labelSelector"))
	treetest.Equal(t, selector, at(t, objects[0], "spec.POD.topologySpreadConstraints[0].labelSelector"))
	treetest.Equal(t, "{minAvailable: 2, selector: {matchLabels: {deployment: proxy}, matchExpressions: [{key: pod-template-hash, operator: Exists}]}, unhealthyPodEvictionPolicy: AlwaysAllow}", at(t, objects[1], "spec"))
	assert.Len(t, deployment(t, "disruptionBudget = false"), 1)
}

func TestADeploymentDoesNotSurgeUnderARequiredTerm(t *testing.T) {
	for edit, want := range map[string]string{
		"spreadHostsRequired = true":                                 "{maxUnavailable: 2, maxSurge: 0}",
		"POD.affinity.podAntiAffinity.REQUIRED = [{topologyKey: a}]": "{maxUnavailable: 2, maxSurge: 0}",
		"POD.affinity = !unknown":                                    "{maxUnavailable: 2, maxSurge: !unknown }",
		"spreadHosts = true":                                         "{maxUnavailable: 2}",
	} {
		t.Run(edit, func(t *testing.T) {
			treetest.Equal(t, want, at(t, deployment(t, "maxUnavailable = 2", edit)[0], "spec.strategy.rollingUpdate"))
		})
	}
}
