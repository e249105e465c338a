package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
	"github.com/lakeqlgo/lakeql-go/stream"
)

// libraryTexts calls visit with each string literal of the code outside the command and the tests.
func libraryTexts(t *testing.T, visit func(file, text string)) {
	require.NoError(t, filepath.WalkDir(testenv.Root(), func(path string, _ fs.DirEntry, err error) error {
		name, _ := filepath.Rel(testenv.Root(), path)
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "cmd") || strings.Contains(name, "testing") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		ast.Inspect(file, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				visit(name, text)
			}
			return true
		})
		return err
	}))
}

func TestTheLibraryNamesOptionsAsFieldsThatHaveFlags(t *testing.T) {
	flags, root := map[string]bool{}, new(app).rootCommand()
	for _, cmd := range append(root.Commands(), root) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { flags["--"+flag.Name] = true })
	}
	structs := map[string][]any{
		"Load": {lakeql.Load{}}, "Scan": {lakeql.Scan{}}, "Alter": {lakeql.Alter{}}, "Rollback": {lakeql.Rollback{}}, "Maintain": {lakeql.Maintain{}},
		"From": {lakeql.From{}}, "Replicate": {lakeql.Replicate{}}, "Verify": {lakeql.Verify{}},
		"DeleteRows": {lakeql.DeleteRows{}}, "DedupeView": {lakeql.DedupeView{}}, "Options": {input.Options{}, stream.Options{}}, "Config": {iceberg.Config{}, storage.Config{}},
	}
	goOnly, named := map[string]bool{"Load.Writer": true, "Load.Position": true}, 0
	libraryTexts(t, func(file, text string) {
		for _, word := range regexp.MustCompile(`--[a-z][a-z0-9-]+`).FindAllString(text, -1) {
			assert.False(t, flags[word], "%s names the flag %s, in place of its field", file, word)
		}
		errs.Respell(text, func(option string) string {
			owner, field, _ := strings.Cut(option, ".")
			assert.True(t, slices.ContainsFunc(structs[owner], func(s any) bool { return reflect.ValueOf(s).FieldByName(field).IsValid() }), "%s names %s, which is no field", file, option)
			assert.True(t, flags[flagFor(option)] || goOnly[option], "%s names %s, which has no flag", file, option)
			named++
			return option
		})
	})
	require.Greater(t, named, 100)
}

func TestUsersTextIsNotTakenForAnOption(t *testing.T) {
	for text, want := range map[string]string{
		`in/Load.Key.csv: column "Load.Key" is null; see Load.Key.`:     `in/Load.Key.csv: column "Load.Key" is null; see --key.`,
		"Load.Key:12: run `Source.Alter t with Alter.Types 'a=double'`": "Load.Key:12: run `lakeql alter t --type 'a=double'`",
	} {
		require.Equal(t, want, withFlags(text))
	}
}

func TestAGoCallerSeesTheField(t *testing.T) {
	lake, err := iceberg.Open(t.Context(), iceberg.Config{Location: t.TempDir()})
	require.NoError(t, err)
	defer lake.Close()
	_, err = lake.Load(t.Context(), lakeql.Load{Table: "t", Strategy: lakeql.FullLoad}, input.Stream(strings.NewReader("id\n")))
	failure, ok := errors.AsType[*lakeql.Error](err)
	require.True(t, ok)
	require.Equal(t, "Load.AllowEmpty", failure.Option)
	require.Contains(t, failure.Hint, "Load.AllowEmpty")
	require.Equal(t, "--allow-empty", failureOf(err).Option)
	require.Contains(t, failureOf(err).Hint, "--allow-empty")
}
