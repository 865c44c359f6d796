package sim

import (
	"context"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// The holder's requests take no time and are no moment for a fault, since renewals run beside the driver.

func (s *session) Every(ctx context.Context, period time.Duration, call func()) {
	s.after(period, func() {
		if ctx.Err() == nil {
			call()
			s.Every(ctx, period, call)
		}
	})
}

func (s *session) Holder(ctx context.Context, _, _ string) (network.Holder, string, error) {
	switch {
	case s.killed || ctx.Err() != nil:
		return network.Holder{}, "", context.Canceled
	case s.now < s.outageUntil:
		return network.Holder{}, "", errUnreachable
	}
	return s.holder, "", nil
}

func (s *session) SetHolder(_ context.Context, _, _ string, holder network.Holder, _ string) error {
	s.holder = holder
	return nil
}
