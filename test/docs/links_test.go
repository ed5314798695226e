// Package docs_test checks the manual against the repository.
package docs_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// published is where messages, alerts and the chart say that this repository's files are.
const published = "https://github.com/drlatch/drlatch/blob/main/"

var (
	fencedCode    = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	inlineCode    = regexp.MustCompile("`[^`\n]*`")
	markdownLink  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	publishedLink = regexp.MustCompile(regexp.QuoteMeta(published) + `([\w/-]+\.md(?:#[\w-]+)?)`)
	heading       = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor   = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryLinkResolves(t *testing.T) {
	checked, broken := checkLinks(t, os.DirFS("../.."))
	if checked == 0 {
		t.Error("no link was found")
	}

	for _, link := range broken {
		t.Error(link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	_, broken := checkLinks(t, fstest.MapFS{
		"README.md":  {Data: []byte("[a](docs/a.md#the-dr-flag) [b](docs/b.md) [c](docs/a.md#comment) [d](https://example.com) `[e](e)`")},
		"docs/a.md":  {Data: []byte("# The `dr` flag?\n```sh\n# comment\n```\n[up](../README.md) [here](#the-dr-flag) [gone](#gone)")},
		"alert.yaml": {Data: []byte("url: " + published + "docs/a.md#other")},
	})

	want := []string{
		"README.md: there is no docs/b.md",
		"README.md: docs/a.md has no heading #comment",
		"alert.yaml: docs/a.md has no heading #other",
		"docs/a.md: docs/a.md has no heading #gone",
	}
	if !slices.Equal(broken, want) {
		t.Errorf("got %q, want %q", broken, want)
	}
}

func checkLinks(t *testing.T, tree fs.FS) (checked int, broken []string) {
	t.Helper()

	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "testdata"}, entry.Name()):
			return fs.SkipDir
		case !slices.Contains([]string{".md", ".yaml", ".txt"}, path.Ext(name)):
			return nil
		}

		text, err := fs.ReadFile(tree, name)

		for _, link := range linksIn(name, string(text)) {
			checked++

			if err := resolve(tree, link); err != nil {
				broken = append(broken, fmt.Sprint(name, ": ", err))
			}
		}

		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	return checked, broken
}

// linksIn returns a file's links into the repository, each as a path from its top, with any anchor.
func linksIn(name, text string) []string {
	var links []string

	for _, match := range publishedLink.FindAllStringSubmatch(text, -1) {
		links = append(links, match[1])
	}

	if path.Ext(name) != ".md" {
		return links
	}

	prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(text, ""), "")

	for _, match := range markdownLink.FindAllStringSubmatch(prose, -1) {
		switch target := match[1]; {
		case strings.HasPrefix(target, "#"):
			links = append(links, name+target)
		case !strings.Contains(target, "://"):
			links = append(links, path.Join(path.Dir(name), target))
		}
	}

	return links
}

func resolve(tree fs.FS, link string) error {
	name, anchor, _ := strings.Cut(link, "#")
	if _, err := fs.Stat(tree, name); err != nil {
		return fmt.Errorf("there is no %s", name)
	}

	if anchor == "" {
		return nil
	}

	page, err := fs.ReadFile(tree, name)
	if err != nil {
		return err
	}

	// GitHub makes an anchor of a heading's words, in lower case, joined by hyphens.
	for _, match := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(string(page), ""), -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return nil
		}
	}

	return fmt.Errorf("%s has no heading #%s", name, anchor)
}
