package registry

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing/fstest"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/guest"
)

// Image describes an image. Each has BusyBox, as those based on Alpine do.
type Image struct {
	// Programs are paths on this machine. Each goes into /usr/local/bin, with the libraries that it loads.
	Programs   []string
	Entrypoint []string
	// Scripts go there too, by name.
	Scripts map[string]string
	// Bare leaves BusyBox out.
	Bare bool
}

// Push assembles an image as "NAME:TAG", and returns what a pod calls it. No two tags are the same image.
func (r *Registry) Push(tag string, image Image) string {
	r.t.Helper()
	name := Host + "/" + tag
	var layers []oci.Descriptor
	if !image.Bare {
		layers = append(layers, r.addLayer(r.busyBox()))
	}
	if len(image.Programs) > 0 {
		layers = append(layers, r.addLayer(r.withLibraries(image.Programs)))
	}
	own := fstest.MapFS{"etc/image": {Data: []byte(name), Mode: 0o644}}
	for script, text := range image.Scripts {
		own["usr/local/bin/"+script] = &fstest.MapFile{Data: []byte("#!/bin/sh\n" + text), Mode: 0o755}
	}
	layers = append(layers, r.addLayer(own))

	config := oci.Image{
		Platform: oci.Platform{OS: "linux", Architecture: "amd64"},
		Config:   oci.ImageConfig{Entrypoint: image.Entrypoint, Env: []string{"PATH=/usr/local/bin:/bin"}},
		RootFS:   oci.RootFS{Type: "layers"},
	}
	for _, layer := range layers {
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, layer.Digest)
	}
	manifest := addJSON(r, oci.MediaTypeImageManifest, oci.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: oci.MediaTypeImageManifest,
		Config: addJSON(r, oci.MediaTypeImageConfig, config), Layers: layers,
	})

	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.tags[name] = manifest.Digest
	return name
}

func (r *Registry) busyBox() fstest.MapFS {
	busybox := guest.Part(r.t, "busybox")
	applets, err := exec.Command(busybox, "--list").Output()
	require.NoError(r.t, err)
	files := fstest.MapFS{"tmp": {Mode: fs.ModeDir | fs.ModeSticky | 0o777}}
	for applet := range strings.FieldsSeq(string(applets)) {
		files["bin/"+applet] = &fstest.MapFile{Data: []byte("busybox"), Mode: fs.ModeSymlink | 0o777}
	}
	files["bin/busybox"] = r.executable(busybox)
	return files
}

const loader = "lib64/ld-linux-x86-64.so.2"

var libraryPath = regexp.MustCompile(`(?m)(/\S+) \(0x`)

func (r *Registry) withLibraries(programs []string) fstest.MapFS {
	// ldd does not list the loader for a program that needs nothing else.
	files := fstest.MapFS{loader: r.executable("/" + loader)}
	for _, program := range programs {
		files["usr/local/bin/"+filepath.Base(program)] = r.executable(program)
		// A program finds its libraries from where it really is.
		resolved, err := filepath.EvalSymlinks(program)
		require.NoError(r.t, err)
		listing, _ := exec.Command("ldd", resolved).Output() // It fails on a program that loads none.
		for _, match := range libraryPath.FindAllStringSubmatch(string(listing), -1) {
			files["lib/x86_64-linux-gnu/"+filepath.Base(match[1])] = r.executable(match[1])
		}
	}
	return files
}

func (r *Registry) executable(path string) *fstest.MapFile {
	content, err := os.ReadFile(path)
	require.NoError(r.t, err)
	return &fstest.MapFile{Data: content, Mode: 0o755}
}

// addLayer does not compress, because an emulated guest takes far longer to unpack a layer than to fetch it.
func (r *Registry) addLayer(files fs.FS) oci.Descriptor {
	var layer bytes.Buffer
	writer := tar.NewWriter(&layer)
	require.NoError(r.t, writer.AddFS(files))
	require.NoError(r.t, writer.Close())
	return r.add(oci.MediaTypeImageLayer, layer.Bytes())
}

func addJSON[T oci.Image | oci.Manifest](r *Registry, mediaType string, document T) oci.Descriptor {
	content, err := json.Marshal(document)
	require.NoError(r.t, err)
	return r.add(mediaType, content)
}

func (r *Registry) add(mediaType string, content []byte) oci.Descriptor {
	id := digest.FromBytes(content)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.blobs[id] = content
	return oci.Descriptor{MediaType: mediaType, Digest: id, Size: int64(len(content))}
}
