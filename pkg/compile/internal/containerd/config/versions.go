package config

import (
	"slices"
	"strings"
)

// The CRI plugin is one in version 2, and three in version 3.
const (
	CRIPlugin     = "io.containerd.grpc.v1.cri"
	RuntimePlugin = "io.containerd.cri.v1.runtime"
	ImagesPlugin  = "io.containerd.cri.v1.images"
)

// A move is a key or a table in versions 2 and 3.
type move struct{ v2, v3 Key }

// moves are those of each ConfigMigration in containerd 2.1.5. The first that matches applies.
var moves = []move{
	{CRI("sandbox_image"), Plugin(ImagesPlugin, "pinned_images", "sandbox")},
	toImages("registry"),
	toImages("image_decryption"),
	toImages("max_concurrent_downloads"),
	toImages("image_pull_progress_timeout"),
	toImages("image_pull_with_sync_fs"),
	toImages("stats_collect_period"),
	toImages("containerd", "snapshotter"),
	toImages("containerd", "disable_snapshot_annotations"),
	toImages("containerd", "discard_unpacked_layers"),
	stays(CRI("disable_tcp_service")),
	stays(CRI("stream_server_address")),
	stays(CRI("stream_server_port")),
	stays(CRI("stream_idle_timeout")),
	stays(CRI("enable_tls_streaming")),
	stays(CRI("x509_key_pair_streaming")),
	// Newer than 2.1, and not the setting of that name in version 2.
	stays(Plugin(RuntimePlugin, "stats_collect_period")),
	{
		CRI("containerd", "runtimes", Any, "sandbox_mode"),
		Plugin(RuntimePlugin, "containerd", "runtimes", Any, "sandboxer"),
	},
	{CRI(), Plugin(RuntimePlugin)},
	{Plugin("io.containerd.monitor.v1.cgroups"), Plugin("io.containerd.monitor.task.v1.cgroups")},
	{Plugin("io.containerd.internal.v1.restart"), Plugin("io.containerd.monitor.container.v1.restart")},
}

func toImages(parts ...string) move {
	return move{CRI(parts...), Plugin(ImagesPlugin, parts[len(parts)-1])}
}

func stays(k Key) move { return move{k, k} }

// In returns the key that a version gives to the name of a setting.
func (k Key) In(version int) Key {
	if version >= 3 {
		for _, m := range moves {
			if k.Under(m.v2) {
				return k.moved(m.v2, m.v3)
			}
		}
	}
	return k
}

// name returns the key as version 2 has it. One that is new in version 3 may stay as it is.
func (k Key) name() Key {
	if k.Under(Plugin(Any)) {
		k = Plugin(pluginName(k[1]), k[2:]...)
	}
	for _, m := range moves {
		if k.Under(m.v3) {
			return k.moved(m.v3, m.v2)
		}
	}
	return k
}

// moved replaces the start of the key. Any has the same place in both patterns.
func (k Key) moved(from, to Key) Key {
	moved := to.Child(k[len(from):]...)
	if i := slices.Index(to, Any); i >= 0 {
		moved[i] = k[i]
	}
	return moved
}

// version1Plugins are from v1MigratePluginName in containerd 2.1.5.
var version1Plugins = map[string]string{
	"cri":       CRIPlugin,
	"cgroups":   "io.containerd.monitor.v1.cgroups",
	"linux":     "io.containerd.runtime.v1.linux",
	"scheduler": "io.containerd.gc.v1.scheduler",
	"bolt":      "io.containerd.metadata.v1.bolt",
	"task":      "io.containerd.runtime.v2.task",
	"opt":       "io.containerd.internal.v1.opt",
	"restart":   "io.containerd.internal.v1.restart",
	"tracing":   "io.containerd.internal.v1.tracing",
	"otlp":      "io.containerd.tracing.processor.v1.otlp",
	"aufs":      "io.containerd.snapshotter.v1.aufs",
	"btrfs":     "io.containerd.snapshotter.v1.btrfs",
	"devmapper": "io.containerd.snapshotter.v1.devmapper",
	"native":    "io.containerd.snapshotter.v1.native",
	"overlayfs": "io.containerd.snapshotter.v1.overlayfs",
	"zfs":       "io.containerd.snapshotter.v1.zfs",
}

// pluginName gives a plugin of version 1 its full name, and leaves any other as it is.
func pluginName(name string) string {
	if full, known := version1Plugins[name]; known {
		return full
	}
	if IsShortName(name) && strings.HasSuffix(name, "-service") {
		return "io.containerd.service.v1." + name
	}
	return name
}

// IsShortName reports whether a plugin is named as in version 1.
func IsShortName(plugin string) bool { return !strings.Contains(plugin, ".") }

// Plugins returns the full names in a setting such as disabled_plugins.
func (s Setting) Plugins() []string {
	names := s.Strings()
	for i, name := range names {
		names[i] = pluginName(name)
	}
	return names
}

// NeedsVersion3 reports whether the setting is written as only containerd 2 can read it.
func (s Setting) NeedsVersion3() bool {
	if version, isNumber := s.Value.(int64); isNumber && s.Name.Is(versionKey) {
		return version >= 3
	}
	return s.Key.Under(runtimeTable) || s.Key.Under(imagesTable) || s.Name.Is(BinDirs)
}

// The names that the merge and the checks share.
var (
	BinDirs     = CRI("cni", "bin_dirs")
	ConfigPath  = CRI("registry", "config_path")
	Mirrors     = CRI("registry", "mirrors", Any)
	RegistryTLS = CRI("registry", "configs", Any, "tls")

	DisabledPlugins = Key{"disabled_plugins"}
	RequiredPlugins = Key{"required_plugins"}
	Imports         = Key{"imports"}

	versionKey   = Key{"version"}
	binDir       = CRI("cni", "bin_dir")
	runtimeTable = Plugin(RuntimePlugin)
	imagesTable  = Plugin(ImagesPlugin)
)
