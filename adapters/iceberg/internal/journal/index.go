package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// The index is a tree of files, in which the hex digits of an id's hash spell its path. An entry is
// in one of the nodes on that path, so a lookup reads about four small files for a million ids.
//
// Entries join the root. A node that overflows passes its largest group down to one child, so a
// commit writes about one path anew, however large the tree is.
const (
	indexVersion = 1
	fanOut       = 16
	maxDepth     = 16
	nodeEntries  = 384
)

// nodeHead is the first line of a node, and a stored format. The other lines are entries.
type nodeHead struct {
	Version  int            `json:"version"`
	Children [fanOut]string `json:"children"`
}

// branch returns the child that a hash leads to from a node at this depth.
func branch(hash uint64, depth int) int { return int(hash >> (4 * depth) % fanOut) }

// readNode returns a node's head and its other lines. The name "" is that of an empty node.
func (j *Journal) readNode(ctx context.Context, name string) (nodeHead, []byte, error) {
	data, err := j.read(ctx, name)
	if err != nil || name == "" {
		return nodeHead{Version: indexVersion}, nil, err
	}
	return parseNode(name, data)
}

func parseNode(name string, data []byte) (nodeHead, []byte, error) {
	var node nodeHead
	first, lines, _ := bytes.Cut(data, []byte("\n"))
	if err := json.Unmarshal(first, &node); err != nil {
		return node, nil, Damage(name, err)
	}
	if node.Version != indexVersion {
		return node, nil, errs.Unsupported("it was written by a newer lakeql")
	}
	return node, lines, nil
}

// searchIndex returns the newest entry of an id that matches.
func (j *Journal) searchIndex(ctx context.Context, id string, clue []byte, matches func(Entry) bool) (*Entry, error) {
	for name, depth := j.head.Index, 0; name != ""; depth++ {
		node, lines, err := j.readNode(ctx, name)
		if err != nil {
			return nil, err
		}
		entry, err := searchLines(name, lines, clue, matches)
		if entry != nil || err != nil {
			return entry, err
		}
		name = node.Children[branch(xxh3.HashString(id), depth)]
	}
	return nil, nil
}

// walk reads the whole index, and returns the names of its sound nodes and of its damaged ones.
func (j *Journal) walk(ctx context.Context) (sound, broken []string, err error) {
	for level := []string{j.head.Index}; len(level) > 0; {
		level = slices.DeleteFunc(level, func(name string) bool { return name == "" })
		nodes, err := object.Map(ctx, level, func(ctx context.Context, name string) (*nodeHead, error) {
			node, _, err := j.readNode(ctx, name)
			if err != nil {
				return nil, object.Except(err, ErrDamaged)
			}
			return &node, nil
		})
		if err != nil {
			return nil, nil, err
		}
		var below []string
		for i, name := range level {
			if nodes[i] == nil {
				broken = append(broken, name)
			} else {
				sound, below = append(sound, name), append(below, nodes[i].Children[:]...)
			}
		}
		level = below
	}
	return sound, broken, nil
}

// indexWriter makes one commit's changes to the index.
type indexWriter struct {
	journal *Journal
	out     object.Batch
	// replaced are the nodes that the new index no longer has.
	replaced []string
}

// indexed is an entry's line, and the hash of its id.
type indexed struct {
	hash uint64
	line []byte
}

// add returns the root of the index with these entries too.
func (w *indexWriter) add(ctx context.Context, root string, entries []Entry) (string, error) {
	if len(entries) == 0 {
		return root, nil
	}
	added := make([]indexed, len(entries))
	for i, entry := range entries {
		line, err := json.Marshal(entry)
		if err != nil {
			return "", err
		}
		added[i] = indexed{xxh3.HashString(entry.ID), append(line, '\n')}
	}
	return w.insert(ctx, root, 0, added)
}

func (w *indexWriter) insert(ctx context.Context, name string, depth int, added []indexed) (string, error) {
	node, lines, err := w.read(ctx, name)
	if err != nil {
		return "", err
	}
	var held []indexed
	for line := range bytes.Lines(lines) {
		var entry struct {
			ID string `json:"id"`
		}
		if err := json.Unmarshal(line, &entry); err != nil {
			return "", Damage(name, err)
		}
		held = append(held, indexed{xxh3.HashString(entry.ID), line})
	}
	var groups [fanOut][]indexed
	for _, entry := range slices.Concat(held, added) {
		child := branch(entry.hash, depth)
		groups[child] = append(groups[child], entry)
	}
	for count := len(held) + len(added); count > nodeEntries && depth < maxDepth; {
		largest := 0
		for child := range groups {
			if len(groups[child]) > len(groups[largest]) {
				largest = child
			}
		}
		node.Children[largest], err = w.insert(ctx, node.Children[largest], depth+1, groups[largest])
		if err != nil {
			return "", err
		}
		count -= len(groups[largest])
		groups[largest] = nil
	}
	var rest []byte
	for _, entry := range slices.Concat(groups[:]...) {
		rest = append(rest, entry.line...)
	}
	return w.replace(name, node, rest)
}

// prune returns a node without the damaged ones below it, or "" if it is damaged itself.
func (w *indexWriter) prune(ctx context.Context, name string, damaged []string) (string, error) {
	if name == "" || slices.Contains(damaged, name) {
		return "", nil
	}
	node, lines, err := w.read(ctx, name)
	if err != nil {
		return "", err
	}
	before := node
	for i, child := range node.Children {
		node.Children[i], err = w.prune(ctx, child, damaged)
		if err != nil {
			return "", err
		}
	}
	if node == before {
		return name, nil
	}
	return w.replace(name, node, lines)
}

// read is readNode for a node that this commit may have made.
func (w *indexWriter) read(ctx context.Context, name string) (nodeHead, []byte, error) {
	data, unwritten := w.out[w.journal.locate(name)]
	if unwritten {
		return parseNode(name, data)
	}
	return w.journal.readNode(ctx, name)
}

func (w *indexWriter) replace(name string, node nodeHead, lines []byte) (string, error) {
	first, err := json.Marshal(node)
	if err != nil {
		return "", err
	}
	if name != "" {
		w.replaced = append(w.replaced, name)
	}
	return w.journal.write("ids", slices.Concat(first, []byte("\n"), lines), w.out), nil
}
