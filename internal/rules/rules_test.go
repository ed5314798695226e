package rules_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/writes"
)

// row is a write and what the rules must make of it.
type row struct {
	name          string
	before, after writes.Object
	user          string
	// context adds to the table's, or replaces its objects of the same name.
	context []writes.Object
	// refused and warned are rule IDs, sorted and joined by commas. says is part of a finding.
	refused, warned, says string
}

func of(objects ...writes.Object) []writes.Object { return objects }

func run(t *testing.T, context []writes.Object, rows []row) {
	t.Helper()

	for _, r := range rows {
		r.run(t, context)
	}
}

func (r row) run(t *testing.T, context []writes.Object) {
	t.Helper()
	t.Run(r.name, func(t *testing.T) {
		r.check(t, rules.Validate(writes.Write(r.before, r.after, r.user), writes.Inventory(slices.Concat(context, r.context)...)))
	})
}

func (r row) check(t *testing.T, findings []rules.Finding) {
	t.Helper()

	refused, warned := strings.Join(writes.RuleIDs(findings, rules.Refused), ","), strings.Join(writes.RuleIDs(findings, rules.Warned), ",")
	if refused != r.refused || warned != r.warned || !strings.Contains(fmt.Sprint(findings), r.says) {
		t.Errorf("refused by %q and warned by %q: %v\nwant %q and %q, saying %q", refused, warned, findings, r.refused, r.warned, r.says)
	}
}

func TestEveryRuleHasItsSectionInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}

	var documented, defined []string

	for _, heading := range regexp.MustCompile(`(?m)^### (.*)$`).FindAllSubmatch(manual, -1) {
		documented = append(documented, string(heading[1]))
	}

	for _, rule := range rules.All() {
		defined = append(defined, rule.ID)
	}

	slices.Sort(documented)
	slices.Sort(defined)

	if !slices.Equal(documented, defined) {
		t.Errorf("docs/rules.md has\n%v\nand the rules are\n%v", documented, defined)
	}
}

func TestAnUnknownContextIsNotAnEmptyOne(t *testing.T) {
	write := writes.Write(nil, writes.DRPC("shop", "spec: {action: Relocate, preferredCluster: null}"), "")

	row{refused: "relocate-without-target"}.check(t, rules.Validate(write, nil))
	row{refused: "relocate-without-target", warned: "placement-missing,policy-missing"}.check(t, rules.Validate(write, writes.Inventory()))
}

func TestTheInventoryForgets(t *testing.T) {
	inventory := writes.Inventory(writes.SoundHub()...)
	deletion := writes.Write(writes.DRPolicy(), nil, "")
	moved := writes.DRPC("shop", "spec: {drPolicyRef: {name: other}}")

	inventory.Put(moved.Key(), moved)
	row{}.check(t, rules.Validate(deletion, inventory))

	inventory.Put(moved.Key(), writes.DRPC("shop"))
	row{refused: "policy-in-use"}.check(t, rules.Validate(deletion, inventory))

	inventory.Remove(moved.Key())
	row{}.check(t, rules.Validate(deletion, inventory))
}

func TestWhenAnOverrideCounts(t *testing.T) {
	reason := func(text string) string { return writes.Annotate(wire.AnnotationOverride, text) }
	vrg, flipped := writes.VRG(), writes.VRG(writes.Flip)

	for name, test := range map[string]struct {
		before, after writes.Object
		want          string
	}{
		"set in the write":     {vrg, flipped.With(reason("a")), "a"},
		"changed in it":        {vrg.With(reason("a")), flipped.With(reason("b")), "b"},
		"left from before":     {vrg.With(reason("a")), flipped.With(reason("a")), ""},
		"removed in it":        {vrg.With(reason("a")), flipped, ""},
		"blank":                {vrg, flipped.With(reason(" ")), ""},
		"on a create":          {nil, writes.DRCluster("east", "spec: {cidrs: [x]}", reason("a")), "a"},
		"ahead of a delete":    {writes.DRPolicy(reason("a")), nil, "a"},
		"on the work":          {writes.Work(vrg), writes.Work().With(reason("a")), "a"},
		"on the VRG in it":     {writes.Work(vrg), writes.Work(flipped.With(reason("a"))), "a"},
		"on another VRG in it": {writes.Work(vrg), writes.Work(flipped, vrg.Named("shop", "other").With(reason("a"))), ""},
	} {
		findings := rules.Validate(writes.Write(test.before, test.after, ""), writes.Inventory(writes.SoundHub()...))
		if len(findings) != 1 || findings[0].Outcome != rules.Refused || findings[0].Override != test.want {
			t.Errorf("%s: got %#v, want one refusal with the override %q", name, findings, test.want)
		}
	}
}

func TestHostileTextStaysTextAndShort(t *testing.T) {
	hostile := fmt.Sprintf("%q", "$(reboot)\n* forged\x1b[2J\u202e"+strings.Repeat("A", 1000))
	hostile = strings.ReplaceAll(hostile, `\x1b`, `\e`)
	owner := "metadata: {annotations: {" + wire.AnnotationDRPCName + ": " + hostile + ", " + wire.AnnotationLastCluster + ": " + hostile + "}}"
	class := "{storageClassName: " + hostile + "}"

	for _, write := range [][2]writes.Object{
		{writes.VRG(owner, writes.Async(class)), writes.VRG(writes.Async(writes.Entry(class, "global: true")))},
		{writes.VRG(writes.Async(class)), writes.VRG(writes.NoAsync)},
		{writes.Work(writes.VRG("metadata: {name: " + hostile + "}")), writes.Work()},
		{nil, writes.VRG("spec: {replicationState: " + hostile + ", s3Profiles: [" + hostile + "]}")},
		{nil, writes.Work(writes.VRG("spec: {kubeObjectProtection: {captureInterval: " + hostile + "}}"))},
		{nil, writes.DRCluster("east", "spec: {cidrs: ["+hostile+"], s3ProfileName: "+hostile+"}")},
		{nil, writes.DRPolicy("spec: {drClusters: [" + hostile + ", " + hostile + "]}")},
		{writes.DRPC("shop", owner), writes.DRPC("shop", writes.Force,
			"spec: {failoverCluster: "+hostile+", placementRef: {name: "+hostile+"}}")},
		{nil, writes.Config("s3StoreProfiles: [{s3ProfileName: " + hostile + ", s3CompatibleEndpoint: " + hostile + "}]")},
		{nil, writes.Config("? " + hostile + "\n: 1\n")},
		{nil, writes.Config("? " + hostile + "\n: 1\n? " + hostile + "\n: 2\n")},
	} {
		findings := rules.Validate(writes.Write(write[0], write[1], ""), writes.Inventory(writes.SoundHub()...))
		if len(findings) == 0 {
			t.Errorf("no finding for %.200s", write[1])
		}

		for _, finding := range findings {
			if line := finding.Warning(writes.VRG().Key()); len(line) > 500 ||
				strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) ||
				strings.Contains(finding.Remedy, "reboot") {
				t.Errorf("%q\n%s", line, finding.Remedy)
			}
		}
	}
}
