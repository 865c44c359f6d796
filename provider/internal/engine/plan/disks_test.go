package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// replacingDisks gives every node a bound claim, and names it in replaceClaims.
func replacingDisks(nodes ...string) *scene {
	s := newScene(nodes...)
	s.Spec.PlacementCheck, s.Live.Claims = policy.NoCheck, map[string]*corev1.PersistentVolumeClaim{}
	for name, set := range s.Live.Sets {
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Name: "data-" + name + "-0", UID: types.UID(name)},
			Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: "volume-of-" + name},
		}
		s.Live.Claims[claim.Name], s.Spec.Storage.Replace = claim, append(s.Spec.Storage.Replace, network.Entry(claim))
	}
	return s
}

func (s *scene) deleteClaim(name string) *scene {
	s.Live.Claims[name].DeletionTimestamp = &metav1.Time{Time: s.Now}
	return s
}

func (s *scene) stopped() (nodes []string) {
	for _, request := range s.requests {
		if stop, ok := request.(Stop); ok {
			nodes = append(nodes, stop.Node.Name)
		}
	}
	return nodes
}

func TestANodeThatWasAskedToStopKeepsTheTurnWhenAnotherClaimIsDeleted(t *testing.T) {
	s := replacingDisks("new", "new")
	s.answer = refusing[Stop](errLost)
	s.play()

	s.deleteClaim("data-net-b-0").after(longestPause).play()
	assert.Equal(t, []string{"net-a-0"}, s.stopped())
}

func TestANodeThatIsBackOnItsDeletedClaimStopsAgainBeforeTheNext(t *testing.T) {
	s := replacingDisks("old", "old unready")
	s.play()

	// The watch has yet to show that the claim is being deleted.
	s.set("b", "new").play()
	assert.Equal(t, []string{"net-b-0"}, s.stopped())
}

func TestTheJournalKeepsANodeThatRunsOnItsDeletedClaim(t *testing.T) {
	s := replacingDisks("old", "old", "old")
	s.play()
	s.deleteClaim("data-net-a-0").set("a", "new").set("c", "old unready").play()

	s.kill().set("a", "missing")
	delete(s.Live.Claims, "data-net-a-0")
	s.play()
	assert.NotContains(t, s.requests, Retain{Claim: s.Live.Claims["data-net-c-0"]})
}

func TestAHeldNodeWithNoPodIsStillToGetItsNewDisk(t *testing.T) {
	s := replacingDisks("missing")
	s.Spec.Paused = true
	restarts, _ := Make(s.Input, nil).Withheld()
	assert.Len(t, restarts, 1)
}

func TestANodeThatHasItsNewDiskIsNotRepairedOnceTheTimeIsUp(t *testing.T) {
	s := replacingDisks("old")
	s.play()

	s.kill().set("a", "older unready").Live.Claims["data-net-a-0"].UID = "new"
	s.Spec.StopAfterSeconds, s.Began = 1, s.Now
	s.after(time.Second).play()
	assert.Empty(t, s.stopped())
}
