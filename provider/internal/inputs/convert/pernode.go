package convert

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// perNodeGroup is the Services that one entry with perNode would make.
type perNodeGroup struct {
	key     string
	entry   property.Value
	clients []*client
	sets    map[*set]bool
	// uneven means that they differ in more than their node.
	uneven bool
}

// perNodeGroups finds the Services that have the names which perNode gives, and differ in nothing but their node.
func (c *conversion) perNodeGroups() []*perNodeGroup {
	groups := map[string]*perNodeGroup{}
	for _, client := range c.clients {
		key, s := c.perNodeKey(client)
		if s == nil {
			continue
		}
		entry := put(without(client.entry, "instance"), property.Value{}, "spec", "selector", appsv1.StatefulSetPodNameLabel)
		if groups[key] == nil {
			groups[key] = &perNodeGroup{key: key, entry: tree.Set(entry, property.New(true), "perNode"), sets: map[*set]bool{}}
		}
		group := groups[key]
		group.clients, group.sets[s] = append(group.clients, client), true
		group.uneven = group.uneven || !entry.Equals(without(group.entry, "perNode"))
	}

	var whole []*perNodeGroup
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		switch group, s := groups[key], slices.Collect(maps.Keys(groups[key].sets))[0]; {
		case group.uneven:
		case len(group.clients) == c.nodeCount():
			whole = append(whole, group)
		case len(group.sets) == 1 && len(group.clients) == s.replicas():
			group.entry = tree.Set(group.entry, property.New(s.instance), "instance")
			whole = append(whole, group)
		}
	}
	return whole
}

// perNodeKey returns no set unless the Service is for one node, and is named <network>-<key>-<instance>-<ordinal>.
func (c *conversion) perNodeKey(client *client) (string, *set) {
	pod := client.typed.Spec.Selector[appsv1.StatefulSetPodNameLabel]
	if pod == "" {
		return "", nil
	}
	s := c.setsBehind(client.typed.Spec.Selector)[0]
	_, ordinal, _ := naming.SplitOrdinal(pod)
	rest, prefixed := strings.CutPrefix(client.name, c.network+"-")
	key, suffixed := strings.CutSuffix(rest, "-"+naming.NodeName(s.instance, ordinal))
	if !prefixed || !suffixed || ordinal >= s.replicas() {
		return "", nil
	}
	return key, s
}

func (c *conversion) nodeCount() (count int) {
	for _, s := range c.sets {
		count += s.replicas()
	}
	return count
}
