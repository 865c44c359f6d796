package plan

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

func maxUnavailable(size int) func(*scene) { return func(s *scene) { s.Spec.MaxUnavailable = size } }

func ignoring(s *scene) { s.Spec.IgnoreUnhealthy = true }

func settled(s *scene) {
	for i := range s.Live.Journal.Marks {
		s.Live.Journal.Marks[i].Revision = "new"
	}
}

func noneSettled(s *scene) { s.Live.Journal = network.Journal{} }

func noHosts(s *scene) {
	s.hosts.Hosts = networktest.Hosts("host-a")
	s.hosts.Hosts.Hosts[0].Spec.Unschedulable = true
}

func TestTheFirstSteps(t *testing.T) {
	type given = []func(*scene)
	for _, test := range []struct {
		name, nodes string
		given       given
		want        string
	}{
		{"a network that is up to date needs nothing", "new, new", nil, "done"},
		{"the first node that is out of date goes", "new, old, old", nil, "restart net-b-0, wait for net-b-0"},
		{"the budget is used in full", "old, old, old", given{maxUnavailable(2)}, "restart net-a-0, restart net-b-0, wait for net-a-0"},
		{"a node that is down uses up the budget", "old, new unready", nil, "wait for net-b-0"},
		{"a node with no pod uses up the budget", "old, missing", nil, "wait for net-b-0"},
		{"a node that is shutting down uses up the budget", "old, old terminating", nil, "wait for net-b-0"},
		{"ignoreUnhealthy takes a node that is down out of the budget", "old, new unready", given{ignoring}, "restart net-a-0, wait for net-a-0"},
		{"nodes that are down and out of date go first, and together", "old, old unready, old crashing", nil, "restart net-b-0, restart net-c-0, wait for net-b-0"},
		{"a node found down on the new template stops the others, though the budget has room", "old, new unready", given{maxUnavailable(2)}, "wait for net-b-0"},
		{"a node that is down for its own reasons blocks nothing if none is to restart", "new, new crashing", given{settled}, "done"},
		{"a node that cannot come up ends the rollout", "new misnamed, old", given{maxUnavailable(2)}, "fail: net-a-0 hopeless"},
		{"repairs come before a failure", "new misnamed, old crashing", nil, "restart net-b-0, fail: net-a-0 hopeless"},
		{"new nodes are waited for", "new, new unready", given{noneSettled}, "wait for net-b-0"},
		{"ignoreUnhealthy does not excuse a new node", "new, new unready", given{noneSettled, ignoring}, "wait for net-b-0"},
		{"without waitForNewNodes a new node is not waited for", "new, new unready", given{noneSettled, func(s *scene) { s.Spec.WaitForNewNodes = false }}, "done"},
		{"the kubernetes strategy restarts nothing", "old, old unready", given{func(s *scene) { s.Spec.Strategy = policy.Kubernetes }}, "done"},
		{"a node whose next pod would have no host stays", "old", given{noHosts}, "fail: net-a-0 stranding"},
		{"a node with no host to go to restarts if placementCheck only warns", "old", given{noHosts, func(s *scene) { s.Spec.PlacementCheck = policy.Warn }}, "restart net-a-0, wait for net-a-0"},
		{"hosts that may not be read hold nothing up", "old", given{func(s *scene) { s.hosts.Err = errForbidden }}, "restart net-a-0, wait for net-a-0"},
		{"hosts that cannot be read just now hold the restart up", "old", given{func(s *scene) { s.hosts.Err = errLost }}, "wait to restart net-a-0"},
		{"a reading that may be out of date is not acted on", "old", given{func(s *scene) { s.Outdated = errLost }}, "wait for the cluster"},
		{"a StatefulSet that the controller has not caught up with is not acted on", "new", given{func(s *scene) { s.Live.Sets["net-a"].Generation++ }}, "wait for the cluster"},
		{"a StatefulSet that has gone ends the rollout", "old, old", given{func(s *scene) { delete(s.Live.Sets, "net-b") }}, "fail: unreadable"},
		{"a StatefulSet that Pulumi does not know ends the rollout", "old", given{func(s *scene) { s.UIDs = []types.UID{"another"} }}, "fail: unreadable"},
		{"someone else's pod with our labels counts while it is down", "old", given{func(s *scene) { s.set("z", "old unready") }}, "wait for net-z-0"},
		{"rebalance moves a node off a shared host", "new, new host-a", given{func(s *scene) { s.Spec.Rebalance = true }}, "restart net-b-0, wait for net-b-0"},
		{"rebalance moves no node while the budget is used up", "new, new host-a, new unready", given{settled, func(s *scene) { s.Spec.Rebalance = true }}, "done"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene(strings.Split(test.nodes, ", ")...)
			for _, given := range test.given {
				given(s)
			}
			assert.Equal(t, test.want, s.play())
		})
	}
}

