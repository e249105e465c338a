package files

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func TestCSVSpectrum(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "csv-spectrum"), "*.csv"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		answer, err := os.ReadFile(strings.TrimSuffix(path, "csv") + "json")
		require.NoError(t, err)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		if !bytes.Contains(text, []byte("\r")) { // this copy of newlines_crlf.csv has lost its CRs, and its answer has not
			answer = bytes.ReplaceAll(answer, []byte(`\r`), nil)
		}
		var want []map[string]string
		require.NoError(t, json.Unmarshal(answer, &want))
		var fields []string
		for name := range want[0] {
			fields = append(fields, name+": string")
		}
		o, err := trial{known: strings.Join(fields, ", ")}.files(t, path)
		require.NoError(t, err, path)
		require.Len(t, o.rows, len(want), path)
		for i, row := range o.rows {
			var values []string
			require.NoError(t, json.Unmarshal([]byte("["+row+"]"), &values))
			for j, name := range o.columns.Names() {
				require.Equal(t, want[i][name], values[j], path)
			}
		}
	}
}

func TestPublicFiles(t *testing.T) {
	for name, want := range map[string]struct {
		rows        int
		types, part string
		withPart    int
		encoding    string
	}{
		"csv/zipcodes.csv":                      {42049, "zip_code: string, latitude: double", "\n\"0", 3256, ""},
		"csv/seattle-weather.csv":               {1461, "date: date, precipitation: double", `"snow"`, 26, ""},
		"json/penguins.json":                    {344, `"Beak Length (mm)": double`, `"Gentoo"`, 124, ""},
		"csv/country-codes.csv":                 {249, `"ISO3166-1-Alpha-2": string`, `"NA"`, 43, ""},
		"csv/avengers.csv":                      {173, "Appearances: long", `\"Hank\" Pym`, 1, "windows-1252"},
		"csv/cabinet-turnover.csv":              {379, "president: string, position: string, appointee: string, start_date: string", `"1/21/77"`, 2, ""},
		"csv/divorce.csv":                       {17, "GD_3544: double", `"NA"`, 0, ""},
		"csv/majors-list.csv":                   {174, "FOD1P: string", `"NA"`, 1, ""},
		"csv/NFL_fandom_data-google_trends.csv": {207, "DMA: string, NFL: string", `"79.13%"`, 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			o, err := trial{Settings: Settings{Encoding: want.encoding}}.files(t, testenv.Shared(t, name))
			require.NoError(t, err)
			require.Empty(t, o.bad)
			require.Contains(t, o.types(), want.types)
			require.Equal(t, [2]int{want.rows, want.withPart}, [2]int{len(o.rows), strings.Count("\n"+strings.Join(o.rows, "\n"), want.part)})
		})
	}
	o, err := trial{}.files(t, testenv.Shared(t, "csv/country-codes.csv"))
	require.NoError(t, err)
	require.Contains(t, o.types(), `"ISO4217-currency_minor_unit": string`, "2,4 is the units of two currencies")
	_, err = trial{}.files(t, testenv.Shared(t, "csv/avengers.csv"))
	require.ErrorContains(t, err, "Options.Encoding")
}
