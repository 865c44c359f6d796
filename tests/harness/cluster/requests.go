package cluster

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

const (
	auditLog    = "audit.log"
	auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - {level: None, users: [` + harnessUser + `, "system:apiserver"]}
  - {level: Metadata}
`
)

// Request is one request to the API server.
type Request struct {
	UserAgent string
	// Verb is as in RBAC: get, list, watch, create and so on.
	Verb string
	// Resource is as in RBAC too: pods, or pods/eviction. It is empty for discovery.
	Resource string
	Name     string
	URI      string
	// Code is the reply's HTTP status, or 0 if there has been none yet.
	Code int
}

// Writes reports whether the request asks to change an object.
func (r Request) Writes() bool {
	return !slices.Contains([]string{"get", "list", "watch"}, r.Verb) && !strings.Contains(r.URI, "dryRun=") &&
		!strings.HasSuffix(r.Resource, "reviews")
}

// HolderManager is the field manager under which a run takes, renews and releases its hold on a network.
const HolderManager = "pulumi-nodenetwork-holder"

// Acts is Writes, but for those of HolderManager.
func (r Request) Acts() bool { return r.Writes() && !strings.Contains(r.URI, HolderManager) }

// Requests are in order of arrival.
type Requests []Request

// From keeps the requests whose user agent starts with the prefix.
func (r Requests) From(prefix string) Requests {
	return r.Where(func(request Request) bool { return strings.HasPrefix(request.UserAgent, prefix) })
}

// To keeps the requests with a verb and a resource.
func (r Requests) To(verb, resource string) Requests {
	return r.Where(func(request Request) bool { return request.Verb == verb && request.Resource == resource })
}

// Where keeps the requests that match.
func (r Requests) Where(match func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(r), func(request Request) bool { return !match(request) })
}

type auditEvent struct {
	AuditID, UserAgent, Verb, RequestURI string
	ObjectRef                            struct{ Resource, Subresource, Name string }
	ResponseStatus                       struct{ Code int }
}

func (c *Cluster) auditPrefix() string { return c.Namespace + "/" }

// Requests returns every request of the test's so far, apart from those of the control plane and of Client.
func (c *Cluster) Requests() Requests {
	c.t.Helper()
	log, err := os.ReadFile(c.path(auditLog))
	require.NoError(c.t, err)
	wholeLines := log[:bytes.LastIndexByte(log, '\n')+1]

	var requests Requests
	position, own := map[string]int{}, []byte(`"auditID":"`+c.auditPrefix())
	for line := range bytes.Lines(wholeLines) {
		if c.shared && !bytes.Contains(line, own) {
			continue
		}
		var event auditEvent
		require.NoError(c.t, json.Unmarshal(line, &event))
		if earlier, seen := position[event.AuditID]; seen {
			requests[earlier].Code = event.ResponseStatus.Code
			continue
		}
		position[event.AuditID] = len(requests)
		requests = append(requests, Request{
			UserAgent: event.UserAgent,
			Verb:      event.Verb,
			Resource:  strings.TrimSuffix(event.ObjectRef.Resource+"/"+event.ObjectRef.Subresource, "/"),
			Name:      event.ObjectRef.Name,
			URI:       event.RequestURI,
			Code:      event.ResponseStatus.Code,
		})
	}
	return requests
}
