package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (l lake) newFiles(load lakeql.Load, folder string) int64 {
	l.t.Helper()
	load.NewFilesOnly = true
	result, err := l.try(load, input.Files(folder))
	require.NoError(l.t, err)
	return result.RowsWritten
}

func TestAFileThatGrows(t *testing.T) {
	l, folder := newLake(t), t.TempDir()
	for _, step := range []struct {
		text string
		rows int64
	}{{"", 0}, {"n\n1\n12", 0}, {"n\n1\n12345\n", 2}, {"n\n1\n12345\n3\n", 1}, {"n\n1\n12345\n3\n", 0}} {
		write(t, folder, "a.csv", step.text)
		require.Equal(t, step.rows, l.newFiles(lakeql.Load{}, folder), step.text)
	}
	write(t, folder, "a.csv", "n\n1\n12345\n3\n4\n")
	require.Zero(t, l.newFiles(meanwhile(lakeql.Load{}, func() { l.newFiles(lakeql.Load{}, folder) }), folder))
	_, err := l.Rollback(t.Context(), "t", lakeql.Rollback{})
	require.NoError(t, err)
	require.EqualValues(t, 1, l.newFiles(lakeql.Load{}, folder))

	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(folder, link))
	require.Zero(t, l.newFiles(lakeql.Load{}, link))
	require.ElementsMatch(t, []string{`{"n":1}`, `{"n":12345}`, `{"n":3}`, `{"n":4}`}, l.rows("t"))
}

func TestAFileThatChanges(t *testing.T) {
	l, folder, earlier := newLake(t), t.TempDir(), time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(write(t, folder, "a.csv", "n\n12"), earlier, earlier))
	require.EqualValues(t, 1, l.newFiles(lakeql.Load{}, folder))
	write(t, folder, "a.csv", "n\n12345\n")
	_, err := l.try(lakeql.Load{NewFilesOnly: true}, input.Files(folder))
	require.ErrorContains(t, err, "Load.ChangedFiles skip|reload")
	require.Zero(t, l.newFiles(lakeql.Load{ChangedFiles: lakeql.Skip}, folder))
	reload := lakeql.Load{ChangedFiles: lakeql.Reload}
	require.Zero(t, l.newFiles(meanwhile(reload, func() { l.newFiles(reload, folder) }), folder))
	require.ElementsMatch(t, []string{`{"n":12}`, `{"n":12345}`}, l.rows("t"))
}

func TestAnUpsertOfNewFiles(t *testing.T) {
	l, folder, upsert := newLake(t), t.TempDir(), lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}}
	write(t, folder, "Dec 9.csv", "id,v\n1,9\n")
	write(t, folder, "Dec 10.csv", "id,v\n1,10\n")
	l.newFiles(upsert, folder)
	require.Equal(t, []string{`{"id":1,"v":10}`}, l.rows("t"))
	write(t, folder, "Dec 10.csv", "id,v\n1,777\n")
	l.newFiles(upsert, folder)
	require.Equal(t, []string{`{"id":1,"v":777}`}, l.rows("t"))
}

func TestPipesAreGuarded(t *testing.T) {
	l, many := newLake(t), "n\n"+strings.Repeat("1234567\n", 1000)
	piped := func(load lakeql.Load, text string) error {
		r, w, err := os.Pipe()
		require.NoError(t, err)
		go func() {
			_, _ = w.WriteString(text)
			_ = w.Close()
		}()
		_, err = l.try(load, input.Stream(r))
		require.NoError(t, r.Close())
		return err
	}
	require.ErrorContains(t, piped(lakeql.Load{}, many+"123"), "a reader that waits")
	require.ErrorContains(t, piped(lakeql.Load{Once: true}, many+"123"), "a reader that waits")
	for _, strategy := range []lakeql.Strategy{lakeql.FullLoad, lakeql.FullLoadAppend} {
		load := lakeql.Load{Table: string(strategy), Strategy: strategy}
		require.NoError(t, piped(load, many))
		require.ErrorContains(t, piped(load, "n\n1"), "a reader that waits")
		load.MaxShrinkPercent = new(100.0)
		require.NoError(t, piped(load, "n\n1"))
	}
	_, err := l.try(lakeql.Load{}, input.Stream(strings.NewReader(many+"123")))
	require.NoError(t, err)
}

