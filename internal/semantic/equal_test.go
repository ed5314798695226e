package semantic_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/internal/semantic"
)

func TestEqual(t *testing.T) {
	at := time.Unix(1e9, 0)

	for name, c := range map[string]struct {
		a, b any
		want bool
	}{
		"identical":      {[]string{"a"}, []string{"a"}, true},
		"different":      {[]string{"a"}, []string{"b"}, false},
		"nil and empty":  {[]string(nil), []string{}, true},
		"two spellings":  {resource.MustParse("1Gi"), resource.MustParse("1073741824"), true},
		"two time zones": {metav1.NewTime(at.UTC()), metav1.NewTime(at.In(time.FixedZone("", 3600))), true},
	} {
		if got := semantic.Equal(c.a, c.b); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
