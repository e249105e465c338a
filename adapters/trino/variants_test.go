package trino

import "testing"

type variant struct {
	name string
	test func(*testing.T)
}

// TestVariants has the slow tests that vary what the conformance suite, or another test here, shows.
// All but the first run only in a soak.
func TestVariants(t *testing.T) {
	t.Parallel()
	for _, v := range variants(
		variant{"hiveSchemaChanges", hiveSchemaChanges},
		variant{"eachWriteStrategyTakesTheOthersKey", eachWriteStrategyTakesTheOthersKey},
		variant{"aLineOfAPairsHistoryScansTLatestAfterThatLoad", aLineOfAPairsHistoryScansTLatestAfterThatLoad},
		variant{"insertIntoATableThatFilesMade", insertIntoATableThatFilesMade},
		variant{"idsFollowTheSnapshots", idsFollowTheSnapshots},
		variant{"theIDsOfADroppedTableStayFree", theIDsOfADroppedTableStayFree},
		variant{"aDeleteOfNothingKeepsItsID", aDeleteOfNothingKeepsItsID},
		variant{"rollbackOfAPair", rollbackOfAPair},
		variant{"aTableMadeAnewHasNoIDsAfterItsFirstSnapshotExpires", aTableMadeAnewHasNoIDsAfterItsFirstSnapshotExpires},
		variant{"idsOutliveExpiry", idsOutliveExpiry},
		variant{"insertRemembersFilesPositionsAndKeys", insertRemembersFilesPositionsAndKeys},
		variant{"dedupeViewInAnotherCatalog", dedupeViewInAnotherCatalog},
	) {
		t.Run(v.name, v.test)
	}
}