func TestAnUpsertKeepsLaterFilesBehindOneThatIsBeingWritten(t *testing.T) {
	l, folder, upsert := newLake(t), t.TempDir(), lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}}
	write(t, folder, "1.csv", "id,v\n1,old")
	write(t, folder, "2.csv", "id,v\n1,new\n")
	require.Zero(t, l.newFiles(upsert, folder))
	write(t, folder, "1.csv", "id,v\n1,old\n")
	l.newFiles(upsert, folder)
	require.Equal(t, []string{`{"id":1,"v":"new"}`}, l.rows("t"))
}

func TestAFolderThatGainsAFileIsNotAppendedAgain(t *testing.T) {
	l, folder, once := newLake(t), t.TempDir(), lakeql.Load{Once: true}
	write(t, folder, "a.csv", "n\n1\n")
	for _, want := range []lakeql.Status{lakeql.Committed, lakeql.AlreadyLoaded} {
		result, err := l.try(once, input.Files(folder))
		require.NoError(t, err)
		require.Equal(t, want, result.Status)
	}
	write(t, folder, "b.csv", "n\n2\n")
	_, err := l.try(once, input.Files(folder))
	require.ErrorContains(t, err, "Load.NewFilesOnly")
	require.EqualValues(t, 1, l.newFiles(once, folder))
	require.Equal(t, []string{`{"n":1}`, `{"n":2}`}, l.rows("t"))
}

func TestOnceAppendsNoRecordAgainHoweverItsFileIsNamed(t *testing.T) {
	l, folder, once := newLake(t), t.TempDir(), lakeql.Load{Once: true}
	a, b, c := write(t, folder, "a.csv", "n\n1\n"), write(t, folder, "b.csv", "n\n2\n"), write(t, folder, "c.csv", "n\n3\n")
	refused := func(paths ...string) {
		_, err := l.try(once, input.Files(paths...))
		require.ErrorContains(t, err, "would append it again", paths)
	}
	l.loadFrom(once, input.Files(a))
	refused(a, b)
	l.loadFrom(once, input.Files(b, c))
	refused(b)
	write(t, folder, "b.csv", "n\n2\n4\n")
	refused(b)
	write(t, folder, "b.csv", "n\n5\n6\n")
	l.loadFrom(once, input.Files(b))
	require.Equal(t, []string{`{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":5}`, `{"n":6}`}, l.rows("t"))

	once.Where = "n = 1"
	_, err := l.try(once, input.Files(a))
	require.ErrorContains(t, err, "lakeql rollback")
}

func TestOnceAppendsFilesAgainWhereNoRecordRepeats(t *testing.T) {
	l, folder, once := newLake(t), t.TempDir(), lakeql.Load{Once: true, Where: "n = 1"}
	a, b, empty := write(t, folder, "a.csv", "n\n1\n"), write(t, folder, "b.csv", "n\n2\n"), write(t, folder, "c.csv", "n\n")
	l.loadFrom(once, input.Files(a, b, empty))
	once.Where = "n > 1"
	l.loadFrom(once, input.Files(a, b, empty))
	l.loadFrom(once, input.Files(empty, write(t, folder, "d.csv", "n\n3\n")))
	l.loadFrom(once, input.Files(write(t, folder, "c.csv", "n\n4\n")))
	require.Equal(t, []string{`{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`}, l.rows("t"))
}

func TestNewFilesRefusesAnotherSheetOfALoadedFile(t *testing.T) {
	l, folder := newLake(t), t.TempDir()
	write(t, folder, "a.csv", "n\n1\n")
	_, err := l.try(lakeql.Load{NewFilesOnly: true}, input.Options{Sheet: "Jan"}.Files(folder))
	require.NoError(t, err)
	_, err = l.try(lakeql.Load{NewFilesOnly: true}, input.Options{Sheet: "Feb"}.Files(folder))
	require.ErrorContains(t, err, "another Options.Sheet")
}
