package tableread

import (
	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
)

// Task is a data file, with the delete files that may remove rows of it.
type Task struct {
	Data    manifest.File
	Deletes []manifest.File
	// Without, unless nil, holds the positions of more rows to leave out.
	Without *roaring64.Bitmap
}

// Plan pairs the data files among files, in their order, with the delete files among them, by the
// rules of Iceberg's specification.
func (r *Reader) Plan(files []manifest.File) []Task {
	var global []scoped
	byPath, byPartition := map[string][]scoped{}, map[string][]scoped{}
	for _, file := range files {
		if file.IsData() {
			continue
		}
		s, spec := scopeOf(file), r.Specs[int(file.SpecID())]
		switch {
		case s.first != "" && s.first == s.last:
			byPath[s.first] = append(byPath[s.first], s)
		case file.ContentType() == ice.EntryContentEqDeletes && spec.IsUnpartitioned():
			global = append(global, s)
		default:
			key := file.PartitionKey()
			byPartition[key] = append(byPartition[key], s)
		}
	}
	var tasks []Task
	for _, file := range files {
		if !file.IsData() {
			continue
		}
		task, candidates := Task{Data: file}, [3][]scoped{global, byPath[file.FilePath()]}
		if len(byPartition) > 0 {
			candidates[2] = byPartition[file.PartitionKey()]
		}
		for _, group := range candidates {
			for _, s := range group {
				if s.reaches(file) {
					task.Deletes = append(task.Deletes, s.file)
				}
			}
		}
		tasks = append(tasks, task)
	}
	return tasks
}

// DeletesOf returns the delete files of tasks, each once.
func DeletesOf(tasks []Task) (files []manifest.File) {
	seen := map[string]bool{}
	for _, task := range tasks {
		for _, file := range task.Deletes {
			if !seen[file.FilePath()] {
				seen[file.FilePath()], files = true, append(files, file)
			}
		}
	}
	return files
}

// scoped is a delete file, with the bounds of the paths that it names, where those are known.
type scoped struct {
	file        manifest.File
	first, last string
}

func scopeOf(file manifest.File) scoped {
	if file.ContentType() != ice.EntryContentPosDeletes {
		return scoped{file: file}
	}
	if path := file.ReferencedDataFile(); path != nil {
		return scoped{file, *path, *path}
	}
	id := PositionColumns[0].ID
	return scoped{file, string(file.LowerBoundValues()[id]), string(file.UpperBoundValues()[id])}
}

func (s scoped) reaches(data manifest.File) bool {
	if s.file.ContentType() == ice.EntryContentEqDeletes {
		return s.file.Sequence > data.Sequence
	}
	return s.file.Sequence >= data.Sequence && s.first <= data.FilePath() && (s.last == "" || data.FilePath() <= s.last)
}
