package real

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

// shrinkAndRoll takes five nodes to three, and then to a new image, while a client writes. term reads a count that each
// change of leader raises, and assertThreeMembers asks each node.
func shrinkAndRoll(t *testing.T, of system, term func(example) int, assertThreeMembers func(example)) example {
	e := newExample(t, of)
	e.stack.Pulumi("config", "set", "replicas", "5")
	e.up()
	e.startClient()

	watch := e.cluster.Watch(cluster.Nodes(e.name))
	e.stack.Pulumi("config", "set", "replicas", "3")
	e.up()
	require.Len(t, watch.Restarts(), 5, "the nodes that stay restart, since their template lists the nodes")
	assert.Equal(t, []string{e.name + "-server-4", e.name + "-server-3"}, watch.Restarts()[:2])
	assert.Equal(t, 1, watch.MostTerminating())
	assertThreeMembers(e)

	before := term(e)
	t.Logf("the longest gap in writes over a new image was %s", e.longestGap(func() { e.roll(edit{key: "image", value: e.push("2")}) }))
	assert.Equal(t, before+1, term(e), "changes of leader")
	e.assertNoWriteIsLost()
	return e
}

// longestGap is the longest time between two acknowledged writes, from the last before a change to the first few after it.
func (e example) longestGap(change func()) (longest time.Duration) {
	first := len(e.acknowledged()) - 1
	change()
	e.awaitWrites()
	var last time.Duration
	for i, match := range acknowledgement.FindAllStringSubmatch(e.cluster.Log("client"), -1)[first:] {
		at, err := time.ParseDuration(match[2] + "ms")
		require.NoError(e.t, err)
		if i > 0 {
			longest = max(longest, at-last)
		}
		last = at
	}
	return longest
}

// numberIn returns what a pattern finds in the output of a shell command in the first node.
func (e example) numberIn(command, pattern string) int {
	output := e.cluster.Exec(e.name+"-server-0", "sh", "-c", command)
	match := regexp.MustCompile(pattern).FindStringSubmatch(output)
	require.NotNil(e.t, match, output)
	number, err := strconv.Atoi(match[1])
	require.NoError(e.t, err)
	return number
}

func TestEtcdShrinksAndChangesItsLeaderOnce(t *testing.T) {
	term := func(e example) int {
		return e.numberIn("etcdctl endpoint status --write-out fields", `"RaftTerm" : (\d+)`)
	}
	shrinkAndRoll(t, etcd, term, func(e example) {
		for node, members := range e.inEachNode("etcdctl member list") {
			assert.Len(t, strings.Split(strings.TrimSpace(members), "\n"), 3, "%s:\n%s", node, members)
		}
	})
}

func TestRedisShrinksAndChangesItsLeaderOnce(t *testing.T) {
	const askSentinel = `. /etc/redis-scripts/common.sh; ask_sentinel "$ADDRESS" master main`
	epoch := func(e example) int { return e.numberIn(askSentinel, `config-epoch\n(\d+)`) }
	shrinkAndRoll(t, redis, epoch, func(e example) {
		for node, known := range e.inEachNode(askSentinel) {
			assert.Contains(t, known, "num-slaves\n2\nnum-other-sentinels\n2\n", node)
		}
	}).awaitEveryWriteOnEveryRedis()
}
