package quota

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func amounts(text string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for entry := range strings.FieldsSeq(text) {
		name, amount, _ := strings.Cut(entry, "=")
		list[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	return list
}

func pod(requests, limits, class string) *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{PriorityClassName: class, Containers: []corev1.Container{{
		Resources: corev1.ResourceRequirements{Requests: amounts(requests), Limits: amounts(limits)},
	}}}}
}

func TestWhichPodIsTheFirstNotToFit(t *testing.T) {
	one, two, none := pod("cpu=1", "", ""), pod("cpu=2", "", ""), pod("", "", "")
	high := &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{
		{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{"high"}},
	}}
	for _, test := range []struct {
		name, hard, used string
		scope            corev1.ResourceQuotaSpec
		// pods are old and next in turn, for the nodes 0, 1 and so on.
		pods []*corev1.Pod
		want string
	}{
		{name: "a full quota takes a pod of the same size", hard: "pods=2 requests.cpu=2", used: "pods=2 requests.cpu=2", pods: []*corev1.Pod{one, one, one, one}},
		{name: "an overfull one does not", hard: "count/pods=1", used: "count/pods=2", pods: []*corev1.Pod{one, one}, want: "0 count/pods"},
		{name: "unless the pod asks for none of it", hard: "cpu=1", used: "cpu=5", pods: []*corev1.Pod{none, none}},
		{name: "growth adds up", hard: "cpu=4", used: "cpu=3", pods: []*corev1.Pod{one, two, one, two}, want: "1 cpu"},
		{name: "a node that leaves makes room", hard: "cpu=2", used: "cpu=2", pods: []*corev1.Pod{one, nil, one, two}},
		{name: "a new node takes it", hard: "cpu=2", used: "cpu=1", pods: []*corev1.Pod{nil, one, one, two}, want: "1 cpu"},
		{name: "a limit stands for a request", hard: "requests.memory=1Gi", pods: []*corev1.Pod{none, pod("", "memory=2Gi", "")}, want: "0 requests.memory"},
		{name: "limits count", hard: "limits.cpu=1", pods: []*corev1.Pod{one, pod("cpu=1", "cpu=2", "")}, want: "0 limits.cpu"},
		{name: "a pod outside the scope needs no room", hard: "pods=0", scope: corev1.ResourceQuotaSpec{ScopeSelector: high}, pods: []*corev1.Pod{one, one}},
		{name: "and frees none", hard: "pods=1", used: "pods=1", scope: corev1.ResourceQuotaSpec{ScopeSelector: high}, pods: []*corev1.Pod{one, pod("cpu=1", "", "high")}, want: "0 pods"},
		{name: "best effort is a scope", hard: "pods=0", scope: corev1.ResourceQuotaSpec{Scopes: []corev1.ResourceQuotaScope{"BestEffort"}}, pods: []*corev1.Pod{one, two, one, none}, want: "1 pods"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var changes []Change
			for pair := range slices.Chunk(test.pods, 2) {
				changes = append(changes, Change{Node: fmt.Sprint(len(changes)), Old: pair[0], Next: pair[1]})
			}
			got := ""
			quotas := []*corev1.ResourceQuota{{Spec: test.scope, Status: corev1.ResourceQuotaStatus{Hard: amounts(test.hard), Used: amounts(test.used)}}}
			if shortage := FirstShortage(quotas, changes); shortage != nil {
				got = shortage.Node + " " + string(shortage.Resource)
			}
			assert.Equal(t, test.want, got)
		})
	}
}

func TestTheDryRunsAnswerStandsInForTheQuotaAndForWhatAdmissionAdds(t *testing.T) {
	excess := ParseExcess(`pods "a" is forbidden: exceeded quota: team, requested: pods=1,requests.cpu=1500m, used: pods=3,requests.cpu=3, limited: pods=3,requests.cpu=3`)
	require.NotNil(t, excess)
	shortageOf := func(old *corev1.Pod) *Shortage {
		changes := []Change{{Node: "a", Old: old, Next: pod("cpu=1", "", ""), Excess: excess}}
		return FirstShortage(Named(changes), changes)
	}
	assert.Nil(t, shortageOf(pod("cpu=1500m", "", "")))
	short := shortageOf(pod("cpu=1", "", ""))
	require.NotNil(t, short)
	assert.Equal(t, "team a requests.cpu 1500m 2 3", fmt.Sprintf("%s %s %s %s %s %s", short.Quota, short.Node, short.Resource, &short.Needed, &short.Others, &short.Limit))
	assert.NotNil(t, shortageOf(pod("cpu=2", "", "other")), "the old pod may be in another quota")
	assert.Nil(t, ParseExcess("failed quota: team: must specify limits.cpu"))
}
