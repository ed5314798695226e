package wire

import "k8s.io/apimachinery/pkg/util/json"

// Decode reads JSON into a zero value as Kubernetes does. On an error it still fills in all that it can, and reads a
// value of the wrong type as absent.
func Decode(raw []byte, into any) error {
	return json.Unmarshal(raw, into)
}
