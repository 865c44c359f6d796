package rollout

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

var (
	noon    = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	guarded = Spec{Strategy: settings.Guarded}
)

// staleMember has been in its state for an hour.
func staleMember(ready corev1.ConditionStatus) Member {
	return Member{
		Name: "net-a-0",
		Set:  &appsv1.StatefulSet{Status: appsv1.StatefulSetStatus{UpdateRevision: "new"}},
		Pod: &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{UID: "first", Labels: map[string]string{appsv1.StatefulSetRevisionLabel: "old"}},
			Spec:       corev1.PodSpec{NodeName: "host-1"},
			Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
				{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.NewTime(noon.Add(-time.Hour))},
			}},
		},
	}
}

func TestAPeerThatTurnsUnreadyDuringARestartIsNotTakenForBroken(t *testing.T) {
	var n node
	n.observe(staleMember(corev1.ConditionTrue), guarded, noon)
	n.observe(staleMember(corev1.ConditionFalse), guarded, noon)
	assert.Equal(t, State{Health: Down}, n.state(guarded, true, noon.Add(time.Second)))
	assert.False(t, n.state(guarded, false, noon.Add(time.Hour)).Due, "while another node is on its way back")
	assert.True(t, n.state(guarded, true, noon.Add(longDown)).Due)
}

func TestOnlyANodeThatWasDownFromTheStartIsExcused(t *testing.T) {
	spec := Spec{Strategy: settings.Guarded, IgnoreUnhealthy: true}
	var n node
	n.observe(staleMember(corev1.ConditionFalse), spec, noon)
	assert.Equal(t, State{Health: Down, Due: true, Excused: true}, n.state(spec, false, noon))
	n.observe(staleMember(corev1.ConditionTrue), spec, noon)
	n.observe(staleMember(corev1.ConditionFalse), spec, noon)
	assert.False(t, n.state(spec, false, noon).Excused)
}

func TestAnEvictedNodeIsDownBeforeTheWatchSaysSo(t *testing.T) {
	n := node{restarted: "first"}
	n.observe(staleMember(corev1.ConditionTrue), guarded, noon)
	assert.Equal(t, State{Health: Down}, n.state(guarded, false, noon))
}

func TestMinReadySecondsStartsAgainWhenANodeFlaps(t *testing.T) {
	spec := Spec{MinReadySeconds: 10}
	var n node
	for _, step := range []struct {
		second int
		ready  corev1.ConditionStatus
		want   Health
	}{{0, "True", Up}, {1, "False", Down}, {2, "True", Warming}, {11, "True", Warming}, {12, "True", Up}} {
		n.observe(staleMember(step.ready), spec, noon.Add(time.Duration(step.second)*time.Second))
		assert.Equal(t, step.want, n.health, "at second %d", step.second)
	}
}

func TestAPodThatTheKubeletIsRemovingIsNotCalledStuck(t *testing.T) {
	pod := staleMember(corev1.ConditionFalse).Pod
	pod.DeletionTimestamp = &metav1.Time{Time: noon}
	assert.Equal(t, "is shutting down", diagnose(pod, noon.Add(time.Second)).text)
	assert.Contains(t, diagnose(pod, noon.Add(time.Minute)).text, "stuck Terminating on host host-1")
}

func TestWithoutADryRunTheTolerationsThatAdmissionAddedAreKept(t *testing.T) {
	own, added := corev1.Toleration{Key: "dedicated"}, corev1.Toleration{Key: "nvidia.com/gpu"}
	member := staleMember(corev1.ConditionTrue)
	member.Former = &corev1.PodSpec{Tolerations: []corev1.Toleration{own}}
	member.Pod.Spec.Tolerations = []corev1.Toleration{own, added}
	assert.Equal(t, []corev1.Toleration{added}, member.Wanted(placement.Restart).Pod.Spec.Tolerations)
}