func TestTheQueueHasTheNodesThatAreDownFirst(t *testing.T) {
	var queue []string
	for _, n := range Make(newScene("old", "new", "old", "old crashing", "missing").Input, nil).Queue {
		queue = append(queue, n.Name)
	}
	assert.Equal(t, []string{"net-d-0", "net-a-0", "net-c-0"}, queue)
}

func TestANodeWhoseBeforeRemoveHasPassedIsListedFirstAmongThoseThatLeave(t *testing.T) {
	s := newScene("new", "new", "new")
	s.Spec.Sets, s.Shrinks = s.Spec.Sets[:1], []network.Shrink{{Name: "net-b"}, {Name: "net-c"}}
	s.Live.Journal.Stops = []network.Stop{{Node: "net-c-0", Pod: s.Live.Pods["net-c-0"].UID, Leaves: true, Released: true}}

	departures := Make(s.Input, nil).Departures
	require.Len(t, departures, 2)
	assert.Equal(t, "net-c-0", departures[0].Name)
}

func TestANodeThatTurnedUnreadyAfterAnotherWasRepairedKeepsItsTemplate(t *testing.T) {
	s := newScene("old crashing", "old")
	require.Equal(t, "restart net-a-0, wait for net-a-0", s.play())
	s.set("a", "new unready").set("b", "old unready").Live.Pods["net-b-0"].Status.Conditions[0].LastTransitionTime.Time = noon
	assert.Equal(t, "wait for net-a-0", s.kill().play())
}

func TestMakingAPlanLeavesTheLastOneAsItWas(t *testing.T) {
	s := newScene("old", "old")
	s.play()
	last, before := s.plan, *s.plan.Nodes[0]

	first := Make(s.set("a", "new").Input, last)

	assert.Equal(t, before, *last.Nodes[0])
	assert.Equal(t, first, Make(s.Input, last))
}

func TestAPeerThatTurnsUnreadyDuringARestartIsLeftAloneUntilItHasBeenDownForLong(t *testing.T) {
	s := newScene("old", "old")
	s.play()
	assert.Equal(t, "wait for net-a-0", s.set("a", "new unready").set("b", "old unready").play())
	assert.Equal(t, "wait for net-b-0", s.set("a", "new").after(time.Second).play())
	assert.Equal(t, "restart net-b-0, wait for net-b-0", s.after(longDown).play())
}

func TestOnlyANodeThatHasBeenDownFromTheStartIsExcused(t *testing.T) {
	s := newScene("old", "old", "new unready")
	ignoring(s)
	s.play()
	s.set("c", "new").play()
	assert.Equal(t, "wait for net-c-0", s.set("a", "new").set("c", "new unready").play())
}

func TestANodeThatFlapsWithinMinReadySecondsFailsTheUpdateEvenBetweenTwoReadings(t *testing.T) {
	s := newScene("new unready", "old")
	s.Spec.MinReadySeconds = 10
	s.play()
	assert.Equal(t, "wait for net-a-0", s.set("a", "new").play())
	assert.Equal(t, noon.Add(10*time.Second), s.plan.Until)

	s.set("a", "new").after(9 * time.Second).Live.Pods["net-a-0"].Status.Conditions[0].LastTransitionTime.Time = s.Now
	assert.Equal(t, "fail: net-a-0 relapsed", s.play())
	assert.Equal(t, 9*time.Second, s.plan.Nodes[0].Relapse.After)
}

func TestASidecarThatRestartsFailsTheTrialOfAPodThatStaysReady(t *testing.T) {
	s := newScene("old", "old")
	s.Spec.TrialSeconds = 30
	s.play()
	restarted := func(times int32) *scene {
		s.set("a", "new").Live.Pods["net-a-0"].Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "exporter", RestartCount: times}}
		return s
	}
	assert.Equal(t, "wait for net-a-0", restarted(1).play(), "a crash before it was up is no failure")
	assert.Equal(t, "wait for net-a-0", restarted(1).after(29*time.Second).play())
	assert.Equal(t, "fail: net-a-0 relapsed", restarted(2).play())
}

