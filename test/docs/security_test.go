package docs_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/yaml"
)

var (
	grantRow = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (.+?) \\| (.+?) \\| (.+?) \\| .+ \\|$")

	// namespaceInManual is how the table names the namespace of a role.
	namespaceInManual = map[string]string{"": "all", "ramen-system": "Ramen's", "drlatch-system": "`drlatch-system`"}
)

func grant(component, namespace, verb, resource string) string {
	return component + ": " + verb + " " + resource + ", namespace " + namespace
}

func TestTheSecurityPageListsExactlyTheShippedPermissions(t *testing.T) {
	documented, shipped := documentedGrants(t), sets.New[string]()

	files, err := filepath.Glob("../../config/rbac/*/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no RBAC manifests: %v", err)
	}

	for _, file := range files {
		for _, role := range boundRoles(t, file) {
			shipped.Insert(grantsOf(filepath.Base(filepath.Dir(file)), role)...)
		}
	}

	for _, missing := range sets.List(shipped.Difference(documented)) {
		t.Errorf("docs/security.md lacks %s", missing)
	}

	for _, stale := range sets.List(documented.Difference(shipped)) {
		t.Errorf("config/rbac does not grant %s", stale)
	}
}

func documentedGrants(t *testing.T) sets.Set[string] {
	t.Helper()

	page, err := os.ReadFile("../../docs/security.md")
	if err != nil {
		t.Fatal(err)
	}

	grants := sets.New[string]()

	for _, row := range grantRow.FindAllStringSubmatch(string(page), -1) {
		for resource := range strings.FieldsSeq(strings.ReplaceAll(row[3], "`", "")) {
			for verb := range strings.SplitSeq(row[4], ", ") {
				grants.Insert(grant(row[1], row[2], verb, resource))
			}
		}
	}

	return grants
}

// boundRoles returns the roles and cluster roles that a file both defines and binds.
func boundRoles(t *testing.T, path string) []rbacv1.Role {
	t.Helper()

	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}

	var bound []rbacv1.Role

	defined := map[string]rbacv1.Role{}
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(data))

	for {
		var object struct {
			rbacv1.Role

			RoleRef *rbacv1.RoleRef `json:"roleRef"`
		}

		err := decoder.Decode(&object)

		switch {
		case errors.Is(err, io.EOF):
			return bound
		case err != nil:
			t.Fatalf("%s: %v", path, err)
		case object.RoleRef == nil:
			defined[object.Kind+"/"+object.Name] = object.Role
		default:
			role, found := defined[object.RoleRef.Kind+"/"+object.RoleRef.Name]
			if !found {
				t.Fatalf("%s binds %s, which it does not define above", path, object.RoleRef.Name)
			}

			role.Namespace = object.Namespace
			bound = append(bound, role)
		}
	}
}

func grantsOf(component string, role rbacv1.Role) []string {
	var grants []string

	for _, rule := range role.Rules {
		for _, resource := range rule.Resources {
			if len(rule.ResourceNames) > 0 {
				resource += "[" + strings.Join(rule.ResourceNames, ",") + "]"
			}

			for _, verb := range rule.Verbs {
				grants = append(grants, grant(component, namespaceInManual[role.Namespace], verb, resource))
			}
		}
	}

	return grants
}
