package update

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// hosts are followed from the first time that a plan asks, so that a run with nothing to restart never lists them.
type hosts struct {
	view cluster.View[network.Hosts]
	// err is why there is no view.
	err error
}

func (d *driver) readHosts(ctx context.Context) *plan.HostsReading {
	if h := &d.hosts; h.view == nil && !apierrors.IsForbidden(h.err) {
		view, err := d.Cluster.FollowHosts(ctx)
		if h.err = err; err == nil {
			h.view = view
		} else if apierrors.IsForbidden(err) && errors.Is(err, cluster.ErrNoWatch) {
			d.warnOnce(report.NoForecast(err)) // The check before the update has already told of a refused list.
		}
	}
	return d.hosts.reading()
}

// reading is the hosts as they are now. It makes no request.
func (h *hosts) reading() *plan.HostsReading {
	reading := &plan.HostsReading{Err: h.err}
	if h.view != nil {
		reading.Hosts, reading.Err = h.view()
	}
	return reading
}
