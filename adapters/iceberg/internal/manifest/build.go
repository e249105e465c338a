package manifest

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
)

// Small manifests are merged once there are mergeCount of about one size. So each file is rewritten
// a few times in its life, and a list stays short however many loads there have been.
const (
	mergeBits  = 4
	mergeCount = 1 << mergeBits
	mergeBelow = 512 << 10 // bytes
)

// Builder makes the manifests of one snapshot, for each base that its commit is tried on.
type Builder struct {
	Reader   *Reader
	Snapshot int64
	// Locate names a new manifest.
	Locate func() string
	// added holds the manifests of new files, which serve every attempt that adds the same ones.
	added map[string]ice.ManifestFile
}

// group is what the files of one manifest have in common.
type group struct {
	spec int32
	data bool
}

func groupOf(m ice.ManifestFile) group {
	return group{m.PartitionSpecID(), m.ManifestContent() == ice.ManifestContentData}
}

// Build returns the manifests that parent has once these files are added and removed, oldest first.
// Metadata has the snapshot's schema and specs. The manifests that are yet to be written go into out.
func (b *Builder) Build(ctx context.Context, metadata table.Metadata, parent *table.Snapshot, add, remove []File, out object.Batch) ([]ice.ManifestFile, error) {
	manifests, err := b.Reader.List(ctx, parent)
	if err != nil {
		return nil, err
	}
	manifests = slices.DeleteFunc(slices.Clone(manifests), func(m ice.ManifestFile) bool { return !m.HasAddedFiles() && !m.HasExistingFiles() })
	encode := func(entries Entries) (ice.ManifestFile, error) {
		location := b.Locate()
		data, m, err := Encode(metadata, b.Snapshot, location, entries)
		out[location] = data
		return m, err
	}
	if manifests, err = b.rewrite(ctx, merges(manifests, metadata.Properties()), remove, encode); err != nil {
		return nil, err
	}
	if b.added == nil {
		b.added = map[string]ice.ManifestFile{}
	}
	for _, files := range grouped(add) {
		key := fmt.Sprint(files[0].SpecID(), files[0].Sequence, strings.Join(Paths(files), "\n"))
		if b.added[key] == nil {
			if b.added[key], err = encode(Entries{Added: files}); err != nil {
				return nil, err
			}
		}
		manifests = append(manifests, b.added[key])
	}
	return manifests, nil
}

// Reuses reports whether a later Build may return the manifest at this location again.
func (b *Builder) Reuses(location string) bool {
	for _, m := range b.added {
		if m != nil && m.FilePath() == location {
			return true
		}
	}
	return false
}

// Forget makes the next Build start afresh, as it must if the last one's manifests were not written.
func (b *Builder) Forget() { b.added = nil }

func grouped(files []File) [][]File {
	var groups [][]File
	index := map[group]int{}
	for _, f := range files {
		key := group{f.SpecID(), f.IsData()}
		if _, ok := index[key]; !ok {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], f)
	}
	return groups
}

// rewrite replaces the manifests that hold a removed file, and merges each set.
func (b *Builder) rewrite(ctx context.Context, sets [][]ice.ManifestFile, remove []File, encode func(Entries) (ice.ManifestFile, error)) ([]ice.ManifestFile, error) {
	gone := map[string]bool{}
	for _, f := range remove {
		gone[f.FilePath()] = true
	}
	met := map[string]bool{}
	var result []ice.ManifestFile
	var emptied []File // those of the manifests that lose all, which need only one between them
	if len(gone) > 0 {
		if _, err := b.Reader.Each(ctx, slices.Concat(sets...)); err != nil {
			return nil, err
		}
	}
	for _, members := range sets {
		if len(members) == 1 && len(gone) == 0 {
			result = append(result, members[0])
			continue
		}
		each, err := b.Reader.Each(ctx, members)
		if err != nil {
			return nil, err
		}
		var entries Entries
		for _, f := range slices.Concat(each...) {
			if gone[f.FilePath()] {
				entries.Deleted, met[f.FilePath()] = append(entries.Deleted, f), true
			} else {
				entries.Existing = append(entries.Existing, f)
			}
		}
		if len(entries.Existing) == 0 && len(entries.Deleted) > 0 {
			emptied = append(emptied, entries.Deleted...)
			continue
		}
		m := members[0]
		if len(entries.Deleted) > 0 || len(members) > 1 && len(entries.Existing) > 0 {
			if m, err = encode(entries); err != nil {
				return nil, err
			}
		}
		result = append(result, m)
	}
	if len(met) != len(gone) {
		return nil, fmt.Errorf("%d of the files to remove are not in the table", len(gone)-len(met))
	}
	for _, files := range grouped(emptied) {
		m, err := encode(Entries{Deleted: files})
		if err != nil {
			return nil, err
		}
		result = append(result, m)
	}
	return result, nil
}

// merges returns the manifests in sets, each of which becomes one. Most are alone in theirs.
func merges(manifests []ice.ManifestFile, properties ice.Properties) [][]ice.ManifestFile {
	enabled := strings.EqualFold(properties.Get(table.ManifestMergeEnabledKey, "true"), "true")
	type tier struct {
		group
		size int
	}
	var sets [][]ice.ManifestFile
	waiting := map[tier][]int{}
	for i, m := range manifests {
		sets = append(sets, []ice.ManifestFile{m})
		if m.Length() >= mergeBelow || !enabled {
			continue
		}
		files := uint32(max(m.AddedDataFiles()+m.ExistingDataFiles(), 1))
		key := tier{groupOf(m), (bits.Len32(files) - 1) / mergeBits}
		if waiting[key] = append(waiting[key], i); len(waiting[key]) < mergeCount {
			continue
		}
		var merged []ice.ManifestFile
		for _, member := range waiting[key] {
			merged, sets[member] = append(merged, manifests[member]), nil
		}
		sets[i] = merged
		delete(waiting, key)
	}
	return slices.DeleteFunc(sets, func(set []ice.ManifestFile) bool { return set == nil })
}
