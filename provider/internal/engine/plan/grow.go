package plan

import (
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Grow changes a claim's request. A larger size leaves the claim templates as they are, so the claims that scaling up makes
// start at the old one, and are grown as well.
type Grow struct {
	network.Growth
}

const grewClaim deedKind = "grew claim"

// Goal implements Request.
func (g Grow) Goal() Goal {
	return Goal{Action: GrowClaim, Name: g.Claim.Name, Detail: g.Size.String()}
}

// version is what gets one try. After a conflict, the watch brings a newer one.
func (g Grow) version() string { return g.Claim.Name + "@" + g.Claim.ResourceVersion }

func (g Grow) learn(p *Plan, err error, now time.Time) {
	err = unless(err, apierrors.IsConflict)
	if p.settle(g, err, now); err == nil {
		p.remember(grewClaim, g.version())
	}
}

// HasGrown says whether this run has changed a claim's request.
func (p *Plan) HasGrown() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(p.done)), func(done deed) bool { return done.kind == grewClaim })
}

func (p *Plan) grow() Step {
	for _, growth := range p.Growths {
		if grow := (Grow{Growth: growth}); !p.did(grewClaim, grow.version()) {
			return p.request(grow)
		}
	}
	return nil
}
