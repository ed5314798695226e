// Package ramenconfig reads Ramen's configuration, and works out which S3 profiles and secrets a cluster needs.
package ramenconfig

import (
	"bytes"
	"errors"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/yamlfile"
)

const (
	// MaxBytes is the most that a ConfigMap can hold.
	MaxBytes = 1 << 20
	// maxValues is enough for 2,000 profiles. Whoever can make a ConfigMap can make the webhook read one.
	maxValues = 20_000
)

// ErrEmpty is returned for a text with no settings. Taking it for the defaults would withdraw every profile.
var ErrEmpty = errors.New(wire.ConfigKey + " is missing or empty")

// Defaults returns what Ramen assumes for each key that the configuration leaves out.
func Defaults() *ramen.RamenConfig {
	config := &ramen.RamenConfig{RamenOpsNamespace: "ramen-ops"}
	config.DrClusterOperator.DeploymentAutomationEnabled = true
	config.DrClusterOperator.S3SecretDistributionEnabled = true
	config.KubeObjectProtection.VeleroNamespaceName = "velero"
	config.MultiNamespace.FeatureEnabled = true
	config.MultiNamespace.VolsyncSupported = true

	return config
}

// Parse reads the text of a ConfigMap's wire.ConfigKey, over the defaults.
func Parse(text string) (*ramen.RamenConfig, error) {
	source, err := Read(text)
	if err != nil {
		return nil, err
	}

	return source.Config, nil
}

// Source is a configuration with the document that it was read from.
type Source struct {
	Config   *ramen.RamenConfig
	Document yamlfile.Document
}

// Read is Parse for those who report on the text. Its error is ErrEmpty, or wraps a *yamlfile.Error.
func Read(text string) (Source, error) {
	document, err := onlyDocument(text)
	if err != nil {
		return Source{}, fmt.Errorf("%s: %w", wire.ConfigKey, err)
	}

	if document.JSON == nil {
		return Source{}, ErrEmpty
	}

	source := Source{Config: Defaults(), Document: document}

	// This is Ramen's own decoder: it takes a key in any case, and a number where a string belongs.
	if err := yaml.Unmarshal(document.JSON, source.Config); err != nil {
		return Source{}, fmt.Errorf("%s: %w", wire.ConfigKey, source.misfit(err))
	}

	return source, nil
}

func onlyDocument(text string) (yamlfile.Document, error) {
	var only yamlfile.Document

	if len(text) > MaxBytes {
		return only, &yamlfile.Error{Cause: fmt.Sprintf("larger than the limit of %d MiB", MaxBytes>>20)}
	}

	for document, err := range yamlfile.Documents([]byte(text)) {
		if err != nil {
			return only, err
		}

		if only.JSON != nil {
			return only, &yamlfile.Error{Line: new(yamlfile.Locator).Line(document, "", 0), Cause: "a second document, which Ramen would ignore"}
		}

		only = document
	}

	if len(only.JSON) > 2*MaxBytes || bytes.Count(only.JSON, []byte(",")) >= maxValues {
		return only, &yamlfile.Error{Cause: fmt.Sprintf("it expands past the limit of %d values or %d MiB", maxValues, 2*MaxBytes>>20)}
	}

	return only, nil
}
