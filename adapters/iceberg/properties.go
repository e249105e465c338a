package iceberg

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"
	"github.com/twmb/murmur3"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// The table properties that say how files are written. Those that end in a dot go on with a column's name.
const (
	codecKey          = "write.parquet.compression-codec"
	levelKey          = "write.parquet.compression-level"
	deleteCodecKey    = "write.delete.parquet.compression-codec"
	defaultMetricsKey = "write.metadata.metrics.default"
	columnMetricsKey  = "write.metadata.metrics.column."
	metricsLimitKey   = "write.metadata.metrics.max-inferred-column-defaults"
	bloomFilterKey    = "write.parquet.bloom-filter-enabled.column."
	bloomRateKey      = "write.parquet.bloom-filter-fpp.column."
	bloomBytesKey     = "write.parquet.bloom-filter-max-bytes"
)

var codecs = map[string]parquet.Codec{
	"zstd": parquet.Zstd, "snappy": parquet.Snappy, "gzip": parquet.Gzip, "uncompressed": parquet.Uncompressed, "none": parquet.Uncompressed,
}

// checkProperties refuses the properties that Iceberg or lakeql keep for themselves, and a mode that is none.
func checkProperties(properties map[string]string) error {
	for key, value := range properties {
		if (key == mergeModeKey || key == deleteModeKey) && value != "" && !strings.EqualFold(value, copyOnWrite) && !strings.EqualFold(value, "merge-on-read") {
			return errs.Config("the table property %s must be copy-on-write or merge-on-read, not %s", key, errs.Quote(value))
		}
		if most, err := strconv.Atoi(value); key == maxSnapshotsKey && (err != nil || most < 1) {
			return errs.Config("the table property %s must be a number above 0, not %s", key, errs.Quote(value))
		}
		settings := []string{journal.PathProperty, upkeepKey, maxSnapshotsKey}
		if slices.Contains(itable.ReservedProperties[:], key) || strings.HasPrefix(key, "lakeql.") && !slices.Contains(settings, key) {
			return errs.Config("the table property %s cannot be set", errs.Quote(key))
		}
	}
	return nil
}

// isSet reads a property as Iceberg's Java code does: any text but "true" is false.
func (t *table) isSet(key string, unset bool) bool {
	return strings.EqualFold(t.properties().Get(key, strconv.FormatBool(unset)), "true")
}

// dataFolder returns where the table's data files go.
func (t *table) dataFolder() string {
	p := t.properties()
	folder := p[itable.WriteDataPathKey]
	if t.isSet(itable.ObjectStoreEnabledKey, false) {
		folder = cmp.Or(folder, p["write.object-storage.path"])
	}
	return cmp.Or(folder, p["write.folder-storage.path"], objstore.Join(t.location(), "data"))
}

// dataLocation returns the place of a new data file. The object-storage layout spreads files over
// folders by a hash of their names.
func (t *table) dataLocation(name string) string {
	if !t.isSet(itable.ObjectStoreEnabledKey, false) {
		return objstore.Join(t.dataFolder(), name)
	}
	bits := fmt.Sprintf("%020b", murmur3.StringSum32(name)&(1<<20-1))
	return objstore.Join(t.dataFolder(), bits[:4], bits[4:8], bits[8:12], bits[12:], name)
}

// fileFormat returns what the table's properties and sort order ask of a file with these columns.
func (t *table) fileFormat(content ice.ManifestEntryContent, columns schema.Schema) datafile.Format {
	p := t.properties()
	if content != ice.EntryContentData {
		return datafile.Format{Compression: parquet.Compression{Codec: codecs[strings.ToLower(p.Get(deleteCodecKey, p[codecKey]))]}}
	}
	format := datafile.Format{
		Compression: parquet.Compression{Codec: codecs[strings.ToLower(p[codecKey])], Level: p.GetInt(levelKey, 0)},
		Metrics:     map[int]datafile.Metrics{},
		Blooms:      map[int]parquet.Bloom{},
	}
	if order, _ := orderOver(t.order, columns); len(order) > 0 {
		format.Order, format.OrderID = order, t.order.OrderID()
	}
	// A column that is being renamed has its settings under the name that the table still has.
	known := ice.NewSchema(0)
	if t.meta != nil {
		known = t.meta.CurrentSchema()
	}
	written := icetype.Schema(0, columns, ice.NewSchema(0))
	limit := p.GetInt(metricsLimitKey, len(columns))
	for i, column := range columns {
		usual := metricsOf(p[defaultMetricsKey])
		if i >= limit && p[defaultMetricsKey] == "" {
			usual = datafile.NoMetrics
		}
		for id := range icetype.ByID(schema.Schema{column}) {
			name, ok := known.FindColumnName(id)
			if !ok {
				name, _ = written.FindColumnName(id)
			}
			metrics := metricsOf(p[columnMetricsKey+name])
			// As in Iceberg's Java code, a column that the table is sorted by has bounds unless it asks for none itself.
			if metrics == 0 && (usual > 0 || !sortsBy(t.order, id)) {
				metrics = usual
			}
			if metrics != 0 {
				format.Metrics[id] = metrics
			}
			if strings.EqualFold(p[bloomFilterKey+name], "true") {
				format.Blooms[id] = parquet.Bloom{
					FalsePositives: cmp.Or(bloomRate(p[bloomRateKey+name]), defaultBloomRate),
					MaxBytes:       cmp.Or(bloomBytes(p[bloomBytesKey]), defaultBloomBytes),
				}
			}
		}
	}
	return format
}

