package mysql

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// mark is a constraint that always holds, and that has a table's id. It stays through ALTER, RENAME, a dump
// and a copy by an online schema change, and goes with DROP. It is a stored format. MariaDB skips the comment.
func (d dialect) mark(id string) string {
	return "CONSTRAINT " + d.Quote(driver.Reserved+id) + " CHECK ('lakeql:1:" + id + "' <> '') /*!80016 NOT ENFORCED */"
}

// markLine finds a mark's quoted name, and its id, in SHOW CREATE TABLE.
var markLine = regexp.MustCompile("(?m)^  CONSTRAINT (`(?:[^`]|``)+`) CHECK \\(+(?:_\\w+)?'lakeql:1:(\\w+)' <>")

// rowNumber is the primary key of a table that has to have one.
const rowNumber = driver.Reserved + "row bigint unsigned NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY"

const tableOptions = " ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

// Prepare gives the loads table a primary key, for replicas, and the server's time, for unmarkedID.
func (d dialect) Prepare(beside driver.Name) []string {
	return []string{
		"CREATE DATABASE IF NOT EXISTS " + d.Quote(beside.Schema),
		"CREATE TABLE IF NOT EXISTS " + sqlOf.Name(sqlload.LoadsName(beside)) + " (table_name varchar(64), table_id varchar(64), " +
			"kind varchar(16), entry_key char(64), entry_number bigint, body longtext, " +
			"written_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP, row_id bigint unsigned NOT NULL AUTO_INCREMENT PRIMARY KEY, " +
			"INDEX (table_name, kind, entry_key))" + tableOptions,
	}
}

func (d dialect) CreatePending(pending driver.Name, columns schema.Schema, keep bool) string {
	parts := sqlload.List(columns, sqlOf.Definition)
	if d.server.Load().needsKeys {
		parts += ", " + rowNumber
	}
	if keep {
		parts += ", " + d.mark(txload.IDOf(pending))
	}
	return "CREATE TABLE " + sqlOf.Name(pending) + " (" + parts + ")" + tableOptions
}

func (dialect) Copy(draft, table driver.Name) string {
	return "CREATE TABLE " + sqlOf.Name(draft) + " LIKE " + sqlOf.Name(table)
}

func (dialect) Rename(moves []txload.Move) string {
	return "RENAME TABLE " + sqlload.List(moves, func(m txload.Move) string { return sqlOf.Name(m.From) + " TO " + sqlOf.Name(m.To) })
}

// indexPart is a column in an index of so many. Of text it takes as much as InnoDB's 3,072 bytes have room for.
func (d dialect) indexPart(f schema.Field, parts int) string {
	if strings.HasPrefix(d.Type(f.Type), "long") {
		return fmt.Sprintf("%s(%d)", d.Quote(f.Name), min(191, 3072/4/parts))
	}
	return d.Quote(f.Name)
}

// IndexKey takes as many columns as InnoDB allows.
func (d dialect) IndexKey(table driver.Name, key schema.Schema) string {
	key = key[:min(len(key), 16)]
	return "ALTER TABLE " + sqlOf.Name(table) + " ADD INDEX (" + sqlload.List(key, func(f schema.Field) string { return d.indexPart(f, len(key)) }) + ")"
}

// quotedPart finds a column of an index, and the length of it that the index takes.
var quotedPart = regexp.MustCompile("(`(?:[^`]|``)+`)(\\(\\d+\\))?")

// reindex makes each plain index anew that has a column which becomes text, as that needs a length there.
func (d dialect) reindex(definition string, edits []txload.Edit) (actions []string) {
	for _, line := range strings.Split(definition, "\n  KEY ")[1:] {
		index, becomesText := words(line), false
		if len(index) < 2 {
			continue
		}
		parts := len(quotedPart.FindAllString(index[1], -1))
		index[1] = quotedPart.ReplaceAllStringFunc(index[1], func(part string) string {
			match := quotedPart.FindStringSubmatch(part)
			i := slices.IndexFunc(edits, func(e txload.Edit) bool { return d.Quote(e.From.Name) == match[1] })
			if i < 0 || edits[i].To.Name == "" {
				return part
			}
			to := edits[i].To
			if d.Type(edits[i].From.Type) == d.Type(to.Type) {
				return d.Quote(to.Name) + match[2]
			}
			becomesText = becomesText || strings.HasPrefix(d.Type(to.Type), "long")
			return d.indexPart(to, parts)
		})
		if becomesText {
			actions = append(actions, "DROP INDEX "+index[0], "ADD INDEX "+strings.Join(index, " "))
		}
	}
	return actions
}

