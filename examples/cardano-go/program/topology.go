package program

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/sdk/go/nodenetwork"
)

type topology struct {
	BootstrapPeers     []accessPoint `json:"bootstrapPeers"`
	LocalRoots         []rootGroup   `json:"localRoots"`
	PeerSnapshotFile   string        `json:"peerSnapshotFile"`
	PublicRoots        []rootGroup   `json:"publicRoots"`
	UseLedgerAfterSlot int           `json:"useLedgerAfterSlot"`
}

type rootGroup struct {
	AccessPoints []accessPoint `json:"accessPoints"`
	Advertise    bool          `json:"advertise"`
	Trustable    bool          `json:"trustable"`
	Valency      int           `json:"valency"`
}

type accessPoint struct {
	Address string `json:"address"`
	Port    int    `json:"port"`
}

// withTopology gives each instance a topology file with the other instances' nodes as its local roots.
func (c chain) withTopology(ctx *pulumi.Context, namespace pulumi.String, instances map[string]nodenetwork.InstanceArgs) map[string]nodenetwork.InstanceArgs {
	layout := nodenetwork.InstanceLayoutMap{}
	for name, instance := range instances {
		layout[name] = nodenetwork.InstanceLayoutArgs{
			Replicas: pulumi.IntPtrFromPtr(instance.Replicas), StatefulSetName: pulumi.StringPtrFromPtr(instance.StatefulSetName),
		}
	}
	nodes := nodenetwork.GetNodesOutput(ctx, nodenetwork.GetNodesOutputArgs{
		Network: pulumi.String(c.name), Namespace: namespace, Instances: layout,
	}).Nodes()

	result := map[string]nodenetwork.InstanceArgs{}
	for name, instance := range instances {
		file := nodes.ApplyT(func(all []nodenetwork.Node) (string, error) { return c.topologyFile(name, all) }).(pulumi.StringOutput)
		instance.Files = map[string]nodenetwork.FilesArgs{"topology": {Data: pulumi.StringMap{"topology.json": file}}}
		result[name] = instance
	}
	return result
}

func (c chain) topologyFile(instance string, nodes []nodenetwork.Node) (string, error) {
	peers := []accessPoint{}
	for _, node := range nodes {
		if node.Instance != instance {
			peers = append(peers, accessPoint{node.Address, peerPort})
		}
	}
	file, err := json.Marshal(topology{
		BootstrapPeers:     []accessPoint{{c.name + "-node.play.dev.cardano.org", peerPort}},
		LocalRoots:         []rootGroup{{AccessPoints: peers, Valency: len(peers)}},
		PeerSnapshotFile:   "/opt/cardano/config/" + c.name + "/peer-snapshot.json",
		PublicRoots:        []rootGroup{},
		UseLedgerAfterSlot: c.useLedgerAfterSlot,
	})
	return string(file), err
}
