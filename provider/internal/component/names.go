package component

import (
	"fmt"
	"sync"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
)

// names holds the objects that this run's components have asked for, so that two cannot overwrite each other's.
type names struct{ owners sync.Map }

type objectName struct {
	connection                       cluster.Connection
	directory, namespace, kind, name string
}

// owner tells one component from another before it has a URN.
type owner struct{ parent, token, name string }

// reserve refuses an object that another component of the program has too.
func (c *component) reserve(objects []render.Object) error {
	for _, object := range objects {
		namespace := object.Body.Get("metadata").AsMap().Get("namespace")
		if c.target.unknown || !namespace.IsString() {
			continue
		}
		name := objectName{c.target.Connection, c.target.Directory, namespace.AsString(), object.Kind, object.Name}
		if first, _ := c.server.names.owners.LoadOrStore(name, c.owner); first != c.owner {
			return refusal(fmt.Errorf("%s %s is also an object of %s %q, in the same namespace. Give one of the two resources another name",
				object.Kind, object.Name, first.(owner).token, first.(owner).name))
		}
	}
	return nil
}
