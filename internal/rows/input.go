package rows

// Input is a Source as users hold it: with no method that they could come to depend on.
type Input interface{ source() Source }

type input struct{ hidden Source }

func (in input) source() Source { return in.hidden }

// InputOf hides a Source.
func InputOf(source Source) Input { return input{source} }

// SourceOf returns what an Input hides, and nil for nil.
func SourceOf(in Input) Source {
	if in == nil {
		return nil
	}
	return in.source()
}
