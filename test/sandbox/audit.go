package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// auditPolicy records the operator's requests, and nobody else's.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
  - level: Metadata
    users: ["` + OperatorUser + `"]
`

// Request is one finished call of the operator's, as the API server's audit log has it.
type Request struct {
	Time   time.Time `json:"requestReceivedTimestamp"`
	Verb   string    `json:"verb"`
	URI    string    `json:"requestURI"`
	Object struct {
		Resource    string `json:"resource"`
		Subresource string `json:"subresource"`
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
	} `json:"objectRef"`
	Response struct {
		Code int `json:"code"`
	} `json:"responseStatus"`
	Annotations map[string]string `json:"annotations"`
}

// IsWrite reports whether the request tried to change stored state, the leader's lease aside.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb) &&
		!slices.Contains([]string{"leases", "tokenreviews", "subjectaccessreviews"}, r.Object.Resource)
}

func (r Request) String() string { return fmt.Sprintf("%s %s (%d)", r.Verb, r.URI, r.Response.Code) }

func (r Request) forbidden() bool { return r.Annotations["authorization.k8s.io/decision"] == "forbid" }

func (c *Cluster) auditLog() string { return filepath.Join(c.sandbox.Logs, c.Name+"-audit.json") }

// Requests returns the calls that the operator has made to this cluster since the given time, oldest first.
func (c *Cluster) Requests(since time.Time) ([]Request, error) {
	data, err := os.ReadFile(c.auditLog())
	if err != nil {
		return nil, err
	}

	var requests []Request

	for line := range bytes.Lines(data) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // Still being written.
		}

		var request Request
		if err := json.Unmarshal(line, &request); err != nil {
			return nil, fmt.Errorf("reading %s: %w", c.auditLog(), err)
		}

		if !request.Time.Before(since) {
			requests = append(requests, request)
		}
	}

	return requests, nil
}

// Writes returns those of Requests that are writes.
func (c *Cluster) Writes(since time.Time) ([]Request, error) {
	requests, err := c.Requests(since)

	return slices.DeleteFunc(requests, func(r Request) bool { return !r.IsWrite() }), err
}
