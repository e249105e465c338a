package main

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (o *loadFlags) mergeFlags(cmd *cobra.Command, f *pflag.FlagSet) {
	l := &o.load
	f.StringVar(&l.DeletedWhen, "deleted-when", "", "rows that meet this `CONDITION`, such as \"op = 'D'\", delete their key")
	f.StringVar(&l.NewestBy, "newest-by", "", "a row replaces or deletes only one that is not newer by this `COLUMN`")
	f.BoolVar(&l.Partial, "partial", false, "keep the values of the columns and JSON keys that a row lacks")
	choice(cmd, f, &l.MissingKeys, "missing-keys", "the `POLICY` of scd2 for a key that the input lacks: close or keep; the table remembers it", lakeql.Close, lakeql.Keep)
	value(f, &l.LoadedAtTime, "loaded-at-time", "give the load this `TIME`, for a backfill", parseLoadTime)
	f.Func("table-property", "set a property of a new Iceberg table, as `KEY=VALUE`; may be repeated", func(text string) error {
		key, setting, ok := strings.Cut(text, "=")
		if !ok || key == "" {
			return errors.New("expected KEY=VALUE")
		}
		if l.TableProperties == nil {
			l.TableProperties = map[string]string{}
		}
		l.TableProperties[key] = setting
		return nil
	})
}

// parseLoadTime reads a date or a time, which is in UTC unless it has an offset.
func parseLoadTime(text string) (time.Time, error) {
	var scan lakeql.Scan
	if err := parseAsOf(text, &scan); err != nil || scan.AsOf.IsZero() {
		return time.Time{}, errors.New("expected a date or a time, such as 2025-01-16 or 2025-01-16T08:00:00Z")
	}
	return scan.AsOf, nil
}
