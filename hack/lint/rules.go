//go:build ruleguard

// Package gorules holds the checks that no linter has built in. gocritic runs them.
package gorules

import "github.com/quasilyte/go-ruleguard/dsl"

// initialiser finds assignments that a reader would take for part of a condition. A declaration is fine, since what it
// declares ends with the statement. gocritic's initClause finds the other side effects.
func initialiser(m dsl.Matcher) {
	m.Match(`$*_ = $*_`, `$_ += $_`, `$_ -= $_`, `$_ *= $_`, `$_ /= $_`, `$_ |= $_`, `$_ &= $_`).
		Where(m["$$"].Node.Parent().Is("IfStmt") || m["$$"].Node.Parent().Is("SwitchStmt")).
		Report(`an initialiser may only declare: put this assignment on a line of its own`)
}
