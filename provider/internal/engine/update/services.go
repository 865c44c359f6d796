package update

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func (d *driver) movingServices() sets.Set[drift.Ref] {
	moving := sets.New[drift.Ref]()
	for _, client := range d.clients {
		if client.Moves() {
			moving.Insert(drift.Ref{Kind: "Service", Name: client.Name})
		}
	}
	return moving
}

// noteMoves gives each Service that has been written the one route that it has now.
func (d *driver) noteMoves(applied sets.Set[drift.Ref], kept []string) {
	d.clients = slices.Clone(d.clients)
	for i, client := range d.clients {
		ref := drift.Ref{Kind: "Service", Name: client.Name}
		if slices.Contains(kept, client.Name) {
			d.clients[i].Wanted = client.Now
			d.restorations = slices.DeleteFunc(d.restorations, func(restoration drift.Restoration) bool { return restoration.Ref == ref })
		} else if applied.Has(ref) {
			d.clients[i].Now = client.Wanted
		}
	}
	if len(kept) > 0 && d.acts() {
		d.Account.NoteKept(kept)
		d.Reporter.Warn(report.Words(finding.Finding{Kind: finding.ServicesStay, Names: kept}))
	}
}
