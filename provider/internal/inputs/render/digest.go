package render

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/contract"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

const (
	digestBytes = 8
	// stretchRounds take about 10 ms. They are part of every secret volume's name, so a change restarts nodes.
	stretchRounds = 40_000
)

// digest depends on a value's content alone, and not on which parts of it are secret.
func digest(v property.Value) [sha256.Size]byte {
	text, err := json.Marshal(tree.Plain(v))
	contract.AssertNoErrorf(err, "settings holds only what JSON can")
	return sha256.Sum256(text)
}

func shortDigest(sum [sha256.Size]byte) string { return hex.EncodeToString(sum[:digestBytes]) }

// stretchedDigest is for secret content: a name is public, and must not be a cheap way to test guesses at a password.
func stretchedDigest(sum [sha256.Size]byte, salt string) string {
	key, err := pbkdf2.Key(sha256.New, string(sum[:]), []byte("nodenetwork/files/"+salt), stretchRounds, sha256.Size)
	contract.AssertNoErrorf(err, "the lengths of the salt and the key are always allowed")
	return shortDigest([sha256.Size]byte(key))
}

// digestOf is unknown or secret if any part of the content is.
func digestOf(content property.Value) property.Value {
	value := tree.Unknown
	if !content.HasComputed() {
		value = property.New(shortDigest(digest(content)))
	}
	return value.WithSecret(content.HasSecrets())
}

// ClaimDetails is a digest of the volumes' labels, annotations, volumeMode and selector, or null if none is set.
// It tells an edit of those fields from what a transform has added.
func ClaimDetails(instance settings.Instance) property.Value {
	volumes := tree.Fields{}
	for _, volume := range instance.Storage {
		volumes[volume.Name] = tree.UnlessEmpty(tree.Map(tree.Fields{
			"labels": volume.Labels, "annotations": volume.Annotations, "volumeMode": volume.VolumeMode, "selector": volume.Selector,
		}))
	}
	if details := tree.UnlessEmpty(tree.Map(volumes)); !details.IsNull() {
		return digestOf(details)
	}
	return property.Value{}
}
