package engine

import (
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

func (l *loader) onlyNew(source rows.Source, _ driver.Table) rows.Source { return source }
