package driver

import "context"

// RewriteChooser is a Table that decides for each alteration whether its rows are written anew.
type RewriteChooser interface {
	// ForRewrite returns nil if the table is an Alterer that can do without. Otherwise it returns a
	// Rewriter to use in the table's place, whose Read gives every stored row or fails. It refuses a
	// rewrite that needs Alteration.Rewrite and lacks it.
	ForRewrite(ctx context.Context, alteration Alteration) (Table, error)
}
