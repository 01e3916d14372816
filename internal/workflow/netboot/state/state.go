// Package state is the boot server's memory of which machines are installed.
//
// Forgetting one means writing over its disk. So every change reaches the disk
// before it counts, and a file that cannot be read is an error, never a gap.
//
//	DIR/server.json       the cluster's name, and the key behind config URLs
//	DIR/machines/ID.json  one Record
package state

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/workflow/netboot"
)

const version = 1

// A Record is what is known of one machine.
type Record struct {
	Node string        `json:"node"`
	Pool bool          `json:"pool,omitzero"`
	MACs []netboot.MAC `json:"macs"`
	// UUID tells one machine from another when it boots from a card that is not listed.
	UUID string `json:"uuid,omitzero"`
	// Generation counts reinstalls. Each gets a new config URL.
	Generation int       `json:"generation,omitzero"`
	Installed  time.Time `json:"installed,omitzero"`
}

type header struct {
	Version int    `json:"version"`
	Cluster string `json:"cluster"`
	Key     string `json:"key"`
}

// A Store holds records by ID. It is not safe for concurrent use.
type Store struct {
	Key     string // random and secret
	Records map[string]Record

	dir *os.File // locked; nil for a store in memory
}

// InMemory returns a store that lasts as long as the process.
func InMemory() *Store { return &Store{Key: rand.Text(), Records: map[string]Record{}} }

// Open locks and reads a cluster's state folder, creating it if need be.
func Open(path, cluster string) (*Store, error) {
	if err := os.MkdirAll(filepath.Join(path, "machines"), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := InMemory()
	s.dir = dir
	if err := s.load(cluster); err != nil {
		dir.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) load(cluster string) error {
	err := syscall.Flock(int(s.dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	switch {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return fmt.Errorf("%s is in use by another parbake serve", s.dir.Name())
	case err != nil:
		return fmt.Errorf("lock %s: %w", s.dir.Name(), err)
	}
	if err := s.loadHeader(cluster); err != nil {
		return err
	}
	entries, err := os.ReadDir(filepath.Join(s.dir.Name(), "machines"))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		id, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if !isRecord || strings.HasPrefix(id, ".") {
			continue
		}
		var record Record
		if err := read(s.recordPath(id), &record); err != nil {
			return err
		}
		if record.Node == "" {
			return fmt.Errorf("%s is damaged: it names no node", s.recordPath(id))
		}
		s.Records[id] = record
	}
	return nil
}

func (s *Store) loadHeader(cluster string) error {
	path := filepath.Join(s.dir.Name(), "server.json")
	var h header
	err := read(path, &h)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return write(path, header{Version: version, Cluster: cluster, Key: s.Key}, 0o600)
	case err != nil:
		return err
	case h.Version > version:
		return fmt.Errorf("%s has version %d and this parbake reads version %d: upgrade parbake",
			path, h.Version, version)
	case h.Key == "":
		return fmt.Errorf("%s is damaged: it has no key", path)
	case h.Cluster != cluster:
		return fmt.Errorf("%s belongs to cluster %q, not %q: give each cluster a state folder of its own",
			path, h.Cluster, cluster)
	}
	s.Key = h.Key
	_, err = output.KeepExistingOutOfGit(path)
	return err
}

// Put stores a record. If it fails, the store is as it was.
func (s *Store) Put(id string, record Record) error {
	if s.dir != nil {
		if err := write(s.recordPath(id), record, 0o644); err != nil {
			return err
		}
	}
	s.Records[id] = record
	return nil
}

// Close unlocks the folder.
func (s *Store) Close() error {
	if s.dir == nil {
		return nil
	}
	return s.dir.Close()
}

func (s *Store) recordPath(id string) string {
	return filepath.Join(s.dir.Name(), "machines", id+".json")
}

func read(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

func write(path string, value any, mode fs.FileMode) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := output.WriteFile(path, append(data, '\n'), mode); err != nil {
		return err
	}
	// The new name outlasts a power cut only once its folder is synced.
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
