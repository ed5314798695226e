package cns

import (
	"encoding/json"
	"math"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Quantity is a Kubernetes quantity as it was written, or empty if absent.
//
// It stands in for resource.Quantity because the CRDs' pattern admits text which that type refuses ("1e1.5"), and
// one such object would stop the whole list from being decoded.
type Quantity string

// QuantityOf spells a number of bytes in binary units.
func QuantityOf(bytes int64) Quantity {
	return Quantity(resource.NewQuantity(bytes, resource.BinarySI).String())
}

// hugeExponent matches what resource.Quantity would expand digit by digit, such as 1e999999999.
var hugeExponent = regexp.MustCompile(`[eE][+-]?0*[1-9][0-9]{2}`)

const maxQuantityLength = 64

// Bytes returns the quantity rounded up to whole bytes. It returns 0 and false for one that is absent, malformed,
// negative or beyond an int64.
func (q Quantity) Bytes() (int64, bool) {
	if len(q) > maxQuantityLength || hugeExponent.MatchString(string(q)) {
		return 0, false
	}

	parsed, err := resource.ParseQuantity(string(q))
	if err != nil || parsed.Sign() < 0 || parsed.CmpInt64(math.MaxInt64) > 0 {
		return 0, false
	}

	return parsed.Value(), true
}

// UnmarshalJSON accepts a string or a number.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(q)) != nil {
		*q = Quantity(data)
	}

	return nil
}
