// Package arrowv17 takes the record readers of github.com/apache/arrow/go/v17 as an input. Only a
// program that imports this package links that version of Arrow.
package arrowv17

import (
	"bytes"
	"cmp"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/array"
	ipc17 "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Input is [input.Arrow] for a reader of version 17. The caller still releases it.
func Input(reader array.RecordReader) lakeql.Input {
	if reader == nil {
		return input.Arrow(nil)
	}
	messages := &encoder{records: reader}
	messages.writer = ipc17.NewWriter(&messages.pending, ipc17.WithSchema(reader.Schema()))
	// With its schema delayed the reader reads nothing yet, so it cannot fail.
	decoder, _ := ipc.NewReader(messages, ipc.WithDelayReadSchema(true))
	return input.Arrow(&bridge{Reader: decoder, messages: messages})
}

// encoder spells the records in Arrow's stream format, which both versions know for every type. It
// encodes each when its bytes are asked for.
type encoder struct {
	records array.RecordReader
	writer  *ipc17.Writer
	pending bytes.Buffer
	ended   bool
	err     error
}

func (e *encoder) Read(p []byte) (int, error) {
	for e.pending.Len() == 0 && !e.ended && e.err == nil {
		if e.records.Next() {
			e.err = e.writer.Write(e.records.Record())
		} else if e.err, e.ended = e.records.Err(), true; e.err == nil || e.err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off input
			e.err = e.writer.Close()
		}
	}
	if e.err != nil {
		return 0, e.err
	}
	return e.pending.Read(p)
}

// bridge reports the first reader's own error, which the decoder may take for the end of the stream.
type bridge struct {
	*ipc.Reader
	messages *encoder
}

func (b *bridge) Err() error { return cmp.Or(b.messages.err, b.Reader.Err()) }
