// Package export writes targets as files for a site's own boot server.
package export

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/workflow/artifact"
	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// A Format is the layout that one kind of boot server reads.
type Format interface {
	// mirrorDir is the folder of the OS files, on disk and below the export's URL.
	mirrorDir() string
	// shared returns the files that belong to no node.
	shared(e *Export) []file
	// configURL is where a target will find its config.
	configURL(e *Export, t *netboot.Target) string
	// configInitrdPath is the file, on disk and below the export's URL, that holds a node's config as an initrd.
	configInitrdPath(e *Export, node string) string
	// files returns those of one target.
	files(e *Export, t *netboot.Target, boot netboot.Boot, config []byte) ([]file, error)
	// paths returns the names that files may use for a node.
	paths(e *Export, n *cluster.Node) []string
	// owns reports whether an export may remove a file that an earlier one wrote.
	owns(e *Export, path string) bool
}

type file struct {
	path string
	mode fs.FileMode
	data []byte
}

func public(path string, data []byte) file  { return file{path, 0o644, data} }
func private(path string, data []byte) file { return file{path, 0o600, data} }

// Options say what to export.
type Options struct {
	Format  Format
	Cluster *cluster.Cluster
	Targets []*netboot.Target
	// Untouched are the nodes whose files from an earlier export stay.
	Untouched []*cluster.Node
	// URL is the address at which machines will reach the files.
	URL   netboot.URL
	Cache artifact.Cache
}

// An Export is checked and ready to write.
type Export struct {
	Options
	// Mirror is the address from which machines load the OS.
	Mirror netboot.URL
	// Notes are worth telling the user, and ask for no change.
	Notes []string

	copies []string // paths in the cache
}

// New works out where machines get their files, and checks that they can.
func New(opts Options) (*Export, diag.List) {
	var problems diag.List
	own := opts.URL.Dir(opts.Format.mirrorDir())
	mirror, err := netboot.ParseURL(cmp.Or(opts.Cluster.Artifacts.Mirror, string(own)))
	if err != nil {
		problems.Errorf(opts.Cluster.Source("artifacts.mirror"), "artifacts.mirror", "%v", err)
		return nil, problems
	}
	e := &Export{Options: opts, Mirror: mirror}
	for _, t := range e.Targets {
		if err := e.boot(t).Check(); err != nil {
			problems.Errorf(diag.Position{}, "", "%s: %v", t.Name, err)
		}
	}
	if slices.ContainsFunc(e.Targets, (*netboot.Target).Installs) {
		e.Notes = append(e.Notes,
			"a node with an installDisk is erased at every network boot; put its disk first in the boot order")
	}
	if e.Format == IPXE && mirror.TLS() {
		e.Notes = append(e.Notes,
			"there are no files for PXELINUX and GRUB, which cannot load the OS from "+string(mirror))
	}
	if mirror != own {
		e.Notes = append(e.Notes, "machines will load the OS from artifacts.mirror, "+string(mirror))
	} else if missing := e.takeFromCache(); len(missing) > 0 {
		problems.Add(rule.BootFilesMissing.Problem(diag.Position{}, "",
			"the export lacks files that machines will ask for at %s; "+
				"run parbake fetch --os-image pxe and export again\n  %s",
			mirror, strings.Join(missing, "\n  ")))
	}
	return e, problems
}

// takeFromCache chooses the files that make the export its own mirror.
func (e *Export) takeFromCache() (missing []string) {
	needed := map[string]bool{}
	for _, t := range e.Targets {
		for _, path := range t.Files.All() {
			needed[path] = true
		}
	}
	if e.Cluster.Artifacts.Mirror != "" {
		// Nodes that boot some other way download from here too.
		for _, a := range compile.NeedsOf(e.Cluster).Downloads {
			needed[a.Path] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(needed)) {
		if e.Cache.Has(path) {
			e.copies = append(e.copies, path)
		} else {
			missing = append(missing, path)
		}
	}
	return missing
}

func (e *Export) boot(t *netboot.Target) netboot.Boot {
	if t.OfflineInitramfs {
		initrd := e.URL.Join(e.Format.configInitrdPath(e, t.Name))
		return t.Boot(netboot.Source{Mirror: e.Mirror, Config: initrd, ConfigInInitrd: true})
	}
	return e.bootWithConfigURL(t)
}

func (e *Export) bootWithConfigURL(t *netboot.Target) netboot.Boot {
	return t.Boot(netboot.Source{Mirror: e.Mirror, Config: e.Format.configURL(e, t)})
}

func (e *Export) filesOf(t *netboot.Target) ([]file, error) {
	config, err := t.Ignition(netboot.Installer{Mirror: e.Mirror})
	if err != nil {
		return nil, err
	}
	files, err := e.Format.files(e, t, e.boot(t), config)
	if err != nil || !t.OfflineInitramfs {
		return files, err
	}
	initrd, err := t.ConfigInitrd(config)
	return append(files, private(e.Format.configInitrdPath(e, t.Name), initrd)), err
}

// isDownload reports whether a path holds a copy from the cache.
func (e *Export) isDownload(name string) bool {
	configs := path.Dir(e.Format.configInitrdPath(e, "any"))
	return strings.HasPrefix(name, e.Format.mirrorDir()+"/") && path.Dir(name) != configs
}

// Write replaces the export in a folder, and returns the files that it removed.
func (e *Export) Write(ctx context.Context, dir string, options outdir.Options) (removed []string, err error) {
	out, err := outdir.Open(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, out.Close()) }()

	if err := stage(out, e.Format.shared(e)); err != nil {
		return nil, err
	}
	for _, t := range e.Targets {
		files, err := e.filesOf(t)
		if err != nil {
			return nil, err
		}
		if err := stage(out, files); err != nil {
			return nil, err
		}
	}
	for _, path := range e.copies {
		if err := out.Copy(e.Format.mirrorDir()+"/"+path, e.Cache.File(path)); err != nil {
			return nil, err
		}
	}

	kept := map[string]bool{}
	for _, n := range e.Untouched {
		kept[e.Format.configInitrdPath(e, n.Name)] = true
		for _, path := range e.Format.paths(e, n) {
			kept[path] = true
		}
	}
	return out.Commit(func(path string) bool {
		// OS files stay: an untouched node or another cluster may boot them, and
		// a cache that has been emptied is no reason to take them away.
		return !kept[path] && !e.isDownload(path) && e.Format.owns(e, path)
	})
}

func stage(out *outdir.Writer, files []file) error {
	for _, f := range files {
		if err := out.Write(f.path, f.data, f.mode); err != nil {
			return err
		}
	}
	return nil
}
