// Package bounded limits text that quotes a cluster or a user, so that the API server never refuses a report for its size.
package bounded

import "strings"

// EventNote is the most bytes that the note of an event may have.
const EventNote = 1024

const mark = "…"

// Text returns text of at most limit bytes. A cut falls between characters, and is marked.
func Text(limit int, text string) string {
	if len(text) <= limit {
		return text
	}

	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}
