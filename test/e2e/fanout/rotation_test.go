package fanout_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
)

func TestTheDocumentedRotationLeavesNoKeyInTheMetadata(t *testing.T) {
	begin(t, transport)

	page, err := os.ReadFile(filepath.Join(sb.Root, "docs", "s3.md"))
	sandbox.Must(t, err)

	script := regexp.MustCompile("(?s)To rotate a key.*?```sh\n(.*?)```").FindSubmatch(page)[1]

	secret, original := east.S3.Secret(), east.S3.Secret().Data
	edit(t, secret, func() {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, wire.LabelBackup, wire.LabelBackupValue)
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, corev1.LastAppliedConfigAnnotation, `{"stringData":{"key":"key-of-an-earlier-apply"}}`)
	})
	t.Cleanup(func() { edit(t, secret, func() { secret.Data = original }) })

	const id, key = "id-of-rotation", `key-of-rotation+/"$x y`

	cmd := sb.Hub.Command(ctx, "sh", "-ec", strings.ReplaceAll(string(script), "s3-east", secret.Name))

	cmd.Env = append(cmd.Env, "PATH="+sb.Assets+string(os.PathListSeparator)+os.Getenv("PATH"), "ID="+id, "KEY="+key)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	await(t, func() error {
		return errors.Join(hasKeys(east, secret.Name, id, key), hasKeys(west, secret.Name, id, key))
	})

	rotated, err := secretOn(sb.Hub, secret.Namespace, secret.Name)
	sandbox.Must(t, err)

	if holdsKey(fmt.Sprint(rotated.Annotations)) || rotated.Labels[wire.LabelBackup] != wire.LabelBackupValue {
		t.Errorf("the secret has the annotations %v and the labels %v", rotated.Annotations, rotated.Labels)
	}
}
