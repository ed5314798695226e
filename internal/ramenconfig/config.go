// Package ramenconfig reads Ramen's configuration, and works out which S3 profiles and secrets a cluster needs.
package ramenconfig

import (
	"errors"
	"fmt"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
)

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
	if strings.TrimSpace(text) == "" {
		return nil, errors.New(wire.ConfigKey + " is missing or empty")
	}

	config := Defaults()
	if err := yaml.Unmarshal([]byte(text), config); err != nil {
		return nil, fmt.Errorf("%s: %w", wire.ConfigKey, err)
	}

	return config, nil
}
