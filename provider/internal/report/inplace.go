package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// This file words what spares a node its restart, or the risk of one: a resize in place, and the pull beforehand.

func isInPlace(n *plan.Node) bool { return n.InPlace }

// Resizes says which nodes are expected to keep their pods, or nothing.
func Resizes(p *plan.Plan) string {
	nodes := slices.DeleteFunc(slices.Clone(p.Queue), func(n *plan.Node) bool { return !n.InPlace })
	if len(nodes) == 0 {
		return ""
	}
	return fmt.Sprintf("%s will be resized in place, one at a time and with no restart: %s.", Count(len(nodes), "node"), list(nodes))
}

// NotInPlace says why a node restarts for its resources.
func NotInPlace(step plan.NotInPlace) string {
	return NoResize([]string{step.Node.Name}, step.Cause.Error())
}

// Anonymous takes a pod's name out of the API server's answer, so that nodes with one cause share a line.
func Anonymous(cause error, pod string) string {
	return strings.ReplaceAll(cause.Error(), " "+strconv.Quote(pod), "")
}

// NoResize says so of several.
func NoResize(nodes []string, cause string) string {
	return fmt.Sprintf("%s cannot be resized in place, so it takes a restart: %s", List(nodes), sentence(cause))
}

// Pulls says which images are pulled first, or nothing. A preview may not know an image.
func Pulls(p *plan.Plan) string {
	var images []string
	for _, n := range p.Where(p.NeedsPull) {
		for _, container := range n.NewImages() {
			if container.Image != "" && !slices.Contains(images, container.Image) {
				images = append(images, container.Image)
			}
		}
	}
	if len(images) == 0 {
		return ""
	}
	return "Before the first Ready node restarts, the nodes' hosts pull " + List(images) + "."
}

func waitingForPulls(nodes []*plan.Node) string {
	for _, n := range nodes {
		if trouble := n.PullTrouble(); trouble != "" {
			return fmt.Sprintf("pulling the new images of %s on %s: %s", n.Name, n.Host(), trouble)
		}
	}
	return "pulling the new images of " + list(nodes)
}

// PullLeft says that a pod which has pulled images is still there.
func PullLeft(pod string, cause error) string {
	return fmt.Sprintf("Pod %s only pulls images, and could not be deleted: %s The next update deletes it.", pod, sentence(cause.Error()))
}
