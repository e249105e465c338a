package infer

import (
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// AwaitBlanks makes a rule for target stop at the first value of each field that Options.Known leaves without
// a type, and that the sample did not have.
func (p *Plan) AwaitBlanks(rule *cell.Rule, target schema.Schema) {
	if !p.Whole {
		awaitBlanks(rule, target, p.options.Known, p.Columns)
	}
}

func awaitBlanks(rule *cell.Rule, target, known, seen schema.Schema) {
	knownAt, seenAt := positions(known), positions(seen)
	for name, i := range positions(target) {
		at, isKnown := knownAt[name]
		var found schema.Type
		if j, ok := seenAt[name]; ok {
			found = seen[j].Type
		}
		switch {
		case !isKnown:
		case known[at].Type.Nested():
			awaitBlanks(rule.Fields[i], target[i].Type.Fields, known[at].Type.Fields, found.Fields)
		case known[at].Type.Kind == "" && found.Kind == "":
			rule.Fields[i].Guess = noValue{}
		}
	}
}

// noValue is the guess that a field has only nulls.
type noValue struct{}

func (noValue) Holds([]byte, cell.Form) bool { return false }
func (noValue) Certain() bool                { return false }
