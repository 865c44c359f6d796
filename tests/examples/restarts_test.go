package examples

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// restartWhileWriting restarts the pods in the order given, each once the last is Ready, as a rollout does.
// All the while it writes the numbers from 1 up, and it returns those whose write was acknowledged.
func restartWhileWriting(t *testing.T, pods []*localPod, write func(number int) error) (acknowledged []int) {
	ctx, stopWriting := context.WithCancel(t.Context())
	var count atomic.Int64
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stopWriting()
	writer.Go(func() {
		for number := 1; ctx.Err() == nil; number++ {
			if write(number) == nil {
				acknowledged = append(acknowledged, number)
				count.Add(1)
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
	awaitWrites := func(when string) {
		enough := count.Load() + 5
		require.Eventually(t, func() bool { return count.Load() >= enough }, patience, pause, "no writes %s", when)
	}

	awaitWrites("at first")
	for _, pod := range pods {
		pod.stop()
		awaitWrites("without " + pod.pod.Name)
		pod.start()
		awaitReady(t, pods...)
	}
	awaitWrites("in the end")
	stopWriting()
	writer.Wait()
	return acknowledged
}
