// Package crd holds the CRDs of this folder, so that `drlatch check` can validate files with no cluster.
package crd

import "embed"

// Files has one CustomResourceDefinition in each YAML file.
//
//go:embed *_*.yaml managed/*_*.yaml
var Files embed.FS
