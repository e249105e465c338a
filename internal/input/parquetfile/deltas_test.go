package parquetfile

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/stretchr/testify/require"
)

type onePage struct {
	file.PageReader
	page file.Page
}

func (p onePage) Page() file.Page { return p.page }

func TestFixedLengthDictionaryGetsLengths(t *testing.T) {
	page := file.NewDictionaryPage(memory.NewBufferBytes([]byte("abcd")), 2, parquet.Encodings.Plain)
	pages := withLengths{PageReader: onePage{page: page}, length: 2}
	require.Equal(t, "\x02\x00\x00\x00ab\x02\x00\x00\x00cd", string(pages.Page().Data()))
}
