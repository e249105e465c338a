package infer

// rare is how many of a column's numbers there must be for each one with a comma, for that to be doubted.
const rare = 10

// doubtCommas keeps as text the columns of a comma-separated file whose "2,4" is more likely two
// numbers than one: where another column has decimal points, or where no other column has decimal
// commas and this one has few.
func (p *Plan) doubtCommas(columns []*Shape) {
	var doubtful []*Shape
	var commas, points int
	for _, column := range columns {
		switch column.judge(column.settled(), conventions{}).mark {
		case '.':
			points++
		case ',':
			if commas++; column.settled() == "" && column.traits&amongCommas != 0 {
				doubtful = append(doubtful, column)
			}
		}
	}
	p.Tentative = len(doubtful) == 1 && commas == 1 && points == 0
	for _, column := range doubtful {
		if points > 0 || commas == 1 && rare*column.marks[1] < column.typed {
			column.ruledOut, column.traits = asAny, column.traits|mayBeList
		}
	}
}
