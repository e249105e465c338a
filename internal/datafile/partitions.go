package datafile

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// partitionSet is the partitions that a Writer's rows have had so far.
type partitionSet struct {
	index sync.RWMutex
	byKey map[string]*part
	parts []*part
}

// find returns the partition with that key, which is that of a row of fields.
func (s *partitionSet) find(w *Writer, key []byte, fields []arrow.Array, row int) (*part, error) {
	s.index.RLock()
	p := s.byKey[string(key)]
	s.index.RUnlock()
	if p != nil {
		return p, nil
	}
	s.index.Lock()
	defer s.index.Unlock()
	if p := s.byKey[string(key)]; p != nil {
		return p, nil
	}
	if len(s.parts) >= w.config.MaxPartitions {
		return nil, errs.Hint(errs.Validation("the input has more than %d partitions", w.config.MaxPartitions),
			"Partition more coarsely, such as by month(column) or bucket(column, 64), or raise Load.MaxPartitions.")
	}
	values, err := partitionAt(fields, row)
	if err != nil {
		return nil, err
	}
	if s.byKey == nil {
		s.byKey = map[string]*part{}
	}
	p = &part{number: len(s.parts), values: values}
	s.byKey[string(key)], s.parts = p, append(s.parts, p)
	w.partitions.Add(1)
	return p, nil
}
