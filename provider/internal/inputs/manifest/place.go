package manifest

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// place is the line of a value, and the places of its members.
type place struct {
	line   int
	fields map[string]*place
	items  []*place
}

// located puts a line before each problem's path: the value's, or if it is missing that of what surrounds it.
// It leaves out problems with values that could not be read, which have a fault already.
func (f file) located(problems settings.Problems) settings.Problems {
	var located settings.Problems
	for _, problem := range problems {
		var path property.Path
		if path.UnmarshalText([]byte(problem.Path)) == nil {
			if value, _ := path.Get(property.New(f.inputs)); value.Equals(tree.Unknown) {
				continue
			}
			if at := f.places.nearest(path); at != f.places {
				problem.Path = fmt.Sprintf("line %d: %s", at.line, problem.Path)
			}
		}
		located = append(located, problem)
	}
	return located
}

func (p *place) nearest(path property.Path) *place {
	for segment := range path.Segments {
		var next *place
		switch segment := segment.(type) {
		case property.KeySegment:
			next = p.fields[segment.Key()]
		case property.IndexSegment:
			if segment.Index() < len(p.items) {
				next = p.items[segment.Index()]
			}
		}
		if next == nil {
			break
		}
		p = next
	}
	return p
}
