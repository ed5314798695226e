// Package docs holds the manual, so that `drlatch explain` can print it where there is no network.
package docs

import "embed"

// Pages are the manual's Markdown files.
//
//go:embed *.md
var Pages embed.FS
