package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/survival"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// spread has one node on each of some hosts, which are dealt to three zones, and as many hosts again.
func spread(count int, prefix string) (survival.Group, network.Hosts) {
	live := networktest.Live("new")
	set, pod := live.Sets["net-a"], live.Pods["net-a-0"]
	set.Spec.Replicas = new(int32(count))
	var names []string
	for i := range 2 * count {
		names = append(names, fmt.Sprintf("%s%03d", prefix, i))
	}
	hosts := networktest.Hosts(names...)
	for i, host := range hosts.Hosts {
		if host.Labels[corev1.LabelTopologyZone] = []string{"east", "north", "west"}[i%3]; i < count {
			own := pod.DeepCopy()
			own.Name, own.Spec.NodeName = fmt.Sprint("net-a-", i), host.Name
			live.Pods[own.Name] = own
		}
	}
	return survival.Group{Live: live}, hosts
}

func TestALargeNetworksPictureFitsATerminalAndKeepsItsWorstHost(t *testing.T) {
	group, hosts := spread(90, "gke-production-europe-default-pool-0a1b2c3d-")
	group.Need = 89
	group.Live.Pods["net-a-3"].Spec.NodeName = group.Live.Pods["net-a-87"].Spec.NodeName
	check := report.CheckOf(report.Subject{Network: "net", Namespace: "ns"}, survival.Assess(group, hosts))
	assert.Len(t, check.Hosts, 89)

	plain := check.Draw(report.Style{})
	picture := strings.Split(strings.Split(plain, "\n\n")[1], "\n")
	assert.LessOrEqual(t, len(picture), 20, plain)
	for _, line := range picture {
		assert.LessOrEqual(t, ansi.StringWidth(line), 90, plain)
	}
	assert.Regexp(t, `zone east +30 nodes +FATAL, 60 left +yes\n├─ \S+-087 +net-a-3 net-a-87 +FATAL, 88 left`, plain)
	assert.Contains(t, plain, "├─ 26 more hosts ")
	assert.Equal(t, plain, ansi.Strip(check.Draw(report.Style{Colour: true})))
}
