package examples

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

func TestTraefikDeploysAndRolls(t *testing.T) {
	t.Parallel()
	const selector = "deployment=traefik"
	c := cluster.Start(t, cluster.Options{Hosts: mixedHosts()})
	c.AddNamespace("traefik", nil)
	e := newExample(t, c, "traefik", nil)

	e.up()
	c.AwaitReady(selector, 3)
	assert.Equal(t, linuxHosts, e.hostsOf(selector))
	e.expectNoChanges()

	uids, watch := c.UIDs(), c.Watch(selector)
	e.stack.Pulumi("config", "set", "image", nextImage)
	e.up()
	c.Await("three new pods", func() bool { return len(watch.Changes()) == 6 })
	c.AwaitReady(selector, 3)
	for _, pod := range c.Pods(selector) {
		assert.Equal(t, nextImage, pod.Spec.Containers[0].Image)
	}
	for i, change := range watch.Changes() {
		assert.Equal(t, i%2 == 1, change.Ready, "a pod must turn Ready before the next one goes: %v", watch.Changes())
	}
	assert.Equal(t, linuxHosts, e.hostsOf(selector))
	assert.Equal(t, uids, c.UIDs())
	e.destroy()
}
