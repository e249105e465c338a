package envelope

import (
	"fmt"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/value/jsonscan"
)

const (
	headSize = 64 << 10
	// mostSteps is the longest path that is suggested.
	mostSteps = 3
)

// Suggest gives a notice if a text seems to be one object around an array of records. It uses up nothing.
func Suggest(text *chunk.Text, notice func(string)) error {
	head, err := text.Peek(headSize)
	if err != nil {
		return err
	}
	s := jsonscan.Scanner{Data: head.Data}
	s.Skip()
	if s.Peek(); s.Err == nil && s.Pos < len(head.Data) {
		return nil // more records follow
	}
	s.Reset(head.Data, 0)
	if path := find(&s, mostSteps); path != "" {
		notice(fmt.Sprintf("%s is one JSON object, and loads as one row; Options.Records %s loads the records in it", text.File, errs.Quote(path[1:])))
	}
	return nil
}

// find returns the path of the first array of objects in the value at s, after a dot. If there is none, it passes over the value.
func find(s *jsonscan.Scanner, steps int) string {
	if s.Peek() != '{' || steps == 0 {
		s.Skip()
		return ""
	}
	s.Enter()
	for first := true; s.More('}', first); first = false {
		key, _ := s.Key()
		if s.Peek() == '[' {
			element := jsonscan.Scanner{Data: s.Data[s.Pos+1:]}
			if element.Peek() == '{' {
				return "." + string(key)
			}
		}
		if path := find(s, steps-1); path != "" {
			return "." + string(key) + path
		}
	}
	return ""
}