// The defaults of Iceberg's Java code.
const defaultBloomRate, defaultBloomBytes = 0.01, 1 << 20

// bloomRate reads a rate of false positives, and returns 0 for what is none.
func bloomRate(text string) float64 {
	if rate, _ := strconv.ParseFloat(text, 64); rate > 0 && rate < 1 {
		return rate
	}
	return 0
}

// bloomBytes reads the size of a filter, within Parquet's limits, and returns 0 for what is none.
func bloomBytes(text string) int {
	if size, _ := strconv.Atoi(text); size > 0 {
		return min(max(size, 32), 128<<20)
	}
	return 0
}

var truncateMode = regexp.MustCompile(`^truncate\((\d{1,9})\)$`)

// metricsOf reads a metrics mode, and returns 0 for what is none.
func metricsOf(mode string) datafile.Metrics {
	mode = strings.ToLower(strings.TrimSpace(mode))
	if match := truncateMode.FindStringSubmatch(mode); match != nil {
		length, _ := strconv.Atoi(match[1])
		return datafile.Metrics(length)
	}
	return map[string]datafile.Metrics{"none": datafile.NoMetrics, "counts": datafile.CountsOnly, "full": datafile.ExactBounds}[mode]
}

// unhonoured returns a notice for each thing that the table asks of its writers, and a load does not do.
func (t *table) unhonoured() (notices []string) {
	p := t.properties()
	for _, key := range slices.Sorted(maps.Keys(p)) {
		if instead := t.insteadOf(key, strings.ToLower(p[key])); instead != "" {
			notices = append(notices, fmt.Sprintf("cannot honour %s of %s: %s", errs.Quote(key+"="+p[key]), t.name, instead))
		}
	}
	if t.meta == nil {
		return notices
	}
	if _, follows := orderOver(t.order, t.state.Schema); !follows {
		notices = append(notices, fmt.Sprintf("cannot honour the sort order %s of %s: the files are not sorted", errs.Quote(t.state.SortOrder.String()), t.name))
	}
	current := t.meta.CurrentSchema()
	for _, f := range icetype.Flat(current) {
		if name, _ := current.FindColumnName(f.ID); f.WriteDefault != nil && name != f.Name {
			notices = append(notices, fmt.Sprintf("cannot honour the write default of %s in %s: a nested field that the input lacks is null", errs.Quote(name), t.name))
		}
	}
	return notices
}

// insteadOf returns what a load does in place of what a property asks, or "" if it does that.
func (t *table) insteadOf(key, value string) string {
	_, isCodec := codecs[value]
	switch {
	case (key == codecKey || key == deleteCodecKey) && !isCodec:
		return "the files are compressed with zstd"
	case (key == defaultMetricsKey || strings.HasPrefix(key, columnMetricsKey)) && metricsOf(value) == 0:
		return "it is no metrics mode, so the default applies"
	case (key == "write.format.default" || key == "write.delete.format.default") && value != "parquet":
		return "the files are Parquet"
	case strings.HasPrefix(key, bloomRateKey) && bloomRate(value) == 0:
		return "it is no number between 0 and 1, so the default applies"
	case key == bloomBytesKey && bloomBytes(value) == 0:
		return "it is no number of bytes, so the default applies"
	case key == "write.location-provider.impl":
		return "the files go to " + shown(t.dataFolder())
	case key == itable.MetadataCompressionKey && value != "none" && !catalog.Compresses(t.lake.catalog, value):
		return "the metadata is not compressed"
	}
	return ""
}

// followColumns returns the updates by which the properties that name columns follow them into the next schema.
func (t *table) followColumns(next *ice.Schema, origins map[int]ice.NestedField) (updates []itable.Update) {
	current, names := t.meta.CurrentSchema(), map[string]string{}
	for id, origin := range origins {
		old, _ := current.FindColumnName(origin.ID)
		names[old], _ = next.FindColumnName(id)
	}
	set, unset := ice.Properties{}, []string{}
	for key, value := range t.properties() {
		setting, column, _ := strings.Cut(key, ".column.")
		if _, had := current.FindFieldByName(column); !had || !strings.HasPrefix(key, "write.") || names[column] == column {
			continue
		}
		if _, has := next.FindFieldByName(column); has && names[column] == "" { // A new field has the name.
			continue
		}
		unset = append(unset, key)
		if names[column] != "" {
			set[setting+".column."+names[column]] = value
		}
	}
	if mapping := t.meta.NameMapping(); mapping != nil {
		text, _ := json.Marshal(icetype.Remap(mapping, next.Fields())) // It holds only names and numbers.
		set[itable.DefaultNameMappingKey] = string(text)
	}
	if len(unset) > 0 {
		updates = append(updates, itable.NewRemovePropertiesUpdate(unset))
	}
	if len(set) > 0 {
		updates = append(updates, itable.NewSetPropertiesUpdate(set))
	}
	return updates
}

// Defaults implements driver.Defaulter.
func (t *table) Defaults() map[string]arrow.Array {
	if t.meta == nil {
		return nil
	}
	defaults := map[string]arrow.Array{}
	for _, f := range t.meta.CurrentSchema().Fields() {
		if value, _ := icetype.Default(f, f.WriteDefault); value != nil { // A table with a wrong one does not open.
			defaults[f.Name] = value
		}
	}
	return defaults
}
