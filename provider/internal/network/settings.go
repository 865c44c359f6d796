package network

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// Settings are the rollout's settings of a network that the command render has made, which no update has put in a journal.
// They are stored on the headless Service, so fields are only ever added.
type Settings struct {
	Policy policy.Policy `json:"policy"`
	// Sets are in rollout order.
	Sets []Set `json:"statefulSets"`
	// digest is empty where the Service has no settings.
	digest string
}

// Annotation is how the Spec is stored as Settings.
func (s Spec) Annotation() string {
	settings := Settings{Policy: s.Policy}
	for _, set := range s.Sets {
		settings.Sets = append(settings.Sets, Set{Name: set.Name, Replicas: set.Replicas, Turn: Turn{Place: set.Rank, Held: set.Held}})
	}
	text, _ := json.Marshal(settings) // It has only strings, numbers and booleans.
	return string(text)
}

// SettingsOf reads those of a headless Service, which may be nil or have none.
func SettingsOf(service *corev1.Service) (settings Settings, err error) {
	if service == nil || service.Annotations[naming.SettingsAnnotation] == "" {
		return Settings{}, nil
	}
	text, digest := []byte(service.Annotations[naming.SettingsAnnotation]), fnv.New64a()
	if json.Unmarshal(text, &settings) != nil || settings.Policy.MaxUnavailable < 1 || settings.Policy.TimeoutSeconds < 1 {
		return Settings{}, fmt.Errorf("the settings on Service %s are damaged. Apply the output of render again, or remove them with `kubectl annotate service --namespace %s %[1]s %[3]s-`",
			service.Name, service.Namespace, naming.SettingsAnnotation)
	}
	digest.Write(text)
	settings.digest = strconv.FormatUint(digest.Sum64(), 36)
	return settings, nil
}

// Digest tells some Settings from any others. It is empty for none.
func (s Settings) Digest() string { return s.digest }

// IsRendered says whether the network's settings are those of render, because no update has run since they were applied.
func (s Snapshot) IsRendered() bool {
	return s.Settings.digest != "" && s.Settings.digest != s.Journal.Supersedes
}
