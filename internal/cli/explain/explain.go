// Package explain is the command that prints a part of the manual from the binary, for a site with no network.
package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drlatch/drlatch/internal/rules"
)

// NewCommand returns `drlatch explain`.
func NewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [RULE|REASON]",
		Short: "Print what the manual says about a rule or a condition's reason",
		Long: `Print what the manual says about a rule of the guard, or about a reason,
condition, phase or progression in a status. Any heading of the manual works
too. With no argument, list the rules and the reasons. This needs no cluster
and no network.`,
		Example: "  drlatch explain scheme-changed\n  drlatch explain DeletionHeld\n  drlatch explain override",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			articles, err := readManual()
			if err != nil || len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}

			return namesOf(articles), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			articles, err := readManual()
			if err != nil {
				return err
			}

			text := index(articles)
			if len(args) == 1 {
				text, err = explain(articles, args[0])
				if err != nil {
					return err
				}
			}

			_, err = fmt.Fprint(command.OutOrStdout(), text)

			return err
		},
	}
}

func namesOf(articles []article) []string {
	var names []string
	for _, a := range articles {
		names = append(names, a.names...)
	}

	slices.Sort(names)

	return slices.Compact(names)
}

func index(articles []article) string {
	var text strings.Builder

	text.WriteString("Rules of the guard:\n")

	all := rules.All()
	slices.SortFunc(all, func(a, b *rules.Rule) int { return strings.Compare(a.ID, b.ID) })

	for _, rule := range all {
		fmt.Fprintf(&text, "  %-26s%s\n", rule.ID, rule.Outcome)
	}

	text.WriteString("\nReasons, conditions, phases and progressions:\n")

	for _, name := range namesOf(slices.DeleteFunc(slices.Clone(articles), func(a article) bool { return !a.row })) {
		fmt.Fprintf(&text, "  %s\n", name)
	}

	return text.String() + "\nFor any of them: drlatch explain NAME\n"
}

func explain(articles []article, name string) (string, error) {
	var parts []string

	for _, a := range articles {
		if slices.ContainsFunc(a.names, func(own string) bool { return strings.EqualFold(own, name) }) {
			parts = append(parts, fmt.Sprintf("%s (docs/%s)\n\n%s\n", a.title, a.page, withoutLinks(a.text)))
		}
	}

	for _, rule := range rules.All() {
		if strings.EqualFold(rule.ID, name) {
			parts = append(parts, "Why it matters: "+rule.Harm+"\n")
		}
	}

	if len(parts) == 0 {
		return "", unknown(articles, name)
	}

	return strings.Join(parts, "\n"), nil
}

func unknown(articles []article, name string) error {
	const maxSuggestions = 8

	near := slices.DeleteFunc(namesOf(articles), func(own string) bool {
		return !strings.Contains(strings.ToLower(own), strings.ToLower(name))
	})
	if len(near) == 0 || name == "" {
		return fmt.Errorf("the manual has no rule or reason %s: `drlatch explain` lists them", rules.Quote(name))
	}

	return fmt.Errorf("the manual has no rule or reason %s: try %s",
		rules.Quote(name), strings.Join(near[:min(len(near), maxSuggestions)], ", "))
}

var (
	sectionLink = regexp.MustCompile(`\[([^]]+)\]\((?:[a-z0-9-]+\.md)?#([^)]+)\)`)
	pageLink    = regexp.MustCompile(`\[([^]]+)\]\(([a-z0-9-]+\.md)\)`)
)

// withoutLinks turns each link within the manual into the command that follows it.
func withoutLinks(text string) string {
	return pageLink.ReplaceAllString(sectionLink.ReplaceAllString(text, "$1 (drlatch explain $2)"), "$1 (drlatch explain $2)")
}
