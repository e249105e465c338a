package files

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/gunzip"
)

// stored reads a file's bytes as they are kept, and counts them.
type stored struct {
	io.ReadCloser
	// ctx ends a read of a stream, which may wait for ever.
	ctx      context.Context
	isStream bool
	count    atomic.Int64
	err      error
}

func (s *stored) Read(p []byte) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	switch {
	case s.ctx.Err() != nil:
		s.err = s.ctx.Err()
	case s.isStream:
		n, s.err = s.wait(p)
	default:
		n, s.err = s.ReadCloser.Read(p)
	}
	s.count.Add(int64(n))
	return n, s.err
}

// wait leaves the read behind if ctx ends. It may still write to p, which nobody uses after an error.
func (s *stored) wait(p []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = s.ReadCloser.Read(p)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-s.ctx.Done():
		return 0, s.ctx.Err()
	}
}

// content reads a file's bytes with any compression undone, and takes their digest.
type content struct {
	*bufio.Reader
	stored *stored
	packed *bufio.Reader // reads stored
	hash   *xxh3.Hasher
	// unpacker is nil unless the bytes are compressed.
	unpacker *unpacker
}

// mostWindow is the largest zstd window that is read: that of `zstd --long`.
const mostWindow = 128 << 20

func (u *setup) openContent(ctx context.Context, e entry) (c *content, err error) {
	c = &content{stored: &stored{ctx: ctx, isStream: e.once}, hash: xxh3.New()}
	switch {
	case e.open != nil:
		c.stored.ReadCloser, err = e.open()
	case e.asListed:
		c.stored.ReadCloser, err = u.openAsListed(ctx, e)
	default:
		c.stored.ReadCloser, err = u.store.Get(ctx, e.Location)
	}
	if err != nil {
		return nil, err
	}
	plain, err := c.unpack(e.name)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.Reader = bufio.NewReaderSize(io.TeeReader(plain, c.hash), magicSize)
	return c, nil
}

// startsWith waits for no more bytes than it takes to tell.
func startsWith(r *bufio.Reader, prefix string) bool {
	for n := 1; n <= len(prefix); n++ {
		if first, _ := r.Peek(n); string(first) != prefix[:n] { // an error comes again with the next read
			return false
		}
	}
	return true
}

func (c *content) unpack(name string) (io.Reader, error) {
	source := bufio.NewReaderSize(c.stored, magicSize)
	c.packed = source
	u := &unpacker{name: name, stored: c.stored}
	var err error
	switch {
	case startsWith(source, "\x1F\x8B"), source.Buffered() < 2 && strings.HasSuffix(name, ".gz"):
		decoder := gunzip.NewReader(source)
		u.codec, u.Reader = "gzip", decoder
		if !c.stored.isStream { // a read of which may have been left behind
			u.release = decoder.Close
		}
	case startsWith(source, "\x28\xB5\x2F\xFD"), startsWith(source, "\x50\x2A\x4D\x18"), source.Buffered() < 4 && strings.HasSuffix(name, ".zst"):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(mostWindow)); err == nil {
			u.codec, u.Reader, u.release = "zstd", decoder, decoder.Close
		}
	default:
		return source, nil
	}
	c.unpacker = u
	if err != nil {
		return nil, u.refusal(err)
	}
	return u, nil
}

// unpacker tells a broken compressed stream from a failure to fetch it.
type unpacker struct {
	io.Reader
	name, codec string
	stored      *stored
	read        int64
	err         error
	// release frees the decoder's memory. It may be nil.
	release  func()
	released sync.Once
}

func (u *unpacker) close() {
	if u != nil && u.release != nil {
		u.released.Do(u.release)
	}
}

func (u *unpacker) Read(p []byte) (n int, err error) {
	if u.err != nil {
		return 0, u.err
	}
	n, u.err = u.Reader.Read(p)
	if u.read += int64(n); u.err != nil && (u.err != io.EOF || u.stored.count.Load() == 0) { //nolint:errorlint // as io.Reader has it
		u.err = u.refusal(u.err)
	}
	if u.err != nil {
		u.close()
	}
	return n, u.err
}

func (u *unpacker) refusal(err error) error {
	if u.stored.err != nil && u.stored.err != io.EOF { //nolint:errorlint // as io.Reader has it
		return u.stored.err
	}
	what := "broken (" + err.Error() + ")"
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		what = "cut off"
	}
	return errs.Hint(errs.Validation("%s: its %s stream is %s at byte %d, after %d bytes of content",
		u.name, u.codec, what, u.stored.count.Load(), u.read), "Export or copy it again.")
}

func (c *content) compressed() bool { return c.unpacker != nil }

// buffered counts the stored bytes that have been read, and not passed on.
func (c *content) buffered() int { return c.packed.Buffered() + c.Buffered() }

// digest reads what is left, and returns the digest of it all.
func (c *content) digest() (string, error) {
	for buffer := make([]byte, 512); ; {
		n, err := c.Read(buffer)
		if err == io.EOF { //nolint:errorlint // as io.Reader has it
			return digestOf(c.hash), nil
		} else if err != nil {
			return "", err
		}
		if n == len(buffer) && n < 128<<10 {
			buffer = make([]byte, 4*n)
		}
	}
}

func digestOf(hash *xxh3.Hasher) string {
	sum := hash.Sum128().Bytes()
	return "xxh128:" + hex.EncodeToString(sum[:])
}

func (c *content) Close() error {
	c.unpacker.close()
	return c.stored.Close()
}

// Plain returns a stream as UTF-8, with any compression undone. It waits only for the first bytes.
func Plain(ctx context.Context, settings Settings, stream io.Reader) (io.ReadCloser, error) {
	u, entries, err := Stream(settings, stream).(*source).entries(ctx)
	if err != nil {
		return nil, err
	}
	c, err := u.openContent(ctx, entries[0])
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{c.text(u), c}, nil
}
