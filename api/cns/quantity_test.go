package cns_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/test/seeded"
)

func TestQuantityReadsWhateverTheCRDAdmits(t *testing.T) {
	for _, tc := range []struct {
		json  string
		bytes int64
		ok    bool
	}{
		{`"10Mi"`, 10 << 20, true},
		{`"10240Ki"`, 10 << 20, true},
		{`10485760`, 10 << 20, true},
		{`53687091200`, 50 << 30, true},
		{`"1e3"`, 1000, true},
		{`"1E"`, 1e18, true},
		{`"0.5Ki"`, 512, true},
		{`"1500m"`, 2, true},
		{`0`, 0, true},
		{`null`, 0, false},
		{`-1`, 0, false},
		{`"-1Mi"`, 0, false},
		{`"1e1.5"`, 0, false},
		{`"10E"`, 0, false},
		{`"1e999999999"`, 0, false},
		{`"1e-999999999"`, 0, false},
		{`"` + strings.Repeat("9", 1000) + `"`, 0, false},
	} {
		var q cns.Quantity
		if err := json.Unmarshal([]byte(tc.json), &q); err != nil {
			t.Errorf("%s: %v", tc.json, err)
		}

		if bytes, ok := q.Bytes(); bytes != tc.bytes || ok != tc.ok {
			t.Errorf("%s: got %d, %t; want %d, %t", tc.json, bytes, ok, tc.bytes, tc.ok)
		}
	}
}

// A total that did not read back as itself would be written again for ever.
func TestQuantityOfReadsBack(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := rapid.Int64Range(0, math.MaxInt64).Draw(t, "bytes")
		if got, ok := cns.QuantityOf(want).Bytes(); !ok || got != want {
			t.Fatalf("%d is spelled %s and reads back as %d, %t", want, cns.QuantityOf(want), got, ok)
		}
	})
}
