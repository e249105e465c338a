package main

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/substrait-io/substrait-go/v8/extensions"
)

// This fails if a new version of a module renames the variable that package startup sets, or starts earlier.
func TestIcebergGoStartsWithoutSubstraitsFunctions(t *testing.T) {
	functions := extensions.GetDefaultCollectionWithNoError()
	require.True(t, functions.URILoaded("extension:apache.iceberg:functions_set"))
	require.Empty(t, functions.GetAllAggregateFunctions())
}
