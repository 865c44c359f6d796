package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
)

func planOf(live network.Snapshot) *plan.Plan { return plan.AsItStands(live, nil, networktest.Noon) }

func TestTheTableOfAFailedRollout(t *testing.T) {
	live := networktest.Live("new crashing", "old", "old")
	live.Journal.Stops = []network.Stop{{Node: "net-a-0"}}
	for name, set := range live.Sets {
		set.Status.CurrentRevision = name + "-old"
	}

	assert.Equal(t, `NODE      HOST     STATE   UP TO DATE   WHY
net-a-0   host-a   DOWN    yes          container node has exited once, with code 1 (Error)
net-b-0   host-b   Ready   no
net-c-0   host-c   Ready   no

net is NOT settled. 2 of 3 nodes are Ready, and 1 of 3 up to date.
No update is running. The last one has failed or was killed, and left these unfinished: net-a-0.
`+"If the last edit keeps net-a-0 from starting, correct or revert it, and run `pulumi up`.\n`kubectl describe pod --namespace "+live.Namespace+" net-a-0`"+` may say more.
In an update with no edit, 2 nodes will restart, at most 1 down at a time, in this order: net-b-0, net-c-0.
Until its turn, a node that loses its pod comes back as it was.
`, StatusOf(planOf(live), nil, nil).String())
}

func TestStatusAndAFailureNameWhatAPartitionCannotKeep(t *testing.T) {
	for updated, want := range map[int]string{1: "Leave the template of net-a to Pulumi", 0: "an older one than they have: net-a-0."} {
		live, second := networktest.Live("old"), networktest.Pod("a", "old")
		second.Name, second.UID = "net-a-1", "second"
		live.Pods[second.Name], live.Journal.Marks[0].Replicas = second, 2
		live.Pods[naming.NodeName("net-a", updated)].Labels[appsv1.StatefulSetRevisionLabel] = "net-a-new"
		set := live.Sets["net-a"]
		set.Spec.Replicas, set.Spec.UpdateStrategy, set.Status.CurrentRevision = new(int32(2)), network.StrategyOf(2-updated), "net-a-old"

		assert.Contains(t, StatusOf(planOf(live), nil, nil).String(), want)
		assert.Contains(t, Failure(planOf(live), plan.Fail{Cause: plan.Interrupted}, ""), want)
	}
}

func TestANetworkIsSettledOnlyWithEveryNodeReadyAndUpToDateAndNoneToMove(t *testing.T) {
	for node, want := range map[string]bool{"new": true, "old": false, "new unready": false, "new terminating": false, "new pending": false, "missing": false} {
		assert.Equal(t, want, StatusOf(planOf(networktest.Live("new", node)), nil, nil).Settled, node)
	}
	moving := StatusOf(planOf(networktest.Live("new", "new host-a")), []placement.Move{{Node: "net-b-0", From: "host-a", To: "host-b"}}, nil)
	assert.False(t, moving.Settled)
	assert.Equal(t, []string{"net-b-0"}, moving.Restarts)
}

func TestALongReasonIsCutInTheTableAndGivenWholeBelowItAndCannotSteerATerminal(t *testing.T) {
	p := planOf(networktest.Live("new unready"))
	p.Nodes[0].EventSummary = "Readiness probe failed:\t\x1b[2J" + strings.Repeat("behind\n", 20) + "end"

	rows := strings.Split(StatusOf(p, nil, nil).String(), "\n")

	assert.Regexp(t, `^net-a-0 .* container node is running, but does not pass its probe. Readiness p\.\.\.$`, rows[1])
	assert.Regexp(t, `^net-a-0: container node is running, but does not pass its probe. Readiness probe failed: (behind ){20}end$`, rows[3])
}

func TestTheProgressLineHasTheCountTheTimeTheNodeAndWhatItWaitsFor(t *testing.T) {
	p := planOf(networktest.Live("new", "new pending", "old"))
	p.Nodes[0].Restarted = true

	assert.Equal(t, "[1/3 done, 1m2s] net-b-0 is Pending: no host is free", Progress(p, Waiting(p, plan.Wait{Node: p.Nodes[1]}), 62*time.Second))
}

func TestTheSummaryIsOneLineAndHidesNoNodeThatIsDown(t *testing.T) {
	p := planOf(networktest.Live("new", "new", "new crashing"))
	assert.Empty(t, Summary(p, time.Second))

	p.Nodes[0].Restarted, p.Nodes[1].Started = true, true
	assert.Equal(t, "The rollout restarted 1 node (net-a-0) and waited for 1 node to start in 42s. 2 of 3 nodes are Ready; down: net-c-0.", Summary(p, 42*time.Second))
}

func TestAFailureAdvisesARevertOnlyForANodeThatHasTheNewTemplate(t *testing.T) {
	failure := func(nodes ...string) string {
		p := planOf(networktest.Live(nodes...))
		return Failure(p, plan.Fail{Cause: plan.TimedOut, Node: p.Nodes[0]}, "")
	}
	assert.Regexp(t, "(?s)Left untouched: net-b-0.\nCorrect the edit or revert it.*get the edit with their next pods: net-b-0", failure("new crashing", "old"))
	assert.Contains(t, failure("old crashing", "old"), "This update did not take it down")
}

func TestNothingAdvisesGoingOnAfterAFailedCanary(t *testing.T) {
	live := networktest.Live("new crashing", "old", "old")
	live.Journal.Stops = []network.Stop{{Node: "net-a-0"}}
	assert.Contains(t, told(checks.HeldUp(planOf(live))), "If the last edit keeps net-a-0 from starting, correct or revert it")

	p := planOf(live)
	p.Queue, p.Nodes[1].Phase, p.Nodes[2].Phase = nil, plan.Held, plan.Held
	status := StatusOf(p, nil, nil).String()
	assert.Contains(t, status, "correct or revert it")
	assert.Contains(t, status, "Keep it until these are Ready: net-a-0.")
	assert.NotContains(t, status, "To go on")
	assert.Regexp(t, "(?s)Left untouched: net-b-0, net-c-0", Failure(p, plan.Fail{Cause: plan.TimedOut, Node: p.Nodes[0]}, ""))
}
