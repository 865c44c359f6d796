package cluster

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
)

// oneObject is a cluster with one object, which takes a while to go, and a clock of its own.
type oneObject struct {
	Clock
	API
	object *metav1.ObjectMeta
	// denial is the answer to the successor's dry run. dropped deletions never arrive, and unanswered ones do.
	denial              error
	dropped, unanswered int
	goingTakes          time.Duration
	now                 time.Time
	deletions           int
}

var errNoAnswer = errors.New("connection reset")

func (o *oneObject) Now() time.Time                                    { return o.now }
func (o *oneObject) Sleep(_ context.Context, until time.Time, _ Alarm) { o.now = until }

func (o *oneObject) TrySuccessor(context.Context, *unstructured.Unstructured) error { return o.denial }

func (o *oneObject) Metadata(context.Context, string, drift.Ref) (metav1.Object, error) {
	if o.object == nil || o.object.DeletionTimestamp != nil && o.now.Sub(o.object.DeletionTimestamp.Time) >= o.goingTakes {
		o.object = nil
		return nil, nil
	}
	return o.object, nil
}

func (o *oneObject) Orphan(context.Context, string, metav1.Object) error {
	if o.dropped--; o.dropped >= 0 {
		return errNoAnswer
	}
	o.deletions, o.object.DeletionTimestamp = o.deletions+1, &metav1.Time{Time: o.now}
	if o.unanswered--; o.unanswered >= 0 {
		return errNoAnswer
	}
	return nil
}

func TestMakeWay(t *testing.T) {
	checked := func() *metav1.ObjectMeta { return &metav1.ObjectMeta{Name: "db", UID: "checked"} }
	rejection := &Rejection{Message: "a policy forbids it"}
	for _, test := range []struct {
		name      string
		cluster   oneObject
		prepare   error
		want      error
		deletions int
	}{
		{name: "it waits until the object has gone", cluster: oneObject{object: checked(), goingTakes: 10 * time.Second}, deletions: 1},
		{name: "a deletion that is lost is made again", cluster: oneObject{object: checked(), dropped: 2}, deletions: 1},
		{name: "one whose answer is lost is not", cluster: oneObject{object: checked(), unanswered: 1, goingTakes: time.Second}, deletions: 1},
		{name: "an object that has gone already is no error"},
		{name: "one that never goes is", cluster: oneObject{object: checked(), goingTakes: time.Hour}, want: ErrStillThere, deletions: 1},
		{name: "nothing is deleted if the successor is rejected", cluster: oneObject{object: checked(), denial: rejection}, want: rejection},
		{name: "nor if the caller objects", cluster: oneObject{object: checked()}, prepare: ErrChanged, want: ErrChanged},
		{name: "nor if another object has the name", cluster: oneObject{object: &metav1.ObjectMeta{Name: "db", UID: "other"}}, want: ErrChanged},
	} {
		t.Run(test.name, func(t *testing.T) {
			api := &test.cluster
			err := Retrier{API: api, Clock: api, Timeout: time.Minute}.MakeWay(t.Context(), Predecessor{
				Kind: "StatefulSet", Object: checked(), Successor: &unstructured.Unstructured{},
				Prepare: func(_ context.Context, current metav1.Object) (metav1.Object, error) { return current, test.prepare },
			})
			assert.Equal(t, test.want, err)
			assert.Equal(t, test.deletions, api.deletions)
			assert.Equal(t, err == nil, api.object == nil, "it passes exactly if the object has gone")
			if test.deletions == 0 {
				assert.Zero(t, api.now, "what cannot pass is not tried again")
			}
		})
	}
}

func TestARequestIsNotRepeatedOnceItsContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	attempts := 0
	err := Retrier{Clock: &oneObject{}, Timeout: time.Minute}.Retry(ctx, func(ctx context.Context) error {
		attempts++
		return ctx.Err()
	})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Equal(t, 1, attempts)
}
