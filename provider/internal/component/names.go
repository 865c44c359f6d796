package component

import (
	"fmt"
	"sync"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// names holds the objects that this run's components have asked for, so that two cannot overwrite each other's.
type names struct{ owners sync.Map }

type objectName struct {
	connection           cluster.Connection
	directory, namespace string
	ref                  drift.Ref
}

// owner tells one component from another before it has a URN.
type owner struct{ parent, token, name string }

// reserve refuses an object or a claim that another component of the program has too. ownNames has the input that names an object, where one does.
func (c *component) reserve(objects []render.Object, ownNames map[drift.Ref]string) error {
	for _, object := range objects {
		namespace := object.Body.Get("metadata").AsMap().Get("namespace")
		if c.target.unknown || !namespace.IsString() {
			continue
		}
		refs := []drift.Ref{refOf(object)}
		for _, template := range tree.Items(tree.Get(object.Body.Get("spec"), "volumeClaimTemplates")) {
			refs = append(refs, drift.Ref{Kind: "PersistentVolumeClaim", Name: naming.ClaimName(textOf(tree.Get(template, "metadata", "name")), object.Name, 0)})
		}
		for _, ref := range refs {
			name := objectName{c.target.Connection, c.target.Directory, namespace.AsString(), ref}
			if first, _ := c.server.names.owners.LoadOrStore(name, c.owner); first != c.owner {
				advice := "Give one of the two resources another name"
				if path := ownNames[ref]; path != "" {
					advice = report.FreeTheName(path)
				}
				return refusal(fmt.Errorf("%s is also an object of %s %q, in the same namespace. %s", ref, first.(owner).token, first.(owner).name, advice))
			}
		}
	}
	return nil
}
