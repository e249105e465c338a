package pipe

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/recordstest"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// table is a source with one table, which notes each batch.
type table struct {
	delay   time.Duration
	mu      sync.Mutex
	batches [][]string
}

func (s *table) Load(ctx context.Context, _ lakeql.Load, in lakeql.Input) (lakeql.Result, error) {
	time.Sleep(s.delay)
	read, err := recordstest.Read(ctx, rows.SourceOf(in), rows.Options{Known: recordstest.Columns("n: long, text: string"), Memory: 64 << 20})
	if err == nil && len(read.Bad) > 0 {
		err = errs.Validation("%s", read.Bad[0])
	}
	if err != nil {
		return lakeql.Result{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batches = append(s.batches, read.Rows)
	return lakeql.Result{Status: lakeql.Committed, RowsWritten: int64(len(read.Rows)), Tables: []lakeql.TableResult{{FilesWritten: 1}}}, nil
}

// session is a load of what the test writes, with a commit each second.
type session struct {
	table
	*io.PipeWriter
	stop, done chan struct{}
	total      lakeql.Result
	err        error
}

func start(t *testing.T, options input.Options) *session {
	reader, writer := io.Pipe()
	s := &session{PipeWriter: writer, stop: make(chan struct{}), done: make(chan struct{})}
	t.Cleanup(func() { _ = reader.Close() })
	go func() {
		defer close(s.done)
		s.total, s.err = Load(t.Context(), &s.table, lakeql.Load{Table: "t"}, reader, Config{Input: options, Every: time.Second, Stop: s.stop})
		_ = reader.Close()
	}()
	return s
}

// send writes text, and lets the time for a commit pass.
func (s *session) send(text string) {
	_, _ = io.WriteString(s, text) // it fails once the load has
	time.Sleep(time.Second)
	synctest.Wait()
}

func (s *session) end() {
	_ = s.Close()
	<-s.done
}

var want = []string{`{"n":1,"text":"a"}`, `{"n":2,"text":"two\nlines, \"quoted\""}`, `{"n":3,"text":"é"}`}

func TestAStreamMayPauseAnywhere(t *testing.T) {
	for text, options := range map[string]input.Options{
		"n,text\n1,a\n2,\"two\nlines, \"\"quoted\"\"\"\n3,é\n":                                        {},
		"\xef\xbb\xbfn;text\r\n1;a\r\n\r\n2;\"two\nlines, \"\"quoted\"\"\"\r\n3;é\r\n":                {},
		"Report\nof today\nn|text\n1|a\n2|\"two\nlines, \"\"quoted\"\"\"\n3|\xe9\n":                   {SkipRows: new(2), Encoding: "windows-1252"},
		"n|text\n-+----\n1|a\n2|\"two\nlines, \"\"quoted\"\"\"\n3|é\n":                                {},
		strings.Join(want, "\n") + "\n":                                                               {},
		"{\n \"n\": 1,\n \"text\": \"a\"\n}\n" + strings.ReplaceAll(want[1], `,"`, ",\n\"") + want[2]: {},
	} {
		for pause := range len(text) {
			synctest.Test(t, func(t *testing.T) {
				s := start(t, options)
				s.send(text[:pause])
				s.send(text[pause:])
				s.end()
				require.NoError(t, s.err, "%q, then %q", text[:pause], text[pause:])
				require.Equal(t, want, slices.Concat(s.batches...), "%q, then %q", text[:pause], text[pause:])
				require.Equal(t, int64(3), s.total.RowsWritten)
				require.Equal(t, int64(len(s.batches)), s.total.Tables[0].FilesWritten)
			})
		}
	}
}

func TestAQuietStreamIsCommittedOnTime(t *testing.T) {
	for _, text := range []string{"n,text\n1,a\n", want[0] + "\n"} {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, input.Options{})
			s.send(text)
			require.Equal(t, [][]string{want[:1]}, s.batches)
			time.Sleep(time.Hour)
			s.end()
			require.Len(t, s.batches, 1)
		})
	}
}

func TestACompressedStreamIsCommittedAsItIsFlushed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, input.Options{})
		packed := gzip.NewWriter(s)
		for i, record := range want {
			_, err := fmt.Fprintln(packed, record)
			require.NoError(t, err)
			require.NoError(t, packed.Flush())
			s.send("")
			require.Len(t, s.batches, i+1)
		}
		s.end()
		require.ErrorContains(t, s.err, "cut off")
	})
}

func TestErrorsNameTheLineInTheStream(t *testing.T) {
	for _, parts := range [][2]string{
		{"Daily report\n\nn,text\n1,\"a\nb\"\n2,c\n3,d\n", "4,e\nfive,f\n"},
		{strings.Repeat(want[0]+"\n", 7), want[0] + "\n" + `{"n":"five"}` + "\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, input.Options{})
			s.send(parts[0])
			s.send(parts[1])
			<-s.done
			require.ErrorIs(t, s.err, lakeql.ErrValidation)
			require.ErrorContains(t, s.err, `stdin:9: n: "five"`)
			require.ErrorContains(t, s.err, "committed up to line 7.")
			require.Len(t, s.batches, 1)
		})
	}
}

