// Package crdschema validates custom resources against their CRDs, with the API server's own libraries.
package crdschema

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/config/crd"
)

// Set has the served versions of each kind that it knows.
type Set map[schema.GroupKind]map[string]*Schema

// Embedded returns the CRDs that drlatch ships.
func Embedded() (Set, error) {
	set, err := embedded()

	return maps.Clone(set), err
}

var embedded = sync.OnceValues(readEmbedded)

func readEmbedded() (Set, error) {
	set := Set{}

	return set, fs.WalkDir(crd.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}

		text, err := crd.Files.ReadFile(path)
		if err != nil {
			return err
		}

		var definition apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &definition); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}

		return set.Add(&definition)
	})
}

// Add puts a CRD in the set, in place of any other for its kind.
func (s Set) Add(definition *apiextensionsv1.CustomResourceDefinition) error {
	versions := map[string]*Schema{}

	for _, version := range definition.Spec.Versions {
		if !version.Served {
			continue
		}

		compiled, err := compile(version, definition.Spec.Scope)
		if err != nil {
			return fmt.Errorf("version %q of CRD %q: %w", version.Name, definition.Name, err)
		}

		versions[version.Name] = compiled
	}

	s[schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}] = versions

	return nil
}

// Kinds returns the kinds of a group, sorted.
func (s Set) Kinds(group string) []string {
	var kinds []string

	for kind := range s {
		if kind.Group == group {
			kinds = append(kinds, kind.Kind)
		}
	}

	slices.Sort(kinds)

	return kinds
}

func compile(version apiextensionsv1.CustomResourceDefinitionVersion, scope apiextensionsv1.ResourceScope) (*Schema, error) {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil, errors.New("it has no schema.openAPIV3Schema")
	}

	var properties apiextensions.JSONSchemaProps

	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &properties, nil)
	if err != nil {
		return nil, err
	}

	s := &Schema{
		namespaced: scope == apiextensionsv1.NamespaceScoped,
		hasStatus:  version.Subresources != nil && version.Subresources.Status != nil,
	}

	s.structure, err = structural.NewStructural(&properties)
	if err != nil {
		return nil, err
	}

	// The libraries below take a structural schema for granted, and may panic on another.
	if faults := structural.ValidateStructural(nil, s.structure); len(faults) > 0 {
		return nil, faults[0]
	}

	s.rules = cel.NewValidator(s.structure, true, celconfig.PerCallLimit)
	s.values, _, err = validation.NewSchemaValidator(&properties)

	return s, err
}
