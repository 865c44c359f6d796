package cluster

import (
	"fmt"
	"sync"
)

const snapshotDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: volumesnapshots.snapshot.storage.k8s.io, annotations: {api-approved.kubernetes.io: "unapproved, for tests"}}
spec:
  group: snapshot.storage.k8s.io
  scope: Namespaced
  names: {kind: VolumeSnapshot, plural: volumesnapshots}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

// defining keeps the tests of a shared cluster from creating the definition at once.
var defining sync.Mutex

// AddSnapshot adds a VolumeSnapshot with a status, given as YAML, or gives one that status. No volume gets its data.
func (c *Cluster) AddSnapshot(name, status string) {
	c.t.Helper()
	defining.Lock()
	defer defining.Unlock()
	c.Apply(snapshotDefinition)
	c.Await("snapshots to be served", func() bool {
		_, err := c.Client.Discovery().ServerResourcesForGroupVersion("snapshot.storage.k8s.io/v1")
		return err == nil
	})
	c.Apply(fmt.Sprintf(`{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: %s}, status: %s}`, name, status))
}

// ReadySnapshot is the status of one that any claim of the tests can start from.
const ReadySnapshot = `{readyToUse: true, restoreSize: 1Gi}`
