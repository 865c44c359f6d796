package settings

import (
	"regexp"
	"slices"
	"strings"
)

// maxReplacements leaves room for the entries of earlier updates beside one for every node.
const maxReplacements = 3 * MaxNodes

// Replacement is one entry of replaceClaims.
type Replacement struct {
	// Entry is the claim's name, an @ and its UID.
	Entry string
	Path  string
}

var (
	claimName = regexp.MustCompile(`^([a-z0-9][-a-z0-9]*)-(0|[1-9][0-9]*)$`)
	uid       = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

const entryAdvice = "write the claim's name, an @ and its UID, as `kubectl get pvc NAME --output jsonpath={.metadata.name}@{.metadata.uid}` prints them"

func readReplacements(in input, network Network) (replacements []Replacement) {
	if in.IsArray() && in.AsArray().Len() > maxReplacements {
		in.fail("has %d entries, and the limit is %d: remove those of claims that have been replaced", in.AsArray().Len(), maxReplacements)
		return nil
	}
	sets := map[string]bool{}
	for _, instance := range network.Instances {
		sets[instance.StatefulSet] = true
	}
	for _, entry := range in.texts() {
		name, id, _ := strings.Cut(entry.text(), "@")
		name, id = strings.TrimSpace(name), strings.ToLower(strings.TrimSpace(id))
		switch parts := claimName.FindStringSubmatch(name); {
		case entry.Secret():
			entry.fail("is a secret, and the preview and the journal have to name the claim: pass plain text")
		case parts == nil:
			entry.fail("%s does not begin with the name of a node's claim, such as data-%s-a-0: %s", entry, network.Name, entryAdvice)
		case !uid.MatchString(id):
			entry.fail("%s does not end in a UID: %s", entry, entryAdvice)
		case network.Name != "" && !mayBeOwn(parts[1], network.Name, sets):
			entry.fail("%s is not a claim of the network %q, whose claims are named VOLUME-STATEFULSET-ORDINAL: remove it", entry, network.Name)
		default:
			replacements = append(replacements, Replacement{Entry: name + "@" + id, Path: entry.where()})
		}
	}
	if len(replacements) > 0 && !network.Guarded() {
		in.fail(needsGuarded)
	}
	slices.SortStableFunc(replacements, func(a, b Replacement) int { return strings.Compare(a.Entry, b.Entry) })
	return slices.CompactFunc(replacements, func(a, b Replacement) bool { return a.Entry == b.Entry })
}

// mayBeOwn takes a claim's name without its ordinal. An entry may outlive its volume or its instance, and is then harmless.
func mayBeOwn(prefix, network string, sets map[string]bool) bool {
	for rest, found := prefix, true; found; {
		if _, rest, found = strings.Cut(rest, "-"); found && (sets[rest] || strings.HasPrefix(rest, network+"-")) {
			return true
		}
	}
	return false
}
