package sim

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// observed is what a script can expect of the last update or preview.
type observed struct {
	began, running bool
	said           []string
	mostDown       int
	// sets, pods and claims are as it found them.
	sets   map[string]*appsv1.StatefulSet
	pods   map[string]*corev1.Pod
	claims map[string]*corev1.PersistentVolumeClaim
}

func (p *player) expectationsByName() map[string]func(argument string) error {
	return map[string]func(string) error{
		"says":        func(pattern string) error { return p.expectSaid(pattern, func(times int) bool { return times > 0 }) },
		"says-once":   func(pattern string) error { return p.expectSaid(pattern, func(times int) bool { return times == 1 }) },
		"never-says":  func(pattern string) error { return p.expectSaid(pattern, func(times int) bool { return times == 0 }) },
		"stops":       func(want string) error { return expectList(want, p.stopped) },
		"steps":       func(want string) error { return expectList(want, p.stepsPassed) },
		"down":        func(want string) error { return expectList(want, p.down()) },
		"images":      func(want string) error { return expectList(want, p.images()) },
		"claims":      func(want string) error { return expectList(want, slices.Sorted(maps.Keys(p.claims))) },
		"config-maps": func(want string) error { return expectList(want, []string{strconv.Itoa(len(p.files))}) },
		"most-down":   func(want string) error { return expectList(want, []string{strconv.Itoa(p.last.mostDown)}) },
		"gaps":        func(want string) error { return expectList(want, []string{strconv.Itoa(p.gaps)}) },
		"serves": func(argument string) error {
			name, want, _ := strings.Cut(argument, " ")
			return expectList(want, p.readyBehind(p.services[name]))
		},
		"unchanged": p.expectUnchanged,
	}
}

func (p *player) expectSaid(pattern string, isRight func(times int) bool) error {
	words, err := regexp.Compile(pattern)
	if err != nil || pattern == "" {
		return errors.Join(errors.New("want a regular expression"), err)
	}
	screen := strings.Join(p.last.said, "\n")
	if times := len(words.FindAllString(screen, -1)); !isRight(times) {
		return fmt.Errorf("it is said %d times in:\n%s", times, screen)
	}
	return nil
}

func expectList(want string, items []string) error {
	got := "none"
	if len(items) > 0 {
		got = strings.Join(items, ", ")
	}
	if got != want {
		return fmt.Errorf("got %s", got)
	}
	return nil
}

func (p *player) expectUnchanged(string) error {
	if !maps.Equal(p.last.sets, p.sets) || !maps.Equal(p.last.pods, p.pods) || !maps.Equal(p.last.claims, p.claims) {
		return errors.New("a StatefulSet, a pod or a claim has changed")
	}
	return nil
}

// down names the nodes that are not Ready, but for those that have left.
func (p *player) down() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(p.nodes)), func(node string) bool {
		return isReady(p.pods[node]) || p.pods[node] == nil && !p.isAskedFor(node)
	})
}

func (p *player) images() (images []string) {
	for _, node := range slices.Sorted(maps.Keys(p.pods)) {
		images = append(images, node+" "+imageOf(&p.pods[node].Spec))
	}
	return images
}
