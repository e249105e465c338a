package engine

import (
	"cmp"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	defaultMaxPartitions = 10_000
	memoryPerCore        = 256 << 20
	leastMemory          = 64 << 20
	longestID            = 512
)

// DefaultMemory returns the bytes that a load may hold unless it is told otherwise.
func DefaultMemory() int64 {
	return withinContainer(int64(max(runtime.GOMAXPROCS(0), 2)) * memoryPerCore)
}

// request is a load whose options are complete and agree with each other.
type request struct {
	lakeql.Load
	strategy
	workers int
	// deletedWhen is nil without Load.DeletedWhen.
	deletedWhen *condition.Condition
	// inputKey is the input's own key, if it has one.
	inputKey []string
}

func newRequest(load lakeql.Load) (request, error) {
	load.Strategy = cmp.Or(load.Strategy, lakeql.Append)
	load.MaxPartitions = cmp.Or(load.MaxPartitions, defaultMaxPartitions)
	load.Memory = cmp.Or(load.Memory, DefaultMemory())
	load.Logger = cmp.Or(load.Logger, slog.New(slog.DiscardHandler))
	load.LoadedAt = load.LoadedAt || load.LoadedAtColumn != ""
	load.LoadedAtTime = load.LoadedAtTime.UTC().Truncate(time.Microsecond)
	if load.Strategy == lakeql.FullLoad {
		load.Folders = nil
	}
	r := request{Load: load, strategy: strategies[load.Strategy]}
	r.workers = int(max(1, min(int64(runtime.GOMAXPROCS(0)), load.Memory/(memoryPerCore/2))))
	if err := cmp.Or(r.checkWords(), r.checkID(), checkProperties(r.TableProperties)); err != nil {
		return r, err
	}
	if err := r.checkCombinations(); err != nil || r.DeletedWhen == "" {
		return r, err
	}
	var err error
	r.deletedWhen, err = condition.Parse(r.DeletedWhen)
	if err != nil {
		return r, fmt.Errorf("in Load.DeletedWhen: %w", err)
	}
	return r, nil
}

func (r request) checkWords() error {
	return cmp.Or(
		oneOf("Load.Strategy", r.Strategy, Strategies()...),
		oneOf("Load.WriteStrategy", r.WriteStrategy, lakeql.WriteStorage, lakeql.WriteInsert, lakeql.WriteAuto),
		oneOf("Load.NewColumns", r.NewColumns, lakeql.Fail, lakeql.Add, lakeql.Ignore),
		oneOf("Load.MissingColumns", r.MissingColumns, lakeql.Null, lakeql.Fail),
		oneOf("Load.ChangedFiles", r.ChangedFiles, lakeql.Skip, lakeql.Reload),
		oneOf("Load.MissingKeys", r.MissingKeys, lakeql.Close, lakeql.Keep),
		oneOf("Load.OnBadRow", r.OnBadRow, lakeql.Fail, lakeql.Skip),
	)
}

func oneOf[Word ~string](flag string, word Word, allowed ...Word) error {
	if word == "" || slices.Contains(allowed, word) {
		return nil
	}
	return errs.Config("%s %q is not one of %s", flag, word, list(allowed))
}

func list[Word ~string](words []Word) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(words), "[]"), " ", ", ")
}

func (r request) checkID() error {
	for _, text := range []string{r.ID, r.Writer} {
		if len(text) > longestID || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return errs.Config("%s: a load id or a writer's name is printable text of at most %d bytes", errs.Quote(text), longestID)
		}
	}
	return nil
}

func (r request) checkCombinations() error {
	negative := func(n *int64) bool { return n != nil && *n < 0 }
	upserts := r.Strategy == lakeql.Upsert || r.Strategy == lakeql.SCD2
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{r.ResetSchema && r.Strategy != lakeql.FullLoad, "Load.ResetSchema needs Load.Strategy full_load"},
		{r.NewFilesOnly && r.Strategy != lakeql.Append && !upserts, "Load.NewFilesOnly needs Load.Strategy append, upsert or scd2"},
		{r.DeletedWhen != "" && !upserts, "Load.DeletedWhen needs Load.Strategy upsert or scd2"},
		{r.Partial && !upserts, "Load.Partial needs Load.Strategy upsert or scd2"},
		{r.NewestBy != "" && !r.keyed(), "Load.NewestBy needs Load.Strategy upsert, delete or scd2"},
		{r.MissingKeys != "" && !r.versions, "Load.MissingKeys needs Load.Strategy scd2"},
		{r.Stage && r.merges(), "Load.Stage cannot be combined with scd2, Load.DeletedWhen, Load.NewestBy or Load.Partial"},
		{r.Stage && r.backfills() && r.paired(), "Load.Stage cannot be combined with Load.LoadedAtTime in a full_load_append"},
		{r.backfills() && (r.LoadedAtTime.Year() < 1 || r.LoadedAtTime.Year() > 9999), "Load.LoadedAtTime must be in the years 1 to 9999"},
		{r.ChangedFiles != "" && !r.NewFilesOnly, "Load.ChangedFiles needs Load.NewFilesOnly"},
		{r.OnBadRow != lakeql.Skip && (r.Rejects != nil || r.MaxBadRows != nil), "Load.Rejects and Load.MaxBadRows need Load.OnBadRow skip"},
		{len(r.PartitionBy) > 0 && len(r.Folders) > 0, "Load.PartitionBy cannot be given beside an endpoint's partitioning"},
		{r.Position != "" && r.Writer == "", "a position needs a writer's name"},
		{r.Writer != "" && (r.Once || r.Stage || r.NewFilesOnly), "a stream cannot use Load.Once, Load.Stage or Load.NewFilesOnly"},
		{r.Stage && (r.NewFilesOnly || r.MaxShrinkPercent != nil), "Load.Stage cannot be combined with Load.NewFilesOnly or Load.MaxShrinkPercent"},
		{negative(r.MaxBadRows) || negative(r.MinRows) || negative(r.MaxRows), "Load.MaxBadRows and Load.MinRows cannot be negative"},
		{r.MinRows != nil && r.MaxRows != nil && *r.MinRows > *r.MaxRows, "Load.MinRows has its minimum above its maximum"},
		{r.MaxShrinkPercent != nil && !(*r.MaxShrinkPercent >= 0 && *r.MaxShrinkPercent <= 100), "Load.MaxShrinkPercent is a percentage from 0 to 100"},
		{r.MaxPartitions < 0 || r.TargetFileSize < 0, "Load.MaxPartitions and the target file size cannot be negative"},
		{r.Memory < leastMemory, "Load.Memory must be at least 64 MiB"},
	} {
		if rule.broken {
			return errs.Config("%s", rule.message)
		}
	}
	return nil
}
