package cluster

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

const (
	askAgainAfter = 100 * time.Millisecond
	// quotaLag is how long a quota may still count an object that has gone.
	quotaLag = 20 * time.Second
)

// Retrier makes the requests that must not be given up for a mishap on the way.
type Retrier struct {
	API
	Clock Clock
	// Timeout is how long each request is tried for.
	Timeout time.Duration
}

// Retrying returns a Retrier in real time.
func (c *Client) Retrying(timeout time.Duration) Retrier {
	return Retrier{API: c, Clock: WallClock{}, Timeout: timeout}
}

// Retry makes some requests in turn, each until it passes, cannot pass, or has had its time. It gives up once ctx has ended.
func (r Retrier) Retry(ctx context.Context, requests ...func(context.Context) error) error {
	for _, request := range requests {
		for began := r.Clock.Now(); ; {
			err := request(ctx)
			if err == nil {
				break
			}
			waited := r.Clock.Now().Sub(began)
			if ctx.Err() != nil || isFinal(err, waited) || waited > r.Timeout {
				return err
			}
			r.Clock.Sleep(ctx, r.Clock.Now().Add(askAgainAfter+waited/4), nil)
		}
	}
	return nil
}

func isFinal(err error, waited time.Duration) bool {
	if quota.ParseExcess(err.Error()) != nil {
		return waited > quotaLag
	}
	return LacksRight(err) || IsDenial(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) ||
		errors.Is(err, network.ErrNoService) || errors.Is(err, ErrChanged) || errors.Is(err, context.Canceled)
}
