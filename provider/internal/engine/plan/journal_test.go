package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

func TestTheJournalNamesANodeBeforeItIsStoppedAndUntilItIsUp(t *testing.T) {
	s := newScene("old", "old")
	s.answer = func(request Request) error {
		if stop, ok := request.(Stop); ok {
			require.Len(t, s.Live.Journal.Stops, 1)
			assert.Equal(t, stop.Node.Pod.UID, s.Live.Journal.Stops[0].Pod)
		}
		return nil
	}
	s.play()
	s.set("a", "new").play()
	assert.Len(t, s.requests, 3, "a dry run, one write and the eviction")

	assert.Equal(t, "done", s.set("b", "new").play())
	assert.Empty(t, s.Live.Journal.Stops)
	assert.False(t, Make(s.Input, nil).HasWork())
}

func TestNoReadyNodeIsStoppedWithoutTheJournalButARepairGoesOn(t *testing.T) {
	s := newScene("old", "old crashing")
	s.answer = refusing[Record](network.ErrNoService)
	assert.Equal(t, "restart net-b-0, wait for net-b-0", s.play())
	assert.Equal(t, "fail: refused", s.set("b", "new").play())
}

func TestAfterAKillIgnoreUnhealthyDoesNotExcuseTheNodeThatTheUpdateTookDown(t *testing.T) {
	s := newScene("old", "old")
	ignoring(s)
	s.play()
	for range 2 {
		assert.Equal(t, "wait for net-a-0", s.set("a", "new crashing").kill().play())
	}

	t.Log("one update without the setting makes it an ordinary node that is down")
	s.Spec.IgnoreUnhealthy = false
	s.kill().play()
	ignoring(s)
	assert.Equal(t, "restart net-b-0, wait for net-b-0", s.kill().play())
}

func TestATemplateThatHasCostANodeIsNotGivenToPeersThatAreOnlyUnready(t *testing.T) {
	s := newScene("old", "old", "old")
	s.play()
	s.set("a", "new crashing").set("b", "old unready").set("c", "old crashing")
	assert.Equal(t, "restart net-c-0, wait for net-a-0", s.kill().play())

	t.Log("another edit may be the cure")
	s.Live.Sets["net-a"].Status.UpdateRevision = "net-a-newer"
	assert.Equal(t, "restart net-a-0, restart net-b-0, wait for net-a-0", s.set("c", "new unready").kill().play())
}

func TestRepairsThatAKillHasSeparatedAreFinished(t *testing.T) {
	s := newScene("old unready", "old unready")
	s.answer = func(request Request) error {
		if stop, ok := request.(Stop); ok && stop.Node.Name == "net-b-0" {
			return errLost
		}
		return nil
	}
	s.play()
	s.answer = nil
	assert.Equal(t, "restart net-b-0, wait for net-b-0", s.set("a", "new unready").kill().play())
}

func TestARevertAfterAKillHasWorkUntilTheStoppedNodeIsBack(t *testing.T) {
	s := newScene("old")
	s.play()
	s.set("a", "missing").Live.Sets["net-a"].Status.UpdateRevision = "net-a-old"

	assert.True(t, Make(s.Input, nil).HasWork())
	assert.Equal(t, "wait for net-a-0", s.kill().play())
}

func TestWithNoJournalANodeThatAnUnfinishedRolloutHasLeftDownIsNotExcused(t *testing.T) {
	s := newScene("new crashing", "old")
	ignoring(s)
	s.Live.Journal = s.Live.StandInJournal(map[string]int{"net-a": 1, "net-b": 1})

	assert.Equal(t, "wait for net-a-0", s.play())
	assert.Equal(t, []network.Stop{{Node: "net-a-0", Lost: true}}, s.Live.Journal.Stops)
	assert.True(t, s.Live.Journal.InCluster())
}

func TestAnUpdateWithoutIgnoreUnhealthyReleasesALostNodeThoughItFailsAtOnce(t *testing.T) {
	s := newScene("new misnamed", "old")
	s.Live.Journal.Stops = []network.Stop{{Node: "net-a-0", Lost: true}}

	assert.Equal(t, "fail: net-a-0 hopeless", s.play())
	assert.Equal(t, []network.Stop{{Node: "net-a-0"}}, s.Live.Journal.Stops)
}

func TestWithTheJournalGoneTheStateStillTellsOldNodesFromNew(t *testing.T) {
	s := newScene("new crashing")
	s.Live.Journal = s.Live.StandInJournal(map[string]int{"net-a": 1})
	assert.Equal(t, "done", s.play())
}

func TestARevertRepairsThePeersThatAnEarlierRestartStillWaitsFor(t *testing.T) {
	s := newScene("old", "old")
	s.play()
	status := &s.set("a", "new unready").set("b", "old unready").Live.Sets["net-b"].Status
	status.UpdateRevision = "net-b-broken"
	require.Equal(t, "restart net-b-0, wait for net-b-0", s.kill().play())
	s.set("b", "broken unready")
	status.UpdateRevision = "net-b-new"

	assert.Equal(t, "restart net-b-0, wait for net-b-0", s.kill().play())
}
