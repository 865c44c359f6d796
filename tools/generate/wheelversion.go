package main

import (
	"regexp"
	"strings"

	"github.com/blang/semver"
)

var (
	pythonPrerelease = regexp.MustCompile(`^(alpha|beta|rc|dev)\.?(0|[1-9]\d*)$`)
	pythonPhases     = map[string]string{"alpha": "a", "beta": "b", "rc": "rc", "dev": ".dev"}
	word             = regexp.MustCompile(`[0-9A-Za-z]+`)
)

// wheelVersion spells a version as Python does. Pulumi's spelling of one such as 0.2.0-nightly.5 is not valid.
func wheelVersion(version semver.Version) string {
	version.Build = nil
	release, prerelease, found := strings.Cut(version.String(), "-")
	if !found {
		return release
	}
	if match := pythonPrerelease.FindStringSubmatch(prerelease); match != nil {
		return release + pythonPhases[match[1]] + match[2]
	}
	// A label alone would sort after the release.
	label := strings.Join(word.FindAllString(prerelease, -1), ".")
	return strings.TrimSuffix(release+".dev0+"+label, "+")
}
