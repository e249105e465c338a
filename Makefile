TOOLS     := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lakeql/tools/bin
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DISTFLAGS ?= -trimpath
PYTHON_SOURCES = $(shell git ls-files '*.py' | grep -v -e /testdata/ -e _test.py -e /test_)

export CGO_ENABLED := 0
export AWS_EC2_METADATA_DISABLED := true

.PHONY: build quick test soak lint bench dist up down clean

build: ## Build bin/lakeql
	go build -o bin/lakeql ./cmd/lakeql

quick: ## Run the tests that need no service
	LAKEQL_QUICK=1 go test -count 1 ./...

# No more than two packages at a time, as they share one Trino. `make lint` has go vet.
test: ## Run every test, with the services if they can be had
	testenv/testenv.sh with go test -vet off -p 2 -count 1 -timeout 30m ./...

# The tests that LAKEQL_SOAK makes longer, in parts that can be run one by one.
SOAK_formats     = -run 'TestArrowReadsBackRandomFiles|TestSamples|TestAnyTableComesBack|TestPyArrowsFiles' ./internal/datafile/... ./internal/input/...
SOAK_lake        = -run 'TestSweepOfLoadsInAFolder|TestSweepOfLoadsOnMinIO|TestSweepOfOther|TestDeletesSurviveFaults|TestKilled|TestManySmall|TestSixteenWritersRaceFromNothing|TestLoadsGetThrough' ./adapters/iceberg
SOAK_bucket      = -run 'InABucket|TestALakeOnAzure' ./adapters/iceberg
SOAK_postgres    = -run TestSweep ./adapters/postgres
SOAK_insert      = -run TestSweepInsert ./adapters/trino
SOAK_hive-insert = -run TestSweepHiveInsert ./adapters/trino
SOAK_hive-files  = -run TestSweepHiveFiles ./adapters/trino
SOAK_histories   = -run TestRandomHistories ./internal/testing/conformance
SOAK_suite       = -skip TestRandomHistories ./internal/testing/conformance
SOAK_trino       = -skip 'TestSweep(Insert|Hive)' ./adapters/trino
SOAK_mirror      = -run TestMirrorSurvives ./cmd/lakeql
SOAK_catalogs    = -run 'TestHiveMetastore|TestIcebergsRESTHandlers' ./adapters/iceberg
SOAK_mysql       = -run 'TestSweep|TestFaults' ./adapters/mysql
PART ?= formats lake bucket postgres mysql insert hive-insert hive-files histories suite trino mirror catalogs

soak: $(PART:%=soak-%) ## Try every fault point and long random histories; PART=lake runs one part

soak-%:
	$(if $(SOAK_$*),,$(error the soak has no part $*))
	LAKEQL_SOAK=1 testenv/testenv.sh with go test -v -p 1 -count 1 -timeout 2h $(SOAK_$*)

# golangci-lint's cache holds paths. Shared, it would report the files of another checkout.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/.lint-cache
lint: ## Check the Go and Python code
	testenv/testenv.sh install
	go vet ./...
	$(TOOLS)/golangci-lint run
	$(TOOLS)/ruff check
	$(TOOLS)/mypy $(PYTHON_SOURCES)

bench: build ## Measure what docs/performance.md reports
	testenv/testenv.sh install
	$(TOOLS)/python bench/run.py --lakeql bin/lakeql $(ARGS)

dist: ## Build an archive for each platform in dist/
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=lakeql-$(VERSION)-$$os-$$arch; \
		GOOS=$$os GOARCH=$$arch go build $(DISTFLAGS) -ldflags '-s -w -X main.release=$(VERSION)' -o dist/$$name/ ./cmd/lakeql; \
		cp -R README.md CHANGELOG.md docs examples $(wildcard LICENSE) dist/$$name/; \
		if [ $$os = windows ]; then (cd dist && python3 -m zipfile -c $$name.zip $$name); \
		else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
		rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) lakeql-* > SHA256SUMS

up: ## Start MinIO, PostgreSQL, MySQL and Trino on loopback
	@testenv/testenv.sh up

down: ## Stop them, and remove their data
	@testenv/testenv.sh down

clean: ## Remove what was built
	rm -rf bin dist
