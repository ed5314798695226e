package ramenconfig

import (
	"fmt"
	"maps"

	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
)

// WithProfilesOf returns the text of this config with the S3 profiles of another in place of its own. Keys that
// Ramen's types lack survive in both. A nil Config has no settings.
func (c *Config) WithProfilesOf(other *Config) (string, error) {
	fields := map[string]any{}
	if c != nil {
		maps.Copy(fields, c.fields)
	}

	take(fields, profilesKey)
	fields[profilesKey] = take(maps.Clone(other.fields), profilesKey)

	text, err := yaml.Marshal(fields)
	if err != nil {
		return "", fmt.Errorf("writing %s: %w", wire.ConfigKey, err)
	}

	return string(text), nil
}
