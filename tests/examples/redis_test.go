package examples

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/process"
)

// The password has what a shell or a Redis configuration would misread if it went unquoted.
const redisPassword = `open "sesame" $HOME \n #1`

func TestRedisDeploysRollsAndRuns(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	c.AddNamespace("redis", nil)
	e := newTypeScriptExample(t, c, "redis")
	e.stack.Pulumi("config", "set", "--secret", "password", redisPassword)

	e.up()
	assert.Len(t, e.hostsOf(cluster.Nodes("redis")), 3)
	assert.NotContains(t, e.stack.Export(), "sesame")
	e.expectNoChanges()

	checkRedisServers(t, localPods(t, c.Client, c.Pods(cluster.Nodes("redis")), ""))

	e.changeImage("redis")
	e.destroy()
}

// checkRedisServers shows that real servers keep every acknowledged write through a restart of each.
func checkRedisServers(t *testing.T, pods []*localPod) {
	r := redisClient{t: t, cli: process.Tool(t, "redis-cli"), pods: pods}
	pods[0].start()
	eventually(t, func() error { return r.expect("PONG", pods[0].ip, "ping") })
	require.Error(t, pods[0].probe(), "a primary on its own must not be Ready")
	pods[1].start()
	pods[2].start()
	awaitReady(t, pods...)
	require.Same(t, pods[0], r.awaitOnePrimary())

	acknowledged := restartWhileWriting(t, pods, r.add)
	r.requireOnEveryNode(acknowledged)
	t.Logf("%d acknowledged writes", len(acknowledged))

	// With no handover, the node's own volume still says that it is the primary.
	crashed := r.awaitOnePrimary()
	crashed.kill()
	eventually(t, func() error { return r.add(0) })
	crashed.start()
	awaitReady(t, pods...)
	require.NotSame(t, crashed, r.awaitOnePrimary())
	r.requireOnEveryNode(append(acknowledged, 0))
}

type redisClient struct {
	t    *testing.T
	cli  string
	pods []*localPod
}

func (r redisClient) run(host string, args ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, r.cli, append([]string{"-e", "-h", host}, args...)...)
	cmd.Env = []string{"REDISCLI_AUTH=" + redisPassword}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%q on %s: %w: %s", args, host, err, output)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n"), nil
}

// expect checks the first lines of a reply, given joined by spaces.
func (r redisClient) expect(want, host string, args ...string) error {
	reply, err := r.run(host, args...)
	if err == nil && !strings.HasPrefix(strings.Join(reply, " ")+" ", want+" ") {
		return fmt.Errorf("%q on %s: %q, not %s", args, host, reply, want)
	}
	return err
}

// primary asks any one Sentinel, as a client of the Service would.
func (r redisClient) primary() (*localPod, error) {
	reply, err := r.run(r.pods[rand.IntN(len(r.pods))].ip, "-p", "26379", "sentinel", "get-master-addr-by-name", "main")
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(r.pods, func(pod *localPod) bool { return pod.ip == reply[0] })
	if index < 0 {
		return nil, fmt.Errorf("the primary, %q, is no node", reply)
	}
	return r.pods[index], nil
}

func (r redisClient) add(number int) error {
	primary, err := r.primary()
	if err != nil {
		return err
	}
	_, err = r.run(primary.ip, "sadd", "numbers", strconv.Itoa(number))
	return err
}

// awaitOnePrimary returns the primary once both other nodes replicate from it.
func (r redisClient) awaitOnePrimary() (primary *localPod) {
	require.EventuallyWithT(r.t, func(c *assert.CollectT) {
		var err error
		primary, err = r.primary()
		require.NoError(c, err)
		for _, pod := range r.pods {
			role := "slave " + primary.ip + " 6379 connected"
			if pod == primary {
				role = "master"
			}
			require.NoError(c, r.expect(role, pod.ip, "role"))
		}
	}, patience, pause)
	return primary
}

func (r redisClient) requireOnEveryNode(numbers []int) {
	require.EventuallyWithT(r.t, func(c *assert.CollectT) {
		for _, pod := range r.pods {
			members, err := r.run(pod.ip, "smembers", "numbers")
			require.NoError(c, err)
			for _, number := range numbers {
				require.True(c, slices.Contains(members, strconv.Itoa(number)), "%s lacks %d", pod.pod.Name, number)
			}
		}
	}, patience, pause)
}
