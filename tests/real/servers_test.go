package real

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/examples/nats/program"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

const askRedis = ". /etc/redis-scripts/common.sh; ask_redis "

var redis = system{
	name: "redis", programs: []string{"redis-server", "redis-sentinel", "redis-cli"}, dataFolder: "/data",
	// It has what a shell or a Redis configuration would misread if it went unquoted.
	secrets:   map[string]string{"password": `open "sesame" $HOME \n #1`},
	filesEdit: edit{key: "logLevel", value: "warning", command: askRedis + "config get loglevel", shows: "warning"},
}

// Emulated hosts stall for longer than etcd's usual election timeout.
var etcd = system{name: "etcd", programs: []string{"etcd", "etcdctl"}, config: map[string]string{"heartbeatMilliseconds": "1000"}}

func TestRedisLosesNoWriteThroughThreeEdits(t *testing.T) {
	checkExample(t, redis).awaitEveryWriteOnEveryRedis()
}

// A primary that resumed could acknowledge writes while the Sentinels, who have missed it, promote a replica that lacks them.
func TestARedisPrimaryThatRestartsAtOnceComesBackAsAReplica(t *testing.T) {
	e := newExample(t, redis)
	e.up()
	e.startClient()
	primary := e.redisPrimary()

	// The delay lets the command return before its container ends.
	e.cluster.Exec(primary, "sh", "-c", "(sleep 1; kill 1) >/dev/null 2>&1 &")
	e.cluster.AwaitPod(primary, func(pod *corev1.Pod) bool {
		return cluster.IsReady(pod) && pod.Status.ContainerStatuses[0].RestartCount == 1
	})

	e.awaitWrites()
	assert.NotEqual(t, primary, e.redisPrimary())
	e.awaitEveryWriteOnEveryRedis()
}

func (e example) redisPrimary() string {
	var primaries []string
	for node, role := range e.inEachNode(askRedis + "role") {
		if strings.HasPrefix(role, "master") {
			primaries = append(primaries, node)
		}
	}
	require.Len(e.t, primaries, 1)
	return primaries[0]
}

func (e example) awaitEveryWriteOnEveryRedis() {
	acknowledged := e.acknowledged()
	e.cluster.Await("every write on every node", func() bool {
		for _, members := range e.inEachNode(askRedis + "smembers numbers") {
			if len(missingFrom(members, acknowledged)) > 0 {
				return false
			}
		}
		return true
	})
}

func TestNATSLosesNoWriteThroughThreeEdits(t *testing.T) {
	checkExample(t, system{
		name: "nats", program: program.Run, programs: []string{"nats-server"}, entrypoint: []string{"nats-server"}, dataFolder: "/data",
		filesEdit: edit{key: "maxPayload", value: "2MB", command: "wget -q -O - http://127.0.0.1:8222/varz", shows: `"max_payload": 2097152`},
	})
}

func TestConsulLosesNoWriteThroughThreeEdits(t *testing.T) {
	checkExample(t, system{
		name: "consul", programs: []string{"consul"}, dataFolder: "/consul/data",
		secrets:   map[string]string{"gossipKey": "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="},
		filesEdit: edit{key: "logLevel", value: "warn", command: "wget -q -O - http://127.0.0.1:8500/v1/agent/self", shows: `"LogLevel":"warn"`},
	})
}
