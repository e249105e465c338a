package datafile

import (
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Writer is a rows.Sink that writes Parquet files. It must get every chunk from 0 up, each ended by
// EndChunk, and then Close or Abort.
type Writer struct{}

// NewWriter returns a Writer whose uploads last no longer than ctx. It creates nothing yet.
func NewWriter(context.Context, storage.Store, Config) *Writer { return &Writer{} }

// Worker implements rows.Sink.
func (w *Writer) Worker() rows.Worker { return rows.Discard{} }

// Close follows the last chunk, and returns the files once all of them are durable. Without rows
// there are none. After an error, call Abort.
func (w *Writer) Close(context.Context) ([]File, error) {
	return nil, errors.New("datafile: the encoder is not written yet")
}

// Abort removes every file, also after Close. No worker may be in a call.
func (w *Writer) Abort(context.Context) error { return nil }