func TestStopCommitsWholeRecordsOnly(t *testing.T) {
	for _, writerEnds := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, input.Options{})
			close(s.stop)
			_, err := io.WriteString(s, "n,text\n1,a\n2,half of")
			require.NoError(t, err)
			if writerEnds {
				s.end()
			}
			<-s.done
			require.ErrorIs(t, s.err, lakeql.ErrValidation)
			require.ErrorContains(t, s.err, `read and not loaded: "2,half of"`)
			require.Equal(t, [][]string{want[:1]}, s.batches)
		})
	}
}

func TestWhatIsReadDuringTheLastCommitIsLoaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, input.Options{})
		s.delay = time.Minute
		close(s.stop)
		s.send("n,text\n1,a\n")
		s.send("3,é\n")
		<-s.done
		require.NoError(t, s.err)
		require.Equal(t, []string{want[0], want[2]}, slices.Concat(s.batches...))
	})
}

func TestAStrayQuoteFailsTheStreamSoon(t *testing.T) {
	for head, committed := range map[string]int{"n,text\n1,a\n": 1, "n,text\n": 0} {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, input.Options{})
			s.send(head + "2,\"stray\n")
			for range 4 {
				s.send("3,c\n")
			}
			require.ErrorIs(t, s.err, lakeql.ErrValidation)
			require.ErrorContains(t, s.err, "stray")
			require.Len(t, s.batches, committed)
		})
	}
}

func TestTheEndOfABatchIsNoFooter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, input.Options{})
		s.send("text,n\nEsso,1\n")
		s.send("Shell,2\nAral,3\nTotal sales,5\n")
		s.send("Shell,2\nTotal,2\n")
		s.end()
		require.ErrorContains(t, s.err, `stdin:7: : "Total" looks like totals`)
		require.Len(t, slices.Concat(s.batches...), 4)
	})
}

func TestWhatIsLeftOutReachesNoMessage(t *testing.T) {
	load := lakeql.Load{Table: "t", Exclude: []string{"text"}}
	text := strings.NewReader("n,text\n" + strings.Repeat("1,a\n", oneWrite) + "2,SECRET")
	_, err := Load(t.Context(), &table{}, load, text, Config{Every: time.Hour})
	require.ErrorContains(t, err, "no line end")
	require.NotContains(t, err.Error(), "SECRET")
}

func TestAStreamThatBreaksOffKeepsWholeRecordsAndFails(t *testing.T) {
	for _, parts := range [][2]string{
		{"n,text\n1,a\n", "2,hal"}, {"n,text\n1,a\n", rows.BrokenOff}, {"", "n,text\n1,a\n" + rows.BrokenOff}, {want[0] + "\n", rows.BrokenOff},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, input.Options{})
			s.send(parts[0])
			s.send(parts[1])
			s.end()
			require.ErrorIs(t, s.err, lakeql.ErrValidation, parts)
			require.Equal(t, [][]string{want[:1]}, s.batches, parts)
		})
	}
	_, err := Load(t.Context(), &table{}, lakeql.Load{Table: "t"}, strings.NewReader(rows.BrokenOff), Config{Every: time.Second})
	require.ErrorIs(t, err, lakeql.ErrValidation)
}

// counted tells how far a reader has been read.
type counted struct {
	*strings.Reader
	read atomic.Int64
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read.Add(int64(n))
	return n, err
}

func TestAFastStreamIsCutBySizeAndHeldUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit, count = 100 << 10, 10_000
		source := &table{delay: time.Minute}
		text := &counted{Reader: strings.NewReader("n,text\n" + strings.Repeat("1,"+strings.Repeat("x", 97)+"\n", count))}
		var ahead atomic.Int64
		time.AfterFunc(time.Second, func() { ahead.Store(text.read.Load()) })
		total, err := loadInBatchesOf(t.Context(), limit, source, lakeql.Load{Table: "t"}, text, Config{Every: time.Hour})
		require.NoError(t, err)
		require.Equal(t, int64(count), total.RowsWritten)
		require.Greater(t, len(source.batches), 5)
		require.Less(t, ahead.Load(), int64(3*limit))
	})
}

func TestWhatCannotBeCutIsRefused(t *testing.T) {
	for _, text := range []string{"PAR1\x15\x04", `[{"n": 1}]`} {
		_, err := Load(t.Context(), &table{}, lakeql.Load{Table: "t"}, strings.NewReader(text), Config{Every: time.Second})
		require.ErrorIs(t, err, lakeql.ErrConfig)
		require.ErrorContains(t, err, "CSV and JSON Lines")
	}
	_, err := Load(t.Context(), &table{}, lakeql.Load{Table: "t", ID: "x"}, strings.NewReader(""), Config{Every: time.Second})
	require.ErrorIs(t, err, lakeql.ErrConfig)
}

func TestAnEmptyStreamHasNothingToDo(t *testing.T) {
	total, err := Load(t.Context(), &table{}, lakeql.Load{Table: "t"}, strings.NewReader(""), Config{Every: time.Second})
	require.NoError(t, err)
	require.Equal(t, lakeql.NothingToDo, total.Status)
}
