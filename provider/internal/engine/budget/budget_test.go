package budget

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyANodeThatIsDownAndNotExemptTakesRoom(t *testing.T) {
	up, down, exempt := Node{Up: true}, Node{}, Node{Exempt: true}
	for _, test := range []struct {
		name           string
		maxUnavailable int
		group          []Node
		want           bool
	}{
		{"all are up", 1, []Node{up, up, up}, true},
		{"one is down", 1, []Node{up, down, up}, false},
		{"one of two that may be is down", 2, []Node{up, down, up}, true},
		{"more are down than may be", 2, []Node{down, down, down, up}, false},
		{"the one that is down is exempt", 1, []Node{up, exempt}, true},
		{"another is down beside the exempt one", 1, []Node{up, exempt, down}, false},
		{"none may be down", 0, []Node{up}, false},
	} {
		assert.Equal(t, test.want, Budget{MaxUnavailable: test.maxUnavailable}.HasRoom(test.group), test.name)
	}
}

func TestByZoneKeepsTheUnavailableNodesInOneZone(t *testing.T) {
	for _, test := range []struct {
		name, zone string
		group      []Node
		want       bool
	}{
		{"all are up", "a", []Node{{Up: true, Zone: "b"}}, true},
		{"one of the same zone is down", "a", []Node{{Zone: "a"}}, true},
		{"one of another zone is down", "a", []Node{{Zone: "a"}, {Zone: "b"}}, false},
		{"the one of another zone is exempt", "a", []Node{{Zone: "b", Exempt: true}}, true},
		{"one with no zone is down", "a", []Node{{}}, false},
		{"a node with no zone may go first", "", []Node{{Up: true}}, true},
		{"two with no zone do not go together", "", []Node{{}}, false},
	} {
		assert.Equal(t, test.want, Budget{ByZone: true}.AllowsZone(test.zone, test.group), test.name)
		assert.True(t, Budget{}.AllowsZone(test.zone, test.group), test.name)
	}
}
