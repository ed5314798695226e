package fanout_test

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/test/sandbox"
)

// Every key in these tests has one of these beginnings.
var (
	keyText    = regexp.MustCompile(`id-of-|key-of-|volsyncramen:`)
	base64Text = regexp.MustCompile(`[A-Za-z0-9+/]{12,}={0,2}`)
)

func holdsKey(text string) bool {
	for _, word := range base64Text.FindAllString(text, -1) {
		if decoded, _ := base64.StdEncoding.DecodeString(word); keyText.Match(decoded) {
			return true
		}
	}

	return keyText.MatchString(text)
}

func dump(t *testing.T, list client.ObjectList) string {
	t.Helper()
	sandbox.Must(t, sb.Hub.List(ctx, list))
	text, err := json.Marshal(list)
	sandbox.Must(t, err)

	return string(text)
}

// checkNoKeyLeaked ends every test. Works hold keys under one transport, which also shows that it can find them.
func checkNoKeyLeaked(t *testing.T) {
	t.Helper()

	if holdsKey(op.Log()) {
		t.Error("the log holds a key")
	}

	for _, list := range []client.ObjectList{
		&corev1.EventList{}, &ramen.DRClusterList{}, &ramen.DRPolicyList{}, &ramen.DRPlacementControlList{}, &governance.PolicyList{},
	} {
		if holdsKey(dump(t, list)) {
			t.Errorf("%T holds a key", list)
		}
	}

	if got := holdsKey(dump(t, &workv1.ManifestWorkList{})); got != (transport == byWork) {
		t.Errorf("with %s, works hold keys: %t", transport, got)
	}
}

// checkSecretAccess fails if the operator has listed or watched Secrets outside Ramen's namespace, or read the one given.
func checkSecretAccess(t *testing.T, unread client.ObjectKey) {
	t.Helper()

	requests, err := sb.Hub.Requests(time.Time{})
	sandbox.Must(t, err)

	for _, request := range requests {
		object := request.Object
		if object.Resource == "secrets" && object.Namespace != sandbox.RamenNamespace &&
			(request.Verb == "list" || request.Verb == "watch" || object.Namespace == unread.Namespace && object.Name == unread.Name) {
			t.Errorf("the operator made the request %s", request)
		}
	}
}
