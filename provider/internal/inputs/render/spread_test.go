package render_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

const (
	hostTerm      = "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {role: node, network: net}}}"
	preferredHost = "{podAntiAffinity: {PREFERRED: [{weight: 100, podAffinityTerm: " + hostTerm + "}]}}"
	requiredHost  = "{podAntiAffinity: {REQUIRED: [" + hostTerm + "]}}"
	zoneTerm      = "{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, nodeTaintsPolicy: Honor, " +
		"labelSelector: {matchLabels: {role: node, network: net}}, whenUnsatisfiable: %s}"
)

// eachCombination sets a pair of spread inputs on the network and on instance a in all 81 ways.
func eachCombination(t *testing.T, input string, check func(t *testing.T, edits []string, preferred, required bool)) {
	states := []string{"null", "false", "true"}
	effective := func(network, instance string) bool {
		return instance == "true" || instance == "null" && network == "true"
	}
	for n := range 81 {
		plain, required, ownPlain, ownRequired := states[n%3], states[n/3%3], states[n/9%3], states[n/27]
		t.Run(fmt.Sprintf("%s: network %s %s, instance %s %s", input, plain, required, ownPlain, ownRequired), func(t *testing.T) {
			check(t, []string{
				input + " = " + plain, input + "Required = " + required,
				"instances.a." + input + " = " + ownPlain, "instances.a." + input + "Required = " + ownRequired,
			}, effective(plain, ownPlain), effective(required, ownRequired))
		})
	}
}

func TestEveryCombinationOfHostInputsGivesItsTerm(t *testing.T) {
	eachCombination(t, "spreadHosts", func(t *testing.T, edits []string, preferred, required bool) {
		spec := at(t, network(t, edits...).StatefulSets[0], "spec.POD")
		affinity, present := spec.AsMap().GetOk("affinity")
		switch {
		case required:
			treetest.Equal(t, requiredHost, affinity)
		case preferred:
			treetest.Equal(t, preferredHost, affinity)
		default:
			assert.False(t, present)
		}
		assert.NotContains(t, spec.AsMap().AsMap(), "topologySpreadConstraints")
	})
}

func TestEveryCombinationOfZoneInputsGivesItsConstraint(t *testing.T) {
	eachCombination(t, "spreadZones", func(t *testing.T, edits []string, preferred, required bool) {
		spec := at(t, network(t, edits...).StatefulSets[0], "spec.POD")
		constraints, present := spec.AsMap().GetOk("topologySpreadConstraints")
		switch {
		case required:
			treetest.Equal(t, "["+fmt.Sprintf(zoneTerm, "DoNotSchedule")+"]", constraints)
		case preferred:
			treetest.Equal(t, "["+fmt.Sprintf(zoneTerm, "ScheduleAnyway")+"]", constraints)
		default:
			assert.False(t, present)
		}
		assert.NotContains(t, spec.AsMap().AsMap(), "affinity")
	})
}

func TestOurTermsFollowTheUsersOwn(t *testing.T) {
	const (
		own        = "{topologyKey: rack, labelSelector: {matchLabels: {app: db}}}"
		linux      = "{REQUIRED: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]}}"
		constraint = "{maxSkew: 2, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}"
	)
	sets := network(t, "spreadHosts = true", "spreadZonesRequired = true", "instances.b.spreadHostsRequired = true",
		"POD.affinity = {nodeAffinity: "+linux+", podAntiAffinity: {REQUIRED: ["+own+"], PREFERRED: [{weight: 1, podAffinityTerm: "+own+"}]}}",
		"POD.topologySpreadConstraints = ["+constraint+"]").StatefulSets

	treetest.Equal(t, "{nodeAffinity: "+linux+", podAntiAffinity: {REQUIRED: ["+own+"], "+
		"PREFERRED: [{weight: 1, podAffinityTerm: "+own+"}, {weight: 100, podAffinityTerm: "+hostTerm+"}]}}", at(t, sets[0], "spec.POD.affinity"))
	treetest.Equal(t, "{REQUIRED: ["+own+", "+hostTerm+"], PREFERRED: [{weight: 1, podAffinityTerm: "+own+"}]}",
		at(t, sets[1], "spec.POD.affinity.podAntiAffinity"))
	treetest.Equal(t, "["+constraint+", "+fmt.Sprintf(zoneTerm, "DoNotSchedule")+"]", at(t, sets[1], "spec.POD.topologySpreadConstraints"))
}

func TestATermAppendedToAnUnknownOrSecretLeavesItSo(t *testing.T) {
	sets := network(t, "spreadHostsRequired = true", "instances.a.POD.affinity.podAntiAffinity.REQUIRED = !unknown",
		"instances.b.POD.affinity.podAntiAffinity.REQUIRED = !secret [{topologyKey: rack}]").StatefulSets
	treetest.Equal(t, "{podAntiAffinity: {REQUIRED: !unknown }}", at(t, sets[0], "spec.POD.affinity"))
	treetest.Equal(t, "{podAntiAffinity: {REQUIRED: !secret [{topologyKey: rack}, "+hostTerm+"]}}", at(t, sets[1], "spec.POD.affinity"))
}
