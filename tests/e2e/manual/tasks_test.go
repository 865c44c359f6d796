package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var nodes = cluster.Nodes("first")

func TestStartANetwork(t *testing.T) {
	s := newScene(t, "docs/start.md", hosts(4))
	s.previews("The first preview")
	s.updates("The first update")

	s.edit("Require separate hosts")
	s.previews("The preview of separate hosts")

	placement := s.cluster.Placement(nodes)
	for _, host := range cluster.Hosts(4) {
		if host.Name != placement["first-a-0"] && host.Name != placement["first-b-0"] {
			s.cluster.Taint(host.Name, corev1.Taint{Key: "dedicated", Value: "gpu", Effect: corev1.TaintEffectNoSchedule})
		}
	}
	s.refuses("The preview with too few hosts")
}

func TestUpgrade(t *testing.T) {
	s := running(t, "docs/upgrade.md", cluster.Options{Hosts: cluster.Hosts(3), ReadyAfter: time.Second})
	s.try("Guard a release", "The preview of a guarded release")
	s.tryFor("Choose the order", "in this order: first-b-0, first-c-0, first-a-0")
	s.tryFor("Ask who leads", "lifecycle.isLeader is asked before each stop")

	s.edit("Start a canary")
	stack.AssertSays(t, s.Preview(s.program()), "in this order: first-a-0\\.", "Still to restart: first-b-0, first-c-0")
	s.updates("The update of a canary")
	s.edit("Finish the upgrade")
	stack.AssertSays(t, s.Preview(s.program()), "in this order: first-b-0, first-c-0")
	s.updates("The update after a canary")
}

func TestChangeAFileAndResize(t *testing.T) {
	s := newScene(t, "docs/upgrade.md", hosts(3))
	s.cluster.AllowResizes(nil)
	s.edit("Add a file")
	s.edit("Allow resizes")
	s.Up(s.program())
	s.try("Edit the file", "The preview of a file")
	if s.cluster.IsBefore("1.33") {
		s.edit("Resize")
		assert.Contains(t, said(s.Preview(s.program())), "cannot be resized in place")
		return
	}
	s.try("Resize", "The preview of a resize")
}

func TestScale(t *testing.T) {
	s := running(t, "docs/scale.md", hosts(5))
	s.edit("Add nodes")
	s.previews("The preview of new nodes")
	s.Up(s.program())
	s.edit("Remove nodes")
	s.previews("The preview of fewer nodes")
}

func TestRebalance(t *testing.T) {
	s := running(t, "docs/scale.md", hosts(1))
	s.cluster.AddHosts(cluster.Hosts(3)[1:]...)
	s.try("Rebalance", "The preview of a rebalance")
}

func TestDisks(t *testing.T) {
	s := running(t, "docs/disks.md", hosts(3))
	s.cluster.AddStorageClass(cluster.StorageClass{Name: "fast"})
	s.try("Grow", "The preview of growth")
	s.try("Add a volume", "The preview of a new volume")

	entry := s.cluster.Shell(manual.Block(t, s.page, "Name a claim"))
	if *update {
		manual.Rewrite(t, s.page, "Replace a disk", uid.ReplaceAllString(manual.Block(t, s.page, "Replace a disk"), uid.FindString(entry)))
	}
	unedited := s.text
	s.edit("Replace a disk")
	s.replace("data-first-b-0@"+uid.FindString(s.text), entry)
	s.previews("The preview of a new disk")
	s.updates("The update of a new disk")

	s.text = unedited
	s.edit("Change the class")
	s.add(pasted(t, said(s.PreviewFails(s.program()))))
	stack.AssertSays(t, s.Preview(s.program()), "3 nodes will restart")
}

// pasted returns the line of inputs that a message offers.
func pasted(t *testing.T, message string) string {
	line := regexp.MustCompile(`replaceClaims: \[[^\]]+\]`).FindString(message)
	require.NotEmpty(t, line, message)
	return line
}

func TestTakeOver(t *testing.T) {
	s := newScene(t, "docs/takeover.md", hosts(4))
	s.cluster.Apply(manual.Block(t, s.page, "db.yaml"))
	s.cluster.AwaitReady("app=db", 3)
	program := stack.Network("db", propertiesOf(t, manual.Block(t, s.page, "Pulumi.yaml"), "db"))
	s.shows("The preview of a takeover", said(s.Preview(program)))
}

func TestRunFromCI(t *testing.T) {
	s := running(t, "docs/ci.md", cluster.Options{Hosts: cluster.Hosts(3)})
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "role.yaml"), []byte(manual.Block(t, "docs/reference.md", "role.yaml")), 0o600))
	s.cluster.Shell(`cd "$DIR"`+"\n"+manual.Block(t, s.page, "Make an account"), "DIR="+dir)
	assert.Equal(t, "yes", strings.TrimSpace(s.cluster.Kubectl("auth", "can-i", "create", "pods", "--subresource=eviction", "--as=system:serviceaccount:default:deployer")))

	s.edit("Limit the time")
	stack.AssertSays(t, s.Preview(s.program()), "3 nodes will restart")

	// The first node takes longer than the limit, however slow the machine is.
	s.replace("1500", "10")
	s.replace("      template:\n", "      template:\n        metadata: {annotations: {"+cluster.ReadyAfterAnnotation+": 10s}}\n")
	s.updates("The update with a time limit")
	_, code := s.status()
	assert.Equal(t, 3, code)
}
