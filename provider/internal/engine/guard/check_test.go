package guard_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/specs"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// version is a network's record, and its StatefulSets by instance.
type version struct {
	record guard.Record
	sets   map[string]*appsv1.StatefulSet
}

func versionOf(t *testing.T, edits ...string) version {
	network, _, err := settings.ParseNetwork("net", treetest.Network(t, edits...))
	require.NoError(t, err)
	v := version{sets: map[string]*appsv1.StatefulSet{}}
	v.record = specs.RecordOf(network)
	for _, object := range render.Network(network).StatefulSets {
		v.sets[object.Instance] = &appsv1.StatefulSet{}
		_, err := settings.Decode(property.New(object.Body), v.sets[object.Instance])
		require.NoError(t, err)
	}
	return v
}

func (v version) deployed() *guard.Live {
	sets := map[string]*appsv1.StatefulSet{}
	for _, set := range v.sets {
		sets[set.Name] = set
	}
	return &guard.Live{Old: sets, New: sets}
}

func refusalsOf(verdict guard.Verdict) string {
	return strings.Join(report.Texts(verdict.Refusals, finding.Refusal), "\n")
}

func TestAGrowthThatNeverTookEffectCanBeUndone(t *testing.T) {
	small, large := versionOf(t, "storage.data.size = 1Gi"), versionOf(t, "storage.data.size = 2000Gi")
	live := small.deployed()
	assert.Empty(t, guard.Check(large.record, small.record, live).Refusals)

	claim := small.sets["b"].Spec.VolumeClaimTemplates[0].DeepCopy()
	claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2000Gi")
	live.Claims = map[string]*corev1.PersistentVolumeClaim{"data-net-b-7": claim}
	assert.Contains(t, refusalsOf(guard.Check(large.record, small.record, live)), "smaller, from 2000Gi to 1Gi, on instance b")
}

func TestAnInstanceWhoseRemovalFailedIsStillOursAndStillGuarded(t *testing.T) {
	both, one := versionOf(t, "storage.data.size = 1Gi"), versionOf(t, "storage.data.size = 1Gi", "instances = {a: {}}")
	removed := guard.Check(both.record, one.record, both.deployed()).Record
	assert.Empty(t, guard.Check(removed, both.record, both.deployed()).Refusals)

	otherClass := versionOf(t, "storage.data.size = 1Gi", "instances.b.storage.data.storageClassName = fast")
	assert.Contains(t, refusalsOf(guard.Check(removed, otherClass.record, both.deployed())), "storageClassName")
	gone := guard.Check(removed, otherClass.record, one.deployed())
	assert.Empty(t, gone.Refusals)
	assert.Empty(t, gone.Record.Removed)
}

func TestAnInstanceCannotTakeTheStatefulSetOfAnotherInOneUpdate(t *testing.T) {
	old, renamed := versionOf(t), versionOf(t, "instances = {a: {}, c: {statefulSetName: net-b}}")
	assert.Contains(t, refusalsOf(guard.Check(old.record, renamed.record, old.deployed())), "still belongs to instance b")
}

func TestWhatAPreviewDoesNotKnowIsNotRefused(t *testing.T) {
	old := versionOf(t, "storage.data = {size: 2Gi, storageClassName: fast}")
	unknown := versionOf(t, "namespace = !unknown", "storage.data = {size: 2Gi, storageClassName: !unknown }")
	assert.Empty(t, guard.Check(old.record, unknown.record, nil).Refusals)
}

var choices = [][]string{
	{"network = other"},
	{"namespace = other"},
	{"spreadHosts = true", "spreadHostsRequired = true", "spreadZonesRequired = true"},
	{"replicas = 0", "replicas = 3"},
	{"image = node:2"},
	{"labels = {team: chain}", "annotations = {team: chain}", "template.metadata.labels = {app: chain}"},
	{"rollout = {strategy: kubernetes, minReadySeconds: 5}", "rollout.order = [b]"},
	{"instances.c = {}"},
	{"instances.a.statefulSetName = legacy"},
	{"storage.data.size = 1024Mi", "storage.data.size = 2Gi", "storage.data.size = 500Mi"},
	{"storage.data.storageClassName = fast", `storage.data.storageClassName = ""`},
	{"storage.data.accessModes = [ReadWriteOnce]", "storage.data.accessModes = [ReadWriteMany]"},
	{"storage.data.dataSource = {kind: PersistentVolumeClaim, name: seed}"},
	{"storage.logs.size = 1Gi", "instances.b.storage.logs.size = 1Gi"},
	{"instances.b.storage.data.size = 3Gi"},
}

// immutable is what would replace a StatefulSet, apart from the size and source of its claim templates. Those two
// are never resubmitted: the claims themselves grow.
func immutable(set *appsv1.StatefulSet) []any {
	fields := []any{set.Namespace, set.Name, set.Spec.Selector, set.Spec.ServiceName, set.Spec.PodManagementPolicy, set.Spec.RevisionHistoryLimit}
	for _, claim := range set.Spec.VolumeClaimTemplates {
		claim.Spec.Resources, claim.Spec.DataSource = corev1.VolumeResourceRequirements{}, nil
		fields = append(fields, claim)
	}
	return fields
}

func TestAnEditIsRefusedExactlyWhenItWouldChangeAnImmutableFieldOrShrinkAVolume(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func() []string {
		edits := []string{"storage.data.size = 1Gi"}
		for _, choice := range choices {
			if random.IntN(10) == 0 {
				edits = append(edits, choice[random.IntN(len(choice))])
			}
		}
		return edits
	}
	outcomes := map[bool]int{}
	for range 600 {
		before, after := pick(), pick()
		old, wanted := versionOf(t, before...), versionOf(t, after...)
		harmful := false
		for instance, set := range wanted.sets {
			if was := old.sets[instance]; was != nil {
				harmful = harmful || !assert.ObjectsAreEqual(immutable(was), immutable(set)) || shrinks(was, set)
			}
		}
		outcomes[harmful]++
		for _, live := range []*guard.Live{nil, old.deployed()} {
			refusals := guard.Check(old.record, wanted.record, live).Refusals
			require.Equal(t, harmful, len(refusals) > 0, fmt.Sprint(before, " to ", after, ": ", refusals))
		}
	}
	assert.Greater(t, min(outcomes[true], outcomes[false]), 100)
}

func shrinks(old, wanted *appsv1.StatefulSet) bool {
	for i, claim := range wanted.Spec.VolumeClaimTemplates {
		if claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.VolumeClaimTemplates[i].Spec.Resources.Requests.Storage()) < 0 {
			return true
		}
	}
	return false
}
