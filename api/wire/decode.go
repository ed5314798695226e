package wire

import (
	"reflect"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/util/json"
)

// Decode reads JSON into a zero value as Kubernetes does, only faster. On an error it still fills in all that it can,
// and reads a value of the wrong type as absent.
func Decode(raw []byte, into any) error {
	// Neither the API server nor the file reader lets duplicate names through, so looking for them would only cost time.
	if fastjson.Unmarshal(raw, into, jsontext.AllowDuplicateNames(true)) == nil {
		return nil
	}

	// The fast decoder gives up at the first error, and words it differently from one process to the next.
	reflect.ValueOf(into).Elem().SetZero()

	return json.Unmarshal(raw, into)
}
