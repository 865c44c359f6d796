// Package registry serves images to the real hosts, from loopback, and fails in the ways that registries do.
package registry

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// Host is the registry's name on a real host.
const Host = "registry.test"

// Registry is a running registry.
type Registry struct {
	// Port is where it listens on loopback.
	Port int

	t      process.T
	mutex  sync.Mutex
	blobs  map[digest.Digest][]byte
	tags   map[string]digest.Digest
	faults map[string]Fault
}

// Fault answers a request in the registry's place, or holds it up and returns false.
type Fault func(http.ResponseWriter, *http.Request) (answered bool)

// Start returns an empty registry, and stops it when the test ends.
func Start(t process.T) *Registry {
	r := &Registry{t: t, blobs: map[digest.Digest][]byte{}, tags: map[string]digest.Digest{}, faults: map[string]Fault{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v2/{name}/{kind}/{reference}", r.serve)
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections() // Close would wait for a pull that has stalled.
		server.Close()
	})
	r.Port = server.Listener.Addr().(*net.TCPAddr).Port
	return r
}

// Break puts a fault before every pull of an image, until mend is called.
func (r *Registry) Break(image string, fault Fault) (mend func()) {
	set := func(fault Fault) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.faults[image] = fault
	}
	set(fault)
	return func() { set(nil) }
}

// Answer is the fault of a registry that refuses with an HTTP status.
func Answer(status int) Fault {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(status)
		return true
	}
}

// StallUntil is the fault of a slow registry, which answers only once a channel is closed.
func StallUntil(released <-chan struct{}) Fault {
	return func(_ http.ResponseWriter, request *http.Request) bool {
		select {
		case <-released:
		case <-request.Context().Done():
		}
		return false
	}
}

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	reference := request.PathValue("reference")
	image := fmt.Sprintf("%s/%s:%s", Host, request.PathValue("name"), reference)
	r.mutex.Lock()
	fault := r.faults[image]
	id, tagged := r.tags[image]
	if !tagged {
		id = digest.Digest(reference)
	}
	content, found := r.blobs[id]
	r.mutex.Unlock()

	switch {
	case fault != nil && fault(w, request):
	case !found:
		http.NotFound(w, request)
	default:
		if request.PathValue("kind") == "manifests" {
			w.Header().Set("Content-Type", oci.MediaTypeImageManifest)
		}
		w.Header().Set("Docker-Content-Digest", id.String())
		http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(content))
	}
}
