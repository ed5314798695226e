package standin

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// templates resolves the templates in a policy's strings.
type templates struct {
	open, close string
	funcs       template.FuncMap
	data        any
	// prepare is applied to each string first.
	prepare func(string) string
}

// hubTemplates can read only the policy's own namespace, and hides what it takes from a secret.
func hubTemplates(ctx context.Context, hub client.Reader, policyNamespace, cluster string) templates {
	funcs := encodingFuncs()
	funcs["fromSecret"] = func(namespace, name, key string) (string, error) {
		if namespace != "" && namespace != policyNamespace {
			return "", fmt.Errorf("the namespace argument is restricted to %s", policyNamespace)
		}

		value, err := fromSecret(ctx, hub, policyNamespace, name, key)

		return sealed.hide(value), err
	}

	return templates{"{{hub", "hub}}", funcs, map[string]string{"ManagedClusterName": cluster}, strings.Clone}
}

func managedTemplates(ctx context.Context, managed client.Reader) templates {
	funcs := encodingFuncs()
	funcs["fromSecret"] = func(namespace, name, key string) (string, error) {
		return fromSecret(ctx, managed, namespace, name, key)
	}
	funcs["lookup"] = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		obj := object(schema.FromAPIVersionAndKind(apiVersion, kind))
		if err := managed.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj); err != nil {
			return nil, client.IgnoreNotFound(err)
		}

		return obj.Object, nil
	}

	return templates{"{{", "}}", funcs, nil, sealed.reveal}
}

func encodingFuncs() template.FuncMap {
	return template.FuncMap{
		"base64enc": func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
		"base64dec": func(s string) (string, error) {
			decoded, err := base64.StdEncoding.DecodeString(s)

			return string(decoded), err
		},
	}
}

// fromSecret returns a value in base64, and nothing for a key that the secret lacks.
func fromSecret(ctx context.Context, r client.Reader, namespace, name, key string) (string, error) {
	var secret corev1.Secret

	err := r.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret)

	return base64.StdEncoding.EncodeToString(secret.Data[key]), err
}

// resolve returns a copy of a JSON value with every template in it executed.
func (t templates) resolve(value any) (resolved any, err error) {
	switch value := value.(type) {
	case string:
		parsed, err := template.New("policy").Delims(t.open, t.close).Funcs(t.funcs).Parse(t.prepare(value))
		if err != nil {
			return nil, err
		}

		var out strings.Builder

		err = parsed.Execute(&out, t.data)

		return out.String(), err
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i], err = t.resolve(item)
			if err != nil {
				return nil, err
			}
		}

		return list, nil
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name], err = t.resolve(field)
			if err != nil {
				return nil, err
			}
		}

		return fields, nil
	default:
		return value, nil
	}
}

// sealed stands in for the encryption between the hub and a cluster: a replicated policy holds a token, never a key.
var sealed vault

var sealedToken = regexp.MustCompile(`\$ocm_encrypted:[A-Z2-7]+`)

type vault struct{ tokens, values sync.Map }

func (v *vault) hide(value string) string {
	token, _ := v.tokens.LoadOrStore(value, "$ocm_encrypted:"+rand.Text())
	v.values.Store(token, value)

	return token.(string)
}

func (v *vault) reveal(s string) string {
	return sealedToken.ReplaceAllStringFunc(s, func(token string) string {
		stored, _ := v.values.Load(token)
		value, _ := stored.(string)

		return value
	})
}
