package main

import (
	"cmp"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// progress shows a load's rate and time left. A failure to draw it is never a reason to stop.
type progress struct {
	bar  *progressbar.ProgressBar
	last lakeql.Progress
}

// callback returns nil unless standard error is a terminal.
func (p *progress) callback() func(lakeql.Progress) {
	if !isTerminal(os.Stderr) {
		return nil
	}
	return func(now lakeql.Progress) {
		if p.bar == nil || now.Bytes < p.last.Bytes || now.TotalBytes != p.last.TotalBytes {
			p.clear()
			p.bar = progressbar.NewOptions64(cmp.Or(now.TotalBytes, -1),
				progressbar.OptionSetWriter(os.Stderr),
				progressbar.OptionShowBytes(true),
				progressbar.OptionUseIECUnits(true),
				progressbar.OptionSetWidth(20),
				progressbar.OptionThrottle(100*time.Millisecond),
				progressbar.OptionSetSpinnerChangeInterval(0),
				progressbar.OptionClearOnFinish())
		}
		p.last = now
		p.bar.Describe(display.Count(now.Rows, "row"))
		_ = p.bar.Set64(now.Bytes)
	}
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
