package server

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (s *Server) openCache(opts Options) (err error) {
	needed := map[string]bool{}
	for _, t := range opts.Targets {
		for _, name := range t.Files.All() {
			needed[name] = true
		}
	}
	// A cache that does not open lacks every file, and the remedy is the same.
	s.site.Cache, err = os.OpenRoot(opts.CacheDir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(needed)), func(name string) bool {
		if s.site.Cache == nil {
			return false
		}
		info, err := s.site.Cache.Stat(filepath.FromSlash(name))
		return err == nil && info.Mode().IsRegular()
	})
	if len(missing) > 0 {
		return fmt.Errorf("the cache %s lacks OS files: run parbake fetch --os-image pxe\n  %s", opts.CacheDir, strings.Join(missing, "\n  "))
	}
	if err != nil {
		return err
	}
	for _, path := range opts.Private {
		if path != "" && within(opts.CacheDir, path) {
			return fmt.Errorf("%s is inside the cache %s, all of which is served: keep the cache in a folder of its own", path, opts.CacheDir)
		}
	}
	return nil
}

// within reports whether a path, which need not exist, lies below a folder. It
// compares files and not names, so links and letter case do not mislead it.
func within(folder, path string) bool {
	want, folderErr := os.Stat(folder)
	path, pathErr := filepath.Abs(path)
	if folderErr != nil || pathErr != nil {
		return false
	}
	for {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, want) {
			return true
		}
		if filepath.Dir(path) == path {
			return false
		}
		path = filepath.Dir(path)
	}
}
