// Command registration writes the webhook configurations. Their matchConditions
// share most of their CEL, which YAML alone could only repeat.
package main

import (
	"bytes"
	"embed"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
)

//go:generate go run .

const output = "../../config/webhook/manifests.yaml"

//go:embed *.tmpl
var sources embed.FS

func main() {
	manifests, err := render()
	if err != nil {
		log.Fatal(err)
	}

	if err := os.WriteFile(output, manifests, 0o600); err != nil {
		log.Fatal(err)
	}
}

func render() ([]byte, error) {
	root := template.New("manifests.yaml.tmpl")
	root.Funcs(template.FuncMap{
		"orchestrators":          func() string { return strings.Join(rules.DefaultOrchestrators(), ",") },
		"useVolSyncAnnotation":   func() string { return wire.AnnotationUseVolSync },
		"groupingAnnotation":     func() string { return wire.AnnotationConsistencyGroups },
		"overrideAnnotation":     func() string { return wire.AnnotationOverride },
		"appNamespaceAnnotation": func() string { return wire.AnnotationAppNamespace },
		"lastClusterAnnotation":  func() string { return wire.AnnotationLastCluster },
		"schedulingAnnotation":   func() string { return wire.AnnotationSchedulingDisabled },
		"afterAnnotation":        func() string { return wire.AnnotationAfter },
		"readyWhenAnnotation":    func() string { return wire.AnnotationReadyWhen },
		"orderedByAnnotation":    func() string { return wire.AnnotationOrderedBy },
		"pausedOrderAnnotation":  func() string { return wire.AnnotationPausedOrder },
		"drillAnnotation":        func() string { return wire.AnnotationDrill },
		"drpcFinalizer":          func() string { return wire.FinalizerDRPC },
		"s3Keys":                 func() string { return "['" + wire.KeyAccessKeyID + "', '" + wire.KeySecretAccessKey + "']" },
		"indent": func(width int, text string) string {
			return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", width))
		},
		"include": func(name string, data any) (string, error) {
			var text strings.Builder

			err := root.ExecuteTemplate(&text, name, data)

			return text.String(), err
		},
	})

	if _, err := root.ParseFS(sources, "*.tmpl"); err != nil {
		return nil, err
	}

	var manifests bytes.Buffer

	err := root.Execute(&manifests, nil)

	return manifests.Bytes(), err
}
