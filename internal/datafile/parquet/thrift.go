package parquet

import (
	"context"

	"github.com/apache/thrift/lib/go/thrift"
)

// thriftWriter writes Parquet's metadata in Thrift's compact protocol. The numbers that its callers
// pass are the field ids of parquet.thrift. It writes to memory, so nothing can fail.
type thriftWriter struct {
	buffer   *thrift.TMemoryBuffer
	protocol *thrift.TCompactProtocol
}

var background = context.Background()

// message returns a struct with the fields that body writes. It is valid until the next call.
func (w *thriftWriter) message(body func()) []byte {
	if w.buffer == nil {
		w.buffer = thrift.NewTMemoryBuffer()
		w.protocol = thrift.NewTCompactProtocolConf(w.buffer, nil)
	}
	w.buffer.Reset()
	w.element(body)
	return w.buffer.Bytes()
}

// element writes a struct that is not a field.
func (w *thriftWriter) element(body func()) {
	_ = w.protocol.WriteStructBegin(background, "")
	body()
	_ = w.protocol.WriteFieldStop(background)
	_ = w.protocol.WriteStructEnd(background)
}

func (w *thriftWriter) field(id int16, t thrift.TType) {
	_ = w.protocol.WriteFieldBegin(background, "", t, id)
}

func (w *thriftWriter) object(id int16, body func()) {
	w.field(id, thrift.STRUCT)
	w.element(body)
}

// marker writes a struct without fields.
func (w *thriftWriter) marker(id int16) { w.object(id, func() {}) }

// list starts a list, whose count elements must follow.
func (w *thriftWriter) list(id int16, of thrift.TType, count int) {
	w.field(id, thrift.LIST)
	_ = w.protocol.WriteListBegin(background, of, count)
}

func (w *thriftWriter) boolean(id int16, value bool) {
	w.field(id, thrift.BOOL)
	_ = w.protocol.WriteBool(background, value)
}

func (w *thriftWriter) i32(id int16, value int) {
	w.field(id, thrift.I32)
	_ = w.protocol.WriteI32(background, int32(value))
}

func (w *thriftWriter) i64(id int16, value int64) {
	w.field(id, thrift.I64)
	_ = w.protocol.WriteI64(background, value)
}

func (w *thriftWriter) binary(id int16, value []byte) {
	w.field(id, thrift.STRING)
	_ = w.protocol.WriteBinary(background, value)
}

func (w *thriftWriter) encodings(id int16, values ...valueEncoding) {
	w.list(id, thrift.I32, len(values))
	for _, value := range values {
		_ = w.protocol.WriteI32(background, int32(value))
	}
}

func (w *thriftWriter) strings(id int16, values []string) {
	w.list(id, thrift.STRING, len(values))
	for _, value := range values {
		_ = w.protocol.WriteString(background, value)
	}
}
