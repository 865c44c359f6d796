package examples

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/examples/nats/program"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
)

func TestNATSDeploysRollsAndRuns(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(3), Probe: cluster.Quorum(2)})
	c.AddNamespace("nats", nil)
	e := newExample(t, c, "nats", program.Run)

	e.up()
	assert.Len(t, e.hostsOf(cluster.Nodes("nats")), 3)
	e.expectNoChanges()

	checkNATSServers(t, localPods(t, c.Client, c.Pods(cluster.Nodes("nats")), "nats-server"))

	e.changeImage("nats")
	e.destroy()
}

// checkNATSServers shows that real servers keep every acknowledged message through a restart of each.
func checkNATSServers(t *testing.T, pods []*localPod) {
	pods[0].start()
	eventually(t, func() error { return pods[0].get(8222, "/varz", "", http.StatusOK) })
	require.ErrorContains(t, pods[0].probe(), "503", "a server on its own must not be Ready")
	pods[1].start()
	pods[2].start()
	awaitReady(t, pods...)

	eventually(t, func() error {
		return withJetStream(t, pods, func(ctx context.Context, js jetstream.JetStream) error {
			_, err := js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: "numbers", Replicas: 3})
			return err
		})
	})
	awaitReady(t, pods...)

	sequences := map[int]uint64{}
	acknowledged := restartWhileWriting(t, pods, func(number int) error {
		return withJetStream(t, pods, func(ctx context.Context, js jetstream.JetStream) error {
			ack, err := js.Publish(ctx, "numbers", []byte(strconv.Itoa(number)))
			if err == nil {
				sequences[number] = ack.Sequence
			}
			return err
		})
	})

	stored := map[uint64]string{}
	eventually(t, func() error {
		return withJetStream(t, pods, func(ctx context.Context, js jetstream.JetStream) error {
			stream, err := js.Stream(ctx, "numbers")
			if err != nil {
				return err
			}
			for sequence := uint64(len(stored)) + 1; sequence <= stream.CachedInfo().State.LastSeq; sequence++ {
				message, err := stream.GetMsg(ctx, sequence)
				if err != nil {
					return err
				}
				stored[sequence] = string(message.Data)
			}
			return nil
		})
	})
	for _, number := range acknowledged {
		require.Equal(t, strconv.Itoa(number), stored[sequences[number]])
	}
	t.Logf("%d acknowledged messages", len(acknowledged))
}

// withJetStream connects for one use, since a server in lame duck mode waits for its clients to leave.
func withJetStream(t *testing.T, pods []*localPod, use func(context.Context, jetstream.JetStream) error) error {
	var urls []string
	for _, pod := range pods {
		urls = append(urls, "nats://"+pod.ip+":4222")
	}
	connection, err := nats.Connect(strings.Join(urls, ","), nats.NoReconnect())
	if err != nil {
		return err
	}
	defer connection.Close()
	js, err := jetstream.New(connection)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	return use(ctx, js)
}
