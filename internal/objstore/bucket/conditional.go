package bucket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// writeIf names a conditional write in messages.
const writeIf = "conditionally write"

// Read returns a whole object, and its version.
func (s *Store) Read(ctx context.Context, at string) ([]byte, string, error) {
	key, err := s.parseObject(at)
	if err != nil {
		return nil, "", err
	}
	body, version, err := s.client.Get(ctx, key, "")
	if err != nil {
		return nil, "", s.failure(ctx, "read", key, broken(err))
	}
	defer func() { _ = body.Close() }()
	data, err := io.ReadAll(body)
	return data, version, s.failure(ctx, "read", key, err)
}

// PutIf writes an object that has this version, or with none, one that does not exist.
func (s *Store) PutIf(ctx context.Context, at string, data []byte, version string) error {
	key, err := s.parseObject(at)
	if err != nil {
		return err
	}
	err = s.send(ctx, writeIf, key, bytes.NewReader(data), int64(len(data)), func(body Body) error {
		return s.client.Put(ctx, key, body, Condition{Absent: version == "", Version: version})
	})
	if version != "" && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is gone, and so has another version: %w", at, fs.ErrExist)
	}
	return err
}

// Folders returns the names of the folders directly in a folder.
func (s *Store) Folders(ctx context.Context, folder string) (names []string, _ error) {
	for name, err := range below(ctx, s, "list", folder, func(prefix Key, token string) ([]string, string, error) {
		page, next, err := s.client.Folders(ctx, prefix, token)
		for i, found := range page {
			page[i] = strings.TrimSuffix(strings.TrimPrefix(found, prefix.Name), "/")
		}
		return page, next, err
	}) {
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}
