package guard

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Offer ends a message that replaceClaims would answer. Its last line is both YAML and TypeScript, and is never cut short.
func Offer(claims []*corev1.PersistentVolumeClaim) string {
	var entries []string
	for _, claim := range claims {
		entries = append(entries, strconv.Quote(network.Entry(claim)))
	}
	slices.Sort(entries)
	return "Each node that these entries name restarts in its turn with a new, empty claim, and its old volume is kept:\n" +
		"  replaceClaims: [" + strings.Join(slices.Compact(entries), ", ") + "]"
}
