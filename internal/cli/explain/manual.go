package explain

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/drlatch/drlatch/docs"
)

const (
	rulesPage      = "rules.md"
	conditionsPage = "conditions.md"
)

// article is a part of the manual that a name leads to: a section, or a row of a table.
type article struct {
	names []string
	page  string
	// title says where in the page it stands.
	title string
	text  string
	// row is false for a section.
	row bool
}

// readManual returns the articles of every page, the rules and the conditions first.
func readManual() ([]article, error) {
	pages, err := fs.Glob(docs.Pages, "*.md")
	if err != nil {
		return nil, err
	}

	first := []string{rulesPage, conditionsPage}
	pages = slices.Concat(first, slices.DeleteFunc(pages, func(page string) bool { return slices.Contains(first, page) }))

	var articles []article

	for _, page := range pages {
		text, err := docs.Pages.ReadFile(page)
		if err != nil {
			return nil, err
		}

		sections := sectionsOf(page, string(text))
		for i, section := range sections {
			articles = append(articles, section.withSubsections(sections[i+1:]))
			articles = append(articles, section.rows()...)
		}
	}

	return articles, nil
}

// section is a heading, and the lines up to the next one.
type section struct {
	page, title string
	level       int
	lines       []string
}

var heading = regexp.MustCompile(`^(#+) (.*)`)

func sectionsOf(page, text string) []section {
	var (
		sections []section
		inCode   bool
	)

	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		inCode = inCode != strings.HasPrefix(line, "```")

		if match := heading.FindStringSubmatch(line); match != nil && !inCode {
			sections = append(sections, section{page: page, title: match[2], level: len(match[1])})
		} else if len(sections) > 0 {
			sections[len(sections)-1].lines = append(sections[len(sections)-1].lines, line)
		}
	}

	return sections
}

var notInAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)

func (s section) withSubsections(following []section) article {
	lines := slices.Clone(s.lines)

	for _, next := range following {
		if next.level <= s.level {
			break
		}

		lines = append(append(lines, next.title), next.lines...)
	}

	anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(s.title), ""), " ", "-")

	names := []string{anchor}
	if s.level == 1 {
		names = append(names, s.page)
	}

	return article{names: names, page: s.page, title: s.title, text: strings.TrimSpace(strings.Join(lines, "\n"))}
}

var (
	// nameColumn matches the headers of the columns whose values a user may meet in a status or an event.
	nameColumn = regexp.MustCompile(`^(Reason|Condition|Phase|Progression)`)
	codeSpan   = regexp.MustCompile("`([^`]+)`")
)

// rows returns an article for each row of the section's tables that has such a value.
func (s section) rows() []article {
	var (
		articles         []article
		headers, earlier []string
	)

	for _, line := range s.lines {
		cells := strings.Split(strings.Trim(line, "|"), "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}

		switch {
		case !strings.HasPrefix(line, "|"):
			headers = nil
		case headers == nil:
			headers = cells
		case !strings.HasPrefix(line, "|-") && len(cells) == len(headers):
			// An empty first cell repeats the one above it.
			if cells[0] == "" && earlier != nil {
				cells[0] = earlier[0]
			}

			earlier = cells

			if row := s.row(headers, cells); len(row.names) > 0 {
				articles = append(articles, row)
			}
		}
	}

	return articles
}

func (s section) row(headers, cells []string) article {
	row := article{page: s.page, title: s.title, row: true}

	var lines []string

	for i, cell := range cells {
		if nameColumn.MatchString(headers[i]) {
			for _, span := range codeSpan.FindAllStringSubmatch(cell, -1) {
				row.names = append(row.names, span[1])
			}
		}

		if cell != "" {
			lines = append(lines, fmt.Sprintf("  %s: %s", headers[i], cell))
		}
	}

	row.text = strings.Join(lines, "\n")

	return row
}
