package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

const formatVersion = 2

// Entries is what goes into one manifest: files of one spec, and either all data or all deletes.
type Entries struct{ Added, Existing, Deleted []File }

// Encode returns a manifest of the snapshot with this id, and its entry in a manifest list.
func Encode(metadata table.Metadata, snapshot int64, location string, entries Entries) ([]byte, ice.ManifestFile, error) {
	first := slices.Concat(entries.Added, entries.Existing, entries.Deleted)[0]
	spec, schema, err := bind(metadata, int(first.SpecID()))
	if err != nil {
		return nil, nil, err
	}
	content := ice.ManifestContentData
	if !first.IsData() {
		content = ice.ManifestContentDeletes
	}
	var data bytes.Buffer
	w, err := ice.NewManifestWriter(formatVersion, &data, avroSafe(spec), schema, snapshot, ice.WithManifestWriterContent(content))
	if err != nil {
		return nil, nil, fmt.Errorf("starting a manifest: %w", err)
	}
	if err := entries.write(w, spec); err != nil {
		return nil, nil, fmt.Errorf("writing a manifest: %w", err)
	}
	m, err := w.ToManifestFile(location, int64(data.Len()))
	if err != nil {
		return nil, nil, err
	}
	return data.Bytes(), signZeros(m, spec, slices.Concat(entries.Added, entries.Existing, entries.Deleted)), nil
}

// signZeros corrects the bounds of a partition field that has both 0 and -0. iceberg-go takes them
// as equal and keeps the first, while Java puts -0 first, and would skip the manifest for the other.
func signZeros(m ice.ManifestFile, spec ice.PartitionSpec, files []File) ice.ManifestFile {
	summaries, changed := m.Partitions(), false
	for _, f := range files {
		values := f.Partition()
		for i, s := range summaries {
			value := reflect.ValueOf(values[spec.Field(i).FieldID])
			if !value.CanFloat() || value.Float() != 0 {
				continue
			}
			bound, sign := s.UpperBound, byte(0)
			if math.Signbit(value.Float()) {
				bound, sign = s.LowerBound, 0x80
			}
			zeros := make([]byte, len(*bound)-1)
			if bytes.Equal(*bound, append(zeros, sign^0x80)) {
				*bound, changed = append(zeros, sign), true
			}
		}
	}
	if !changed {
		return m
	}
	return withSummaries(m, summaries)
}

func (e Entries) write(w *ice.ManifestWriter, spec ice.PartitionSpec) (err error) {
	each := func(files []File, write func(File) error) {
		for i := 0; i < len(files) && err == nil; i++ {
			f := files[i]
			if f.DataFile, err = unpack(f.DataFile, spec); err == nil {
				err = write(f)
			}
		}
	}
	old := func(f File) ice.ManifestEntry {
		return ice.NewManifestEntry(ice.EntryStatusEXISTING, &f.Snapshot, &f.Sequence, &f.FileSequence, f.DataFile)
	}
	each(e.Existing, func(f File) error { return w.Existing(old(f)) })
	each(e.Deleted, func(f File) error { return w.Delete(old(f)) })
	each(e.Added, func(f File) error {
		var sequence *int64
		if f.Sequence != 0 {
			sequence = &f.Sequence
		}
		return w.Add(ice.NewManifestEntry(ice.EntryStatusADDED, nil, sequence, nil, f.DataFile))
	})
	return cmp.Or(err, w.Close())
}

// bind returns a spec, and the newest schema that has its columns.
func bind(metadata table.Metadata, specID int) (ice.PartitionSpec, *ice.Schema, error) {
	if spec := metadata.PartitionSpecByID(specID); spec != nil {
		for _, schema := range slices.Backward(slices.Concat(metadata.Schemas(), []*ice.Schema{metadata.CurrentSchema()})) {
			if icetype.Binds(*spec, schema) {
				return *spec, schema, nil
			}
		}
	}
	return ice.PartitionSpec{}, nil, errs.Unsupported("the table has files of partition spec %d, which its metadata does not describe", specID)
}

var notAvro = regexp.MustCompile(`^[0-9]|[^A-Za-z0-9_]`)

// avroSafe renames the partition fields that Avro cannot name. Readers find them by id.
func avroSafe(spec ice.PartitionSpec) ice.PartitionSpec {
	var fields []ice.PartitionField
	for _, f := range spec.Fields() {
		name := notAvro.ReplaceAllStringFunc(f.Name, func(character string) string {
			if character >= "0" && character <= "9" {
				return "_" + character
			}
			return fmt.Sprintf("_x%X", []rune(character)[0])
		})
		for slices.ContainsFunc(fields, func(other ice.PartitionField) bool { return other.Name == name }) {
			name += "_"
		}
		fields = append(fields, ice.PartitionField{SourceIDs: f.SourceIDs, FieldID: f.FieldID, Name: name, Transform: f.Transform})
	}
	return ice.NewPartitionSpecID(spec.ID(), fields...)
}

// EncodeList returns the manifest list of a snapshot.
func EncodeList(snapshot *table.Snapshot, manifests []ice.ManifestFile) ([]byte, error) {
	mended := make([]ice.ManifestFile, len(manifests))
	for i, m := range manifests {
		mended[i] = keepEmptyBounds(m)
	}
	var data bytes.Buffer
	err := ice.WriteManifestList(formatVersion, &data, snapshot.SnapshotID, snapshot.ParentSnapshotID, &snapshot.SequenceNumber, 0, mended)
	return data.Bytes(), err
}

// keepEmptyBounds mends the bound that an empty string gives a partition field. iceberg-go leaves
// it nil and writes that as null, after which any filter on the column skips the whole manifest.
func keepEmptyBounds(m ice.ManifestFile) ice.ManifestFile {
	summaries, broken := m.Partitions(), false
	for _, s := range summaries {
		for _, bound := range []*[]byte{s.LowerBound, s.UpperBound} {
			if bound != nil && *bound == nil {
				*bound, broken = []byte{}, true
			}
		}
	}
	if !broken {
		return m
	}
	return withSummaries(m, summaries)
}

func withSummaries(m ice.ManifestFile, summaries []ice.FieldSummary) ice.ManifestFile {
	return ice.NewManifestFile(m.Version(), m.FilePath(), m.Length(), m.PartitionSpecID(), m.SnapshotID()).
		Content(m.ManifestContent()).SequenceNum(m.SequenceNum(), m.MinSequenceNum()).
		AddedFiles(m.AddedDataFiles()).ExistingFiles(m.ExistingDataFiles()).DeletedFiles(m.DeletedDataFiles()).
		AddedRows(m.AddedRows()).ExistingRows(m.ExistingRows()).DeletedRows(m.DeletedRows()).
		KeyMetadata(m.KeyMetadata()).Partitions(summaries).Build()
}
