package engine

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// notices collects what a load has to tell, each text once.
type notices struct {
	mu    sync.Mutex
	texts []string
}

// A load of many files can have a notice for each.
const mostNotices = 100

func (n *notices) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.texts) == mostNotices {
		n.texts = append(n.texts, "further notices are left out")
	}
	if len(n.texts) < mostNotices && !slices.Contains(n.texts, text) {
		n.texts = append(n.texts, text)
	}
}

func (n *notices) log(logger *slog.Logger) []string {
	for _, text := range n.texts {
		logger.Warn(text)
	}
	return n.texts
}

// meter reports a load's progress from many goroutines, one at a time.
type meter struct {
	mu     sync.Mutex
	now    lakeql.Progress
	report func(lakeql.Progress)
}

func (m *meter) restart(totalBytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now = lakeql.Progress{TotalBytes: max(totalBytes, 0)}
}

func (m *meter) addRows(n int64)  { m.add(n, 0) }
func (m *meter) addBytes(n int64) { m.add(0, n) }

func (m *meter) add(rows, bytes int64) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now.Rows += rows
	m.now.Bytes += bytes
	if m.now.TotalBytes > 0 {
		m.now.Bytes = min(m.now.Bytes, m.now.TotalBytes)
	}
	m.report(m.now)
}
