package hive

import (
	"cmp"
	"context"
	"encoding/hex"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// target is where a change's files go, and the statements that go with them.
type target struct {
	*Table
	change driver.Change
	// into is the folder, and layout its levels.
	into   string
	layout []level
	// next is the new table, if into is a new folder.
	next     driver.Name
	replaces *retired
	// before runs ahead of the upload, create makes next, and show gives it the table's name.
	before, create, show []string
}

// layoutFolder matches the folders of the layout: LakeQL's, and their siblings.
var layoutFolder = regexp.MustCompile(`/(all|latest)(\.parquet|-[0-9a-f-]{36})$`)

func newTarget(ctx context.Context, plan driver.Plan, change driver.Change) (*target, error) {
	t := change.Table.(*Table)
	to := &target{Table: t, change: change, into: t.folder, layout: slices.Clone(t.levels)}
	if err := t.dest.Check(change); err != nil {
		return nil, err
	}
	if len(to.layout) == 0 || change.ResetSchema {
		to.layout = levelsFor(change)
	}
	if t.rewrite != nil && len(to.layout) == 0 {
		to.layout = slices.Clone(t.rewrite.levels)
	}
	if t.state.Exists && change.Remove == driver.RemoveNothing {
		return to, to.extend()
	}
	base, err := to.base(plan.BasePath, plan.Name)
	if err != nil {
		return nil, err
	}
	if change.Remove == driver.RemoveAll {
		to.replace(base, plan.Notice)
		return to, t.definition.Restatable(t.state.Name, !change.ResetSchema)
	}
	return to, to.first(ctx, base, plan.Notice)
}

// extend plans an append to the table as it is.
func (to *target) extend() error {
	for i, f := range to.change.Schema {
		_, taken := to.definition.Column(f.Name)
		switch old := to.state.Schema; {
		case i < len(old) && f.Type.Equal(old[i].Type):
		case i < len(old):
			return errs.Hint(errs.Unsupported("a Hive table cannot get a new field inside column %s", errs.Quote(f.Name)),
				"Add it with `Source.Alter with Alter.Types`, or by a load that replaces the table's rows.")
		case taken:
			return errs.Hint(errs.Validation("column %s has the name of one of the partition folders of %s", errs.Quote(f.Name), to.state.Name), "Rename the column.")
		default:
			to.before = append(to.before, dialect.AddColumn(to.backing, dialect.HiveColumn(f)))
		}
	}
	// Trino checks a narrow column as it writes, and nobody checks a file.
	return to.definition.Writable(to.state.Name, dialect.Exact)
}

// base returns the folder that holds the table's folders.
func (to *target) base(basePath string, name driver.Name) (string, error) {
	below, present := path.Clean("/"+basePath), layoutFolder.ReplaceAllString(to.folder, "")
	switch {
	case slices.Contains(strings.Split(strings.ReplaceAll(basePath, `\`, "/"), "/"), ".."):
		return "", errs.Config("basePath %s leads out of the source's location", errs.Quote(basePath))
	case strings.Contains(basePath, "://"):
		return strings.TrimRight(basePath, "/"), nil
	// LakeQL's basePath starts at the bucket, and so may lead through the source's location.
	case layoutFolder.MatchString(to.folder) && strings.HasSuffix(present, strings.TrimSuffix(below, "/")):
		return present, nil
	case below != "/":
		return objstore.Join(to.dest.Location, below[1:]), nil
	}
	return objstore.Join(to.dest.Location, segment(name.Schema), segment(name.Table)), nil
}

// first plans the append that creates the table. It is made under another name, so that it appears
// with all its partitions.
func (to *target) first(ctx context.Context, base string, notice func(string)) error {
	to.into, to.next = objstore.Join(base, "all.parquet"), sqlload.PendingName(to.state.Name)
	for _, err := range to.dest.Store.List(ctx, to.into) {
		if err != nil {
			return err
		}
		notice(to.into + " holds files that no table " + to.state.Name.String() + " has; they stay as they are, and the new table gets a folder beside them")
		to.into = objstore.Join(base, "all-"+uuid.NewString())
		break
	}
	to.create = []string{dialect.CreateSchema(to.next), to.define().Create(to.next)}
	to.show = []string{dialect.Rename(to.next, to.state.Name)}
	return nil
}

// replace plans the replacement of all rows. Only a view can be pointed elsewhere with no gap.
func (to *target) replace(base string, notice func(string)) {
	id := uuid.New()
	to.into, to.next = objstore.Join(base, "latest-"+id.String()), to.beside(catalog.BackingPrefix+hex.EncodeToString(id[:]))
	definition := to.define()
	to.create = []string{definition.Create(to.next)}
	to.show = []string{createView(to.state.Name, to.next, definition)}
	if !to.state.Exists {
		to.create = append([]string{dialect.CreateSchema(to.next)}, to.create...)
		return
	}
	to.replaces = &retired{Table: to.backing.Table}
	if to.view == "" {
		id = uuid.New()
		to.replaces.Table = catalog.BackingPrefix + hex.EncodeToString(id[:])
	}
	switch {
	case to.rewrite != nil && to.rewrite.selection != nil:
		if to.view == "" {
			to.replaces.Table = to.rewrite.selection.Aside.Table
		}
		to.replaces.Kept = true
		notice("keep the old table as " + to.beside(to.replaces.Table).String() + ", with its files in " + to.folder)
	case layoutFolder.MatchString(to.folder) && !strings.HasPrefix(objstore.Canonical(to.into), objstore.Canonical(to.folder)+"/"):
		to.replaces.Folder = to.folder
	default:
		notice("the replaced files in " + to.folder + " stay, as that folder may hold more than this table")
	}
	if to.view == "" {
		to.show = append([]string{dialect.Rename(to.state.Name, to.beside(to.replaces.Table))}, to.show...)
		notice(to.state.Name.String() + " becomes a view, so that its rows can be replaced with no gap; this once it is missing for a moment")
	}
}

// define returns the definition of the next table.
func (to *target) define() dialect.Definition {
	next := dialect.Definition{Comment: to.definition.Comment, Properties: to.dest.Properties.Clone()}
	for _, f := range to.change.Schema {
		c := dialect.HiveColumn(f)
		if old, ok := to.definition.Column(f.Name); ok && c.Comment == "" && !old.IsFolder() && !to.change.ResetSchema {
			c.Comment = old.Comment
		}
		if to.rewrite != nil {
			altered, _ := to.rewrite.next.Column(f.Name)
			c.Comment = cmp.Or(c.Comment, altered.Comment)
		}
		next.Columns = append(next.Columns, c)
	}
	next.Columns = append(next.Columns, folderColumns(to.layout, to.change.Schema)...)
	next.Properties["format"], next.Properties["external_location"] = "'PARQUET'", dialect.SQL.Literal(asURL(to.into))
	next.Properties.SetTexts("partitioned_by", partitionColumns(to.layout))
	return next
}

func createView(view, table driver.Name, definition dialect.Definition) string {
	columns := sqlload.List(definition.Columns, func(c dialect.Column) string { return dialect.SQL.Quote(c.Name) })
	return dialect.SQL.CreateView(dialect.SQL.Name(view)+dialect.Definition{Comment: definition.Comment}.Clauses(),
		"SELECT "+columns+" FROM "+dialect.SQL.Name(table))
}

// Explain implements driver.Path.
func (d *Path) Explain(ctx context.Context, plan driver.Plan) ([]string, error) {
	var statements []string
	for _, change := range plan.Changes {
		to, err := newTarget(ctx, plan, change)
		if err != nil {
			return nil, err
		}
		table := to.backing
		if to.next.Table != "" {
			table = to.next
		}
		statements = slices.Concat(statements, to.before, to.create)
		if columns := partitionColumns(to.layout); synchronisable(to.layout) {
			statements = append(statements, syncPartitions(table))
		} else if len(columns) > 0 {
			statements = append(statements, registerPartition(table, columns, []string{"..."}, to.into+"/..."))
		}
		statements = append(statements, to.show...)
	}
	return statements, nil
}
