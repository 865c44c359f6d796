package plan

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Grow changes a claim's request. A larger size leaves the claim templates as they are, so the claims that scaling up makes
// start at the old one, and are grown as well.
type Grow struct {
	step
	network.Growth
}

// Goal implements Request.
func (g Grow) Goal() string { return fmt.Sprintf("grow claim %s to %s", g.Claim.Name, &g.Size) }

func (p *Plan) grow() Step {
	for _, growth := range p.Growths {
		if version, asked := p.grown[growth.Claim.Name]; !asked || version != growth.Claim.ResourceVersion {
			return p.request(Grow{Growth: growth})
		}
	}
	return nil
}

func (p *Plan) grew(grow Grow, err error) error {
	// After a conflict the watch brings the newer version, which gets its own try.
	if err != nil && !apierrors.IsConflict(err) {
		return err
	}
	p.grown = with(p.grown, grow.Claim.Name, grow.Claim.ResourceVersion)
	return nil
}
