package network_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
)

func annotated(text string) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "net-nodes", Namespace: "ns", Annotations: map[string]string{"nodenetwork/journal": text}}}
}

func TestTheJournalKeepsItsStoredForm(t *testing.T) {
	const stored = `{"format":1,"policy":{"strategy":"guarded","maxUnavailable":1,"disruptionBudget":true,"timeoutSeconds":600,"minReadySeconds":0,` +
		`"waitForNewNodes":true,"ignoreUnhealthy":false,"placementCheck":"refuse","rebalance":false},` +
		`"statefulSets":[{"name":"net-a","revision":"old","replicas":1}],"stops":[{"node":"net-a-0","pod":"1","edit":"2","repair":true,"lost":true}]}`
	journal := networktest.Live("old").Journal
	journal.Policy.TrialSeconds = 0 // The default, which is left out.
	journal.Stops = []network.Stop{{Node: "net-a-0", Pod: "1", Edit: "2", Repair: true, Lost: true}}

	assert.Equal(t, stored, journal.String())
	read, err := network.JournalOf(annotated(stored))
	require.NoError(t, err)
	assert.Equal(t, journal, read)
}

func TestAJournalThatCannotBeReadIsNeverTakenForNone(t *testing.T) {
	for text, want := range map[string]string{
		`{"format":1,"stops":`:     "kubectl annotate service --namespace ns net-nodes nodenetwork/journal-",
		`{}`:                       "damaged",
		`{"format":2,"stops":"?"}`: "newer plugin",
	} {
		_, err := network.JournalOf(annotated(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestTheJournalOfTheLargestNetworkFitsAnAnnotation(t *testing.T) {
	journal, name := networktest.Live().Journal, strings.Repeat("n", 52)
	for range settings.MaxInstances {
		journal.Marks = append(journal.Marks, network.Mark{Name: name, Revision: "0123456789", Replicas: 10, LastGood: "0123456789", Failed: true})
	}
	for range 500 {
		journal.Stops = append(journal.Stops, network.Stop{Node: name + "-9", Pod: "00000000-0000-0000-0000-000000000000", Edit: "1z141z3", Repair: true, Lost: true, Trial: true, Unproven: true, Partitioned: true})
	}
	assert.Less(t, len(journal.String()), 256<<10)
}

func TestTheSpecKeepsItsStoredForm(t *testing.T) {
	live := networktest.Live("old")
	live.Journal.Policy.TrialSeconds = 0 // The default, which is left out.
	text, err := json.Marshal(network.AsItStands(live))
	require.NoError(t, err)
	assert.JSONEq(t, `{"network":"net","namespace":"ns","statefulSets":[{"name":"net-a","replicas":1}],"strategy":"guarded","maxUnavailable":1,"disruptionBudget":true,`+
		`"timeoutSeconds":600,"minReadySeconds":0,"waitForNewNodes":true,"ignoreUnhealthy":false,"placementCheck":"refuse","rebalance":false}`, string(text))
}

func TestTheOrderIsTheJournalsAndThenByName(t *testing.T) {
	live := networktest.Live("old", "old", "old")
	live.Journal.Marks = []network.Mark{{Name: "net-gone"}, {Name: "net-c"}}
	assert.Equal(t, []network.Set{{Name: "net-c", Replicas: 1}, {Name: "net-a", Replicas: 1}, {Name: "net-b", Replicas: 1}}, network.AsItStands(live).Sets)
}

func TestWithoutADryRunTheTolerationsThatAdmissionAddedAreKept(t *testing.T) {
	own, added := corev1.Toleration{Key: "dedicated"}, corev1.Toleration{Key: "nvidia.com/gpu"}
	live := networktest.Live("old")
	member := network.Member{Set: live.Sets["net-a"], Pod: live.Pods["net-a-0"], Former: &corev1.PodSpec{Tolerations: []corev1.Toleration{own}}}
	member.Pod.Spec.Tolerations = []corev1.Toleration{own, added}
	assert.Equal(t, []corev1.Toleration{added}, member.Wanted(placement.Restart).Pod.Spec.Tolerations)
}

func TestTheStrategyIsTheStatefulSetsWhateverTheJournalSays(t *testing.T) {
	live := networktest.Live("old")
	live.Sets["net-a"].Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
	assert.False(t, network.AsItStands(live).Guarded())
}

func TestAHandEditInTheSecondOfARevisionIsInItUnlessALaterOneHasItsDigest(t *testing.T) {
	live, noon := networktest.Live("old"), metav1.NewTime(networktest.Noon)
	reverted := live.Sets["net-a"].DeepCopy()
	reverted.Annotations[naming.DigestAnnotation], reverted.Status = "old", appsv1.StatefulSetStatus{}
	live.Sets["net-a"].ManagedFields = []metav1.ManagedFieldsEntry{{
		Manager: "oncall", Time: &noon, FieldsV1: metav1.NewFieldsV1(`{"f:spec": {"f:template": {"f:metadata": {"f:annotations": {"f:hand": {}}}}}}`),
	}}
	live.Sets["net-a"].Spec.Template.Annotations = map[string]string{"hand": "yes"}
	revisions := map[string]*appsv1.ControllerRevision{}
	foreseenWith := func(name string) string {
		revisions[name] = &appsv1.ControllerRevision{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: reverted.Annotations, CreationTimestamp: noon}, Revision: int64(len(revisions) + 1),
		}
		live.Revisions = network.NewRevisions(revisions)
		return live.Edited([]*appsv1.StatefulSet{reverted}, nil).Sets["net-a"].Status.UpdateRevision
	}

	assert.Equal(t, "net-a-old", foreseenWith("net-a-old"))
	assert.Empty(t, foreseenWith("net-a-edited"))
}
