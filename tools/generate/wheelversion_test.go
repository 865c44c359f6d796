package main

import (
	"testing"

	"github.com/blang/semver"
)

func TestEveryVersionThatDistTakesHasAPythonSpelling(t *testing.T) {
	for version, want := range map[string]string{
		"0.2.0":           "0.2.0",
		"0.2.0-rc.1":      "0.2.0rc1",
		"0.2.0-rc1":       "0.2.0rc1",
		"0.2.0-alpha.12":  "0.2.0a12",
		"0.2.0-beta.0":    "0.2.0b0",
		"0.2.0-dev.3":     "0.2.0.dev3",
		"0.2.0-nightly.5": "0.2.0.dev0+nightly.5",
		"0.2.0-rc.1.2":    "0.2.0.dev0+rc.1.2",
		"0.2.0-a--b":      "0.2.0.dev0+a.b",
		"0.2.0--":         "0.2.0.dev0",
	} {
		if got := wheelVersion(semver.MustParse(version)); got != want {
			t.Errorf("%s is spelt %s, want %s", version, got, want)
		}
	}
}
