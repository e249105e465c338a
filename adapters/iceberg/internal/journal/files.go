package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// ErrDamaged means that a file of the journal is missing or cannot be parsed. If the table's
// version is not the newest, the file may just have been replaced.
var ErrDamaged = errors.New("the record of its loads is damaged")

type damage struct {
	name  string
	cause error
}

func (d damage) Error() string {
	return fmt.Sprintf("%v: %s is missing or was changed", ErrDamaged, Shown(d.name))
}

// Shown spells the name of one of the journal's files, or of its property, for people.
func Shown(name string) string {
	if name == Property {
		return "the table property " + Property
	}
	return "_lakeql/" + name
}

func (d damage) Unwrap() []error { return []error{ErrDamaged, d.cause} }

// Damage returns the error for a file of lakeql's own that cannot be used.
func Damage(name string, cause error) error {
	return errs.Hint(damage{name, cause},
		"Put it back. If it is lost, `Source.Maintain with Maintain.ForgetDamaged` forgets the loads that it recorded, which can then land a second time.")
}

// ending returns how the name of a file with this content ends: with its checksum.
func ending(data []byte) string { return fmt.Sprintf(".%016x.jsonl", xxh3.Hash(data)) }

// whole reports whether a file is as it was written. The names of format 1 have no checksum.
func whole(name string, data []byte) bool {
	if strings.Count(name, ".") > 1 {
		return strings.HasSuffix(name, ending(data))
	}
	for line := range bytes.Lines(data) {
		if !json.Valid(line) {
			return false
		}
	}
	return bytes.HasSuffix(data, []byte("\n"))
}

func (j *Journal) read(ctx context.Context, name string) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	data, err := object.Read(ctx, j.store, j.locate(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, Damage(name, fs.ErrNotExist)
	case err == nil && !whole(name, data):
		return nil, Damage(name, fs.ErrInvalid)
	}
	return data, err
}

func readLines[T any](ctx context.Context, j *Journal, name string) ([]T, error) {
	data, err := j.read(ctx, name)
	if err != nil {
		return nil, err
	}
	var values []T
	for line := range bytes.Lines(data) {
		var value T
		if err := json.Unmarshal(line, &value); err != nil {
			return nil, Damage(name, err)
		}
		values = append(values, value)
	}
	return values, nil
}

// write adds a file to out, and returns its name.
func (j *Journal) write(kind string, data []byte, out object.Batch) string {
	name := kind + "-" + j.mark.NewName() + ending(data)
	out[j.locate(name)] = data
	return name
}

func writeLines[T any](j *Journal, kind string, values []T, out object.Batch) (name string, err error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return "", err
		}
	}
	return j.write(kind, data.Bytes(), out), nil
}
