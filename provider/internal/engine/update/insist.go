package update

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
)

const (
	askAgainAfter = 100 * time.Millisecond
	// quotaLag is how long a quota may still count an object that has gone.
	quotaLag = 20 * time.Second
)

// insist makes some requests in turn, each until it passes, cannot pass, or has had rollout.timeoutSeconds.
func (j Job) insist(ctx context.Context, requests ...func(context.Context) error) error {
	for _, request := range requests {
		for began := j.Clock.Now(); ; {
			err := request(ctx)
			if err == nil {
				break
			}
			waited := j.Clock.Now().Sub(began)
			final := plan.IsFinal(err) || cluster.LacksRight(err) || cluster.IsDenial(err) || apierrors.IsRequestEntityTooLargeError(err)
			if quota.ParseExcess(err.Error()) != nil {
				final = waited > quotaLag
			}
			if final || errors.Is(err, context.Canceled) || waited > j.Spec.Timeout() {
				return err
			}
			j.Clock.Sleep(ctx, j.Clock.Now().Add(askAgainAfter+waited/4), nil)
		}
	}
	return nil
}
