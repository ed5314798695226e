package kube

import (
	"bytes"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// dropManagedFields rewrites an object, a list or a watch event in place. Nothing here reads managedFields, yet they
// are up to half of an object, and client-go passes over each byte of an event ten times. Those of an object inside
// another, such as a manifest in a work, are somebody's data and stay.
func dropManagedFields(text []byte) []byte {
	decoder, _ := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)

	decoder.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))

	finder := fieldsFinder{Decoder: decoder}
	if finder.inObject() != nil || finder.found == nil {
		return text
	}

	// The shortest value that is cut is longer than the null in its place.
	kept, from := text[:0], 0
	for _, value := range finder.found {
		kept, from = append(append(kept, text[from:value.start]...), null...), value.end
	}

	return append(kept, text[from:]...)
}

const null = "null"

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

type fieldsFinder struct {
	*jsontext.Decoder

	found []span
}

type span struct{ start, end int }

func (f *fieldsFinder) inObject() error {
	return f.each('{', func() error {
		switch name, _ := f.ReadValue(); string(name) {
		case `"object"`:
			return f.inObject()
		case `"items"`:
			return f.each('[', f.inObject)
		case `"metadata"`:
			return f.each('{', f.inMetadata)
		default:
			return f.SkipValue()
		}
	})
}

func (f *fieldsFinder) inMetadata() error {
	if name, _ := f.ReadValue(); string(name) != `"managedFields"` {
		return f.SkipValue()
	}

	value, err := f.ReadValue()
	if end := int(f.InputOffset()); len(value) > len(null) {
		f.found = append(f.found, span{end - len(value), end})
	}

	return err
}

// each calls read for every member of an object or item of a list. It skips a value of any other kind.
func (f *fieldsFinder) each(kind jsontext.Kind, read func() error) error {
	if f.PeekKind() != kind {
		return f.SkipValue()
	}

	_, err := f.ReadToken()
	for err == nil && f.PeekKind() != '}' && f.PeekKind() != ']' {
		err = read()
	}

	if err == nil {
		_, err = f.ReadToken()
	}

	return err
}
