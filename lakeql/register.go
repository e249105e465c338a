package lakeql

// Register holds the options of adding an existing table to a catalog.
type Register struct {
	// MetadataFile is the location of the table's newest metadata file.
	MetadataFile string
	DryRun       bool
}