func TestANodeGetsItsTimeoutFromWhenItsOldPodHasGone(t *testing.T) {
	s := newScene("old", "old")
	s.play()
	s.after(500*time.Second).set("a", "new").play()
	s.after(100*time.Second).set("b", "new crashing").play()
	assert.Equal(t, "wait for net-b-0", s.after(599*time.Second).play())
	assert.Equal(t, "fail: net-b-0 timed out", s.after(time.Second).play())
}

func TestAPodStuckTerminatingIsHopelessOnlyOnAHostThatHasGone(t *testing.T) {
	s := newScene("old terminating", "old")
	s.play()
	s.after(cleanUp).play()
	assert.Equal(t, "wait for net-a-0", s.after(cleanUp).play())
	s.hosts.Hosts = networktest.Hosts("host-b")
	assert.Equal(t, "fail: net-a-0 hopeless", s.after(cleanUp).play())
}

func TestAPendingPodIsOfferedTheHostThatARestartHasVacated(t *testing.T) {
	s := newScene("old", "new pending")
	ignoring(s)
	s.Live.Pods["net-b-0"].CreationTimestamp.Time = noon
	assert.Equal(t, "restart net-a-0, wait for net-a-0", s.play())
	assert.Equal(t, "reschedule net-b-0, wait for net-a-0", s.set("a", "missing").play())
}

func TestRebalanceStopsOnceTheSchedulerHasPutANodeBack(t *testing.T) {
	s := newScene("new", "new host-a", "new host-a")
	s.Spec.Rebalance = true
	require.Equal(t, "restart net-b-0, wait for net-b-0", s.play())
	s.set("b", "new host-a").Live.Pods["net-b-0"].UID = "successor"
	assert.Equal(t, "moved net-b-0, done", s.play())
}

func TestAClaimGrowsBeforeAnyRestartAndOutlastsAPassingError(t *testing.T) {
	s := newScene("old")
	s.Spec.Sets[0].Sizes = map[string]resource.Quantity{"data": resource.MustParse("2Gi")}
	s.Live.Claims = map[string]*corev1.PersistentVolumeClaim{"data-net-a-0": {
		ObjectMeta: metav1.ObjectMeta{Name: "data-net-a-0"}, Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
	}}
	s.answer = refusing[Grow](errLost)
	assert.Equal(t, "wait to grow data-net-a-0 2Gi", s.play())
	s.answer = nil
	assert.Equal(t, "grow data-net-a-0 2Gi, restart net-a-0, wait for net-a-0", s.after(time.Second).play())
}

func TestAnOldBudgetIsDeletedOnlyOnceItIsInTheWay(t *testing.T) {
	twoBudgets := apierrors.NewInternalError(errors.New("This pod has more than one PodDisruptionBudget"))
	s := newScene("old", "old")
	s.Spec.DisruptionBudget, s.OldBudget = false, true
	assert.Equal(t, "restart net-a-0, wait for net-a-0", s.play())

	s.kill().answer = func(request Request) error {
		if _, stops := request.(Stop); stops && !s.plan.did(droppedBudget, s.Spec.Network) {
			return twoBudgets
		}
		return nil
	}
	assert.Equal(t, "delete the old budget, restart net-a-0, wait for net-a-0", s.play())

	s.kill().OldBudget = false
	assert.Equal(t, "fail: refused", s.play())
}

func TestHostsThatAreSlowToFailEndTheRollout(t *testing.T) {
	s := newScene("old")
	s.hosts.Err, s.hostsTake = errors.New("timeout"), time.Hour
	assert.Equal(t, "wait to restart net-a-0", s.play())
	assert.Equal(t, "fail: refused", s.after(time.Minute).play())
}

func TestALeavingNodesPodThatTheWatchHasMissedContradictsThePlan(t *testing.T) {
	s := newScene("new", "missing")
	s.Spec.Sets, s.Shrinks = s.Spec.Sets[:1], []network.Shrink{{Name: "net-b"}}
	made := Make(s.Input, nil)

	assert.False(t, made.Contradicts(s.Live.Pods))
	assert.True(t, made.Contradicts(s.set("b", "new pending").Live.Pods))
}
