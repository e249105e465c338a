package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

// HintFile names the present version of a table in a Bucket. It holds that version's number, or
// "dropped" and the last number that is used up. It is a stored format.
const HintFile = "version-hint.text"

const droppedPrefix = "dropped "

// hint is a HintFile. Its number is 0 if it is missing or makes no sense.
type hint struct {
	number  int
	dropped bool
	// etag is the object's version, if that is known.
	etag string
}

// head is a table's newest version, if it has any, and its hint.
type head struct {
	Version
	// number is the last one that is used.
	number int
	hint   hint
	// sum is the hash of the version's file.
	sum uint64
	// foreign is a metadata file of another catalog, in a folder that has no version of this one.
	foreign string
}

func (h head) behind() bool { return h.Metadata != nil && h.hint.number != h.number }

var versionFile = regexp.MustCompile(`^v([1-9][0-9]{0,14})\.metadata\.json$`)

// VersionNumber returns the N of a file vN.metadata.json, or 0.
func VersionNumber(location string) int {
	match := versionFile.FindStringSubmatch(path.Base(location))
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1])
	return number
}

func (b *Bucket) hintOf(name driver.Name) string { return objstore.Join(b.Folder(name), HintFile) }

func (b *Bucket) fileOf(name driver.Name, number int) string {
	return objstore.Join(b.Folder(name), fmt.Sprintf("v%d.metadata.json", number))
}

func (b *Bucket) headAt(name driver.Name, number int, data []byte) head {
	return head{Version: Version{Location: b.fileOf(name, number)}, number: number, sum: xxh3.Hash(data)}
}

func (b *Bucket) lastSeen(name driver.Name) (head, bool) {
	stored, _ := b.heads.Load(name)
	last, seen := stored.(head)
	return last, seen
}

func (b *Bucket) readHint(ctx context.Context, name driver.Name) (hint, error) {
	data, etag, err := b.store.Read(ctx, b.hintOf(name))
	if err != nil {
		return hint{}, object.Except(err, fs.ErrNotExist)
	}
	return parseHint(string(data), etag), nil
}

func parseHint(text, etag string) hint {
	digits, dropped := strings.CutPrefix(strings.TrimSpace(text), droppedPrefix)
	number, err := strconv.ParseUint(digits, 10, 48)
	if err != nil || number == 0 {
		return hint{etag: etag}
	}
	return hint{int(number), dropped, etag}
}

// text has no line end, as some readers would make that part of a file's name.
func (h hint) text() string {
	if h.dropped {
		return droppedPrefix + strconv.Itoa(h.number)
	}
	return strconv.Itoa(h.number)
}

// moveHint returns fs.ErrExist if the hint is no longer as it was read.
func (b *Bucket) moveHint(ctx context.Context, name driver.Name, from, to hint) error {
	return b.store.PutIf(ctx, b.hintOf(name), []byte(to.text()), from.etag)
}

// find returns a table's head, and refuses a folder that is another catalog's.
func (b *Bucket) find(ctx context.Context, name driver.Name) (head, error) {
	now, err := b.search(ctx, name)
	if err != nil {
		return head{}, err
	}
	if now.foreign != "" {
		return head{}, b.notOurs(now.foreign)
	}
	b.heads.Store(name, now)
	return now, nil
}

// search follows the hint. Whatever else than the hinted version it comes to counts only if the hint
// has not passed it meanwhile.
func (b *Bucket) search(ctx context.Context, name driver.Name) (head, error) {
	from, err := b.readHint(ctx, name)
	for err == nil {
		var now head
		now, err = b.follow(ctx, name, from)
		if err == nil && now.number == from.number && (now.Metadata != nil || from.dropped || from.number == 0 && now.foreign == "") {
			now.hint = from
			return now, nil
		}
		if object.Except(err, fs.ErrNotExist) != nil {
			break
		}
		failure := err
		now.hint, err = b.readHint(ctx, name)
		if err != nil {
			break
		}
		if now.hint == from || failure == nil && now.Metadata != nil && now.hint.number <= now.number && !now.hint.dropped {
			return now, failure
		}
		from = now.hint
	}
	return head{}, err
}

// follow reads the newest version, starting at a hint. A listing stands in for one that leads nowhere.
func (b *Bucket) follow(ctx context.Context, name driver.Name, from hint) (head, error) {
	if from.number > 0 {
		now, err := b.newestFrom(ctx, name, from)
		if !errors.Is(err, fs.ErrNotExist) {
			return now, err
		}
	}
	var listed hint
	var foreign string
	for file, err := range b.store.List(ctx, b.Folder(name)) {
		if err != nil {
			return head{}, err
		}
		if number := VersionNumber(file.Location); objstore.Same(file.Location, b.fileOf(name, number)) {
			listed.number = max(listed.number, number)
		} else if metadataFile.MatchString(file.Location) {
			foreign = file.Location
		}
	}
	if listed.number > 0 {
		return b.newestFrom(ctx, name, listed)
	}
	if from.number > 0 && foreign == "" {
		return head{}, errs.Hint(errs.New(nil, "table %s has lost its metadata: %s: %w", name, b.fileOf(name, from.number), fs.ErrNotExist),
			"Put that file back. To give the table up, delete its folder.")
	}
	return head{foreign: foreign}, nil
}

// newestFrom reads versions until there is no next one.
func (b *Bucket) newestFrom(ctx context.Context, name driver.Name, from hint) (head, error) {
	// The hinted version is nearly always the newest, so it is read while the next is looked for.
	var hinted, data []byte
	var hintedErr error
	var reading sync.WaitGroup
	defer reading.Wait()
	if !from.dropped {
		reading.Go(func() { hinted, _, hintedErr = b.store.Read(ctx, b.fileOf(name, from.number)) })
	}
	number := from.number
	for ; ; number++ {
		next, _, err := b.store.Read(ctx, b.fileOf(name, number+1))
		if errors.Is(err, fs.ErrNotExist) {
			break
		}
		if err != nil {
			return head{}, err
		}
		data = next
	}
	if number > from.number {
		return b.parse(name, number, data)
	}
	if from.dropped {
		return head{number: number}, nil
	}
	reading.Wait()
	if hintedErr != nil {
		return head{}, hintedErr
	}
	return b.parse(name, number, hinted)
}

func (b *Bucket) parse(name driver.Name, number int, data []byte) (_ head, err error) {
	now := b.headAt(name, number, data)
	if last, _ := b.lastSeen(name); last.Location == now.Location && last.sum == now.sum {
		now.Metadata = last.Metadata
		return now, nil
	}
	now.Metadata, err = parseMetadata(data)
	if err != nil {
		return head{}, fmt.Errorf("table %s: reading %s: %w", name, now.Location, err)
	}
	return now, nil
}
