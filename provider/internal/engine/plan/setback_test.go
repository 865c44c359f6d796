package plan

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	errLost      = errors.New("connection reset")
	errForbidden = apierrors.NewForbidden(corev1.Resource("pods"), "net-a-0", errors.New("no right"))
	errBudget    = &apierrors.StatusError{ErrStatus: metav1.Status{Code: 429, Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause}}}}}
)

func TestARefusedEvictionIsTriedAgainUntilTheTimeoutAndADeniedOneIsNot(t *testing.T) {
	s := newScene("old")
	s.answer = refusing[Stop](errBudget)
	assert.Equal(t, "wait to restart net-a-0", s.play())
	assert.Equal(t, "wait to restart net-a-0", s.after(599*time.Second).play())
	assert.Equal(t, "fail: refused", s.after(time.Second).play())

	s.answer = refusing[Stop](errForbidden)
	assert.Equal(t, "fail: refused", s.kill().play())
}

func TestAnEvictionWhoseAnswerWasLostKeepsItsPlaceAndCountsOnceThePodGoes(t *testing.T) {
	s := newScene("new", "old")
	s.answer = refusing[Stop](errLost)
	s.play()

	assert.Equal(t, "wait to restart net-b-0", s.set("a", "old").play())
	assert.Equal(t, "wait for net-b-0", s.set("b", "missing").play())
	assert.True(t, s.plan.Nodes[1].Restarted)
}

func TestOurOwnBudgetIsPassedOnlyWhereItCountsANodeThatIsExcusedOrBack(t *testing.T) {
	deletes := func(s *scene) bool {
		s.after(longestPause).play()
		return s.requests[len(s.requests)-1].(Stop).Delete
	}
	s := newScene("new", "old")
	s.answer = refusing[Stop](errBudget)
	s.play()
	assert.False(t, deletes(s))
	s.plan.Learn(ReadBudget{Budget: &policyv1.PodDisruptionBudget{Status: policyv1.PodDisruptionBudgetStatus{
		CurrentHealthy: 1, DesiredHealthy: 1, DisruptedPods: map[string]metav1.Time{"net-a-0": s.Live.Pods["net-a-0"].CreationTimestamp},
	}}}, nil, s.Now)
	assert.True(t, deletes(s))

	ignoring(s.set("a", "new unready").kill())
	s.play()
	assert.True(t, deletes(s))
	s.Spec.DisruptionBudget = false
	assert.False(t, deletes(s), "the budget that refuses is someone else's")
}

func TestAPodThatWouldBeRejectedStopsNoNode(t *testing.T) {
	s := newScene("old")
	s.plan = Make(s.Input, nil)
	s.plan.Learn(ReadRevisions{}, nil, s.Now)
	s.plan = Make(s.Input, s.plan)
	s.plan.Learn(Try{Node: s.plan.Step.(Try).Node, Rejection: errForbidden}, nil, s.Now)
	assert.Equal(t, "fail: net-a-0 rejected", s.play())
}

func TestOurOwnBudgetIsPassedWhereItCountsAPodThatTurnedReadyUnderItsRescheduling(t *testing.T) {
	s := newScene("old", "new pending")
	s.answer = refusing[Reschedule](errLost)
	s.play()

	s.answer = refusing[Stop](errBudget)
	s.set("b", "new").after(longestPause).play()
	s.plan.Learn(ReadBudget{Budget: &policyv1.PodDisruptionBudget{Status: policyv1.PodDisruptionBudgetStatus{
		CurrentHealthy: 1, DesiredHealthy: 1, DisruptedPods: map[string]metav1.Time{"net-b-0": {Time: noon}},
	}}}, nil, s.Now)
	s.after(longestPause).play()
	assert.True(t, s.requests[len(s.requests)-1].(Stop).Delete)
}
