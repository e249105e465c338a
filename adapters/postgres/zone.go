package postgres

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/lakeqlgo/lakeql-go/internal/input/pgread"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
)

// A session keeps the database's time zone, by which views, defaults and triggers compute. This file has
// what keeps that zone out of the text of values.

// UTC implements sqlload.Zoner.
func (dialect) UTC() string { return "Z" }

// mapZone has an array, a range or a composite printed and compared in UTC. The category is pg_type's.
func mapZone(c *txload.Column, name, category, zone string) {
	const array, ranged, composite = "A", "R", "C"
	_, isList := elementOf(name)
	if pgread.IsUTC(zone) || category != array && category != ranged && category != composite || isList && name != "_timestamptz" {
		return
	}
	// The server computes the value first, and then the array's elements in their order.
	wrap := func(expression sqlload.Template, result string) sqlload.Template {
		return sqlload.Template{"(SELECT CAST((ARRAY[set_config('timezone', 'UTC', true), CAST(" + expression.Of("v") + " AS text), " +
			"set_config('timezone', " + dialect{}.Literal(zone) + ", true)])[2] AS " + result + ") FROM (SELECT ", " AS v OFFSET 0) AS computed)"}
	}
	c.Read = wrap(c.Read, dialect{}.Type(c.Type))
	if c.Lossy != nil {
		c.Lossy = wrap(c.Lossy, "boolean")
	}
}

// zonedTypes are the names by which pgx knows the types whose text has such times, and no text of the user's.
var zonedTypes = []string{"_TIMESTAMPTZ", "TSTZRANGE", "_TSTZRANGE", "TSTZMULTIRANGE", "4534", "6153"}

var zonedTime = regexp.MustCompile(`\d{4,}-\d\d-\d\d [\d:.]+[+-][\d:]+( BC)?`)

// inUTC respells a time that the server has printed.
func inUTC(text string) string {
	var parsed pgtype.Timestamptz
	if strings.HasSuffix(text, "+00") || parsed.Scan(text) != nil {
		return text
	}
	at := parsed.Time.In(time.UTC)
	year, era := at.Year(), ""
	if year < 1 {
		year, era = 1-year, " BC"
	}
	return fmt.Sprintf("%04d%s+00%s", year, at.Format("-01-02 15:04:05.999999"), era)
}