// IndexPending implements txload.PendingIndexer. In a DELETE or an UPDATE, neither server joins by hashing.
func (d dialect) IndexPending(pending driver.Name, key schema.Schema) []string {
	return []string{d.IndexKey(pending, key)}
}

func (dialect) AddColumn(table driver.Name, column schema.Field) string {
	return "ALTER TABLE " + sqlOf.Name(table) + " ADD COLUMN " + sqlOf.Definition(column)
}

// Reset keeps each column that can stay in its place, and so its indexes. It drops the others in a
// statement of their own, or their indexes would pass to new columns of the same name.
func (d dialect) Reset(table driver.Name, from []txload.Column, to schema.Schema) []string {
	const spare = driver.Reserved + "spare" // a table must have a column
	drops, adds := []string{"ADD COLUMN " + spare + " int"}, []string{"DROP COLUMN " + spare}
	for _, c := range from {
		if len(to) > 0 && to[0].Name == c.Name && to[0].Required == c.Required && d.Type(to[0].Type) == c.Native && c.Default == "" {
			to = to[1:]
		} else {
			drops = append(drops, "DROP COLUMN "+d.Quote(c.Name))
		}
	}
	for _, f := range to {
		adds = append(adds, "ADD COLUMN "+sqlOf.Definition(f))
	}
	start := "ALTER TABLE " + sqlOf.Name(table) + " "
	return []string{start + strings.Join(drops, ", "), start + strings.Join(adds, ", ")}
}

func (d dialect) Redefine(table driver.Name, shape txload.Shape, edits []txload.Edit, id string) (string, error) {
	var actions []string
	for _, edit := range edits {
		from, to := edit.From, edit.To
		switch {
		case to.Name == "":
			actions = append(actions, "DROP COLUMN "+d.Quote(from.Name))
		case !from.Type.Equal(to.Type) && spelledOtherwise(from, to.Type):
			return "", errs.Hint(errs.Unsupported("MySQL would spell the values of column %s in its own way, from %s to %s", errs.Quote(from.Name), from.Type, to.Type),
				"Load all the rows again, with Load.ResetSchema.")
		case d.Type(from.Type) != d.Type(to.Type):
			actions = append(actions, "CHANGE COLUMN "+d.Quote(from.Name)+" "+d.Quote(to.Name)+" "+d.Type(to.Type)+attributes(shape.Definition, from.Name))
		case from.Name != to.Name:
			actions = append(actions, "RENAME COLUMN "+d.Quote(from.Name)+" TO "+d.Quote(to.Name))
		}
	}
	actions = append(actions, d.reindex(shape.Definition, edits)...)
	for _, old := range markLine.FindAllStringSubmatch(shape.Definition, -1) {
		actions = append(actions, "DROP CONSTRAINT "+old[1])
	}
	return "ALTER TABLE " + sqlOf.Name(table) + " " + strings.Join(append(actions, "ADD "+d.mark(id)), ", "), nil
}

// spelledOtherwise reports whether the server's text of a value would mean something else than lakeql's:
// 1 for true, a time with no zone, bytes that are not in hexadecimal, and a number as bits or with zeros in front.
func spelledOtherwise(from txload.Column, to schema.Type) bool {
	kinds := []schema.Kind{schema.Boolean, schema.Timestamptz, schema.Binary}
	odd := slices.Contains(kinds, from.Type.Kind) || strings.HasPrefix(from.Native, "bit(") || strings.HasSuffix(from.Native, " zerofill")
	return to.Kind == schema.String && odd || to.Kind == schema.Binary
}

func (d dialect) Cast(value string, _, to schema.Type) string {
	switch to.Kind {
	case schema.Boolean:
		return "(CAST(" + value + " AS SIGNED) <> 0)"
	case schema.Int:
		return fmt.Sprintf("LEAST(GREATEST(CAST(%s AS SIGNED), %d), %d)", value, math.MinInt32, math.MaxInt32)
	case schema.Long:
		return "CAST(" + value + " AS SIGNED)"
	case schema.Binary:
		return "CAST(" + value + " AS BINARY)"
	case schema.UUID:
		return "LOWER(CAST(" + value + " AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin)"
	case schema.String, schema.Struct, schema.List, schema.Map:
		return "CAST(" + value + " AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin"
	}
	return "CAST(" + value + " AS " + d.Type(to) + ")"
}

// CreateLog has nothing to do after Prepare.
func (dialect) CreateLog(driver.Name) []string { return nil }

// A Swapper has no use for these.

func (dialect) Adopt(_, _ driver.Name) []string                             { return nil }
func (dialect) Index(driver.Name, []string) []string                        { return nil }
func (dialect) Retype(driver.Name, sqlload.Columns, schema.Schema) []string { return nil }
func (dialect) RenameColumn(driver.Name, string, string) string             { return "" }
