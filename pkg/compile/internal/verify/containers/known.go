package containers

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/parbake/parbake/pkg/compile/internal/containerd/config"
)

// A kind is the type of a value, in the words that messages use.
type kind string

const (
	anything kind = ""
	boolean  kind = "true or false"
	number   kind = "a whole number"
	text     kind = "text in quotes"
	duration kind = "a duration in quotes, like \"5m\""
	texts    kind = "a list of texts in quotes"
	table    kind = "a table"
)

// A series is the releases of containerd that have a key.
type series int

const (
	both series = iota
	only1
	only2
)

// A knownKey is a key or a table of containerd's config, under the name that it has in version 2.
type knownKey struct {
	name   config.Key
	kind   kind
	series series
	// children are by their names in lower case.
	children map[string]*knownKey
}

// knownKeys are from the toml tags of the server's and the CRI plugin's config.go, in containerd 1.7.24 and 2.1.5.
var knownKeys = sync.OnceValue(func() *knownKey {
	root := &knownKey{kind: table}
	root.addServer()
	root.addCRI()
	return root
})

func (k *knownKey) addServer() {
	k.add(both, number, "version oom_score")
	k.add(both, text, "root state temp")
	k.add(both, texts, "disabled_plugins required_plugins imports")
	k.open("grpc").
		add(both, text, "address tcp_address tcp_tls_ca tcp_tls_cert tcp_tls_key").
		add(both, number, "uid gid max_recv_message_size max_send_message_size")
	k.open("ttrpc").add(both, text, "address").add(both, number, "uid gid")
	k.open("debug").add(both, text, "address level format").add(both, number, "uid gid")
	k.open("metrics").add(both, text, "address").add(both, boolean, "grpc_histogram")
	k.open("cgroup").add(both, text, "path")
	k.open("timeouts").add(both, duration, config.Any)
	k.open("proxy_plugins", config.Any).add(both, text, "type address platform")
	k.open("stream_processors", config.Any).add(both, text, "returns path").add(both, texts, "accepts args env")
}

func (k *knownKey) addCRI() {
	cri := k.open(config.CRI()...).
		add(both, boolean, `disable_tcp_service enable_tls_streaming enable_selinux disable_apparmor enable_cdi
			restrict_oom_score_adj disable_proc_mount tolerate_missing_hugetlb_controller disable_hugetlb_controller
			device_ownership_from_security_context ignore_image_defined_volumes netns_mounts_under_state_dir
			enable_unprivileged_ports enable_unprivileged_icmp image_pull_with_sync_fs`).
		add(both, number, `selinux_category_range stats_collect_period max_container_log_line_size
			max_concurrent_downloads`).
		add(both, text, "stream_server_address stream_server_port sandbox_image unset_seccomp_profile").
		add(both, duration, "stream_idle_timeout image_pull_progress_timeout drain_exec_sync_io_timeout").
		add(both, texts, "cdi_spec_dirs ignore_deprecation_warnings").
		add(only1, boolean, "systemd_cgroup disable_cgroup")
	cri.open("image_decryption").add(both, text, "key_model")
	cri.open("x509_key_pair_streaming").add(both, text, "tls_cert_file tls_key_file")
	cri.open("cni").
		add(both, text, "bin_dir conf_dir conf_template ip_pref").
		add(both, number, "max_conf_num").
		add(both, boolean, "setup_serially").
		add(both, texts, "bin_dirs"). // the merge gives containerd 1.7 the first of them
		add(only2, boolean, "use_internal_loopback")

	cri.open("containerd").
		add(both, text, "snapshotter default_runtime_name").
		add(both, boolean, `disable_snapshot_annotations discard_unpacked_layers
			ignore_blockio_not_enabled_errors ignore_rdt_not_enabled_errors`).
		add(only1, boolean, "no_pivot").
		add(only1, anything, "default_runtime untrusted_workload_runtime")
	cri.open("containerd", "runtimes", config.Any).
		add(both, text, "runtime_type runtime_path base_runtime_spec cni_conf_dir snapshotter sandbox_mode").
		add(both, texts, "pod_annotations container_annotations").
		add(both, boolean, "privileged_without_host_devices privileged_without_host_devices_all_devices_allowed").
		add(both, number, "cni_max_conf_num").
		add(only1, text, "runtime_engine runtime_root").
		add(only2, text, "io_type").
		add(only2, boolean, "cgroup_writable").
		open("options").add(both, anything, "SystemdCgroup BinaryName")

	registry := cri.open("registry").add(both, text, "config_path").add(both, anything, "headers auths")
	registry.open("mirrors", config.Any).add(both, texts, "endpoint")
	registry.open("configs", config.Any).
		add(only1, anything, "tls").
		open("auth").add(both, text, "username password auth identitytoken")

	k.open(config.Plugin(config.RuntimePlugin)...)
	k.open(config.Plugin(config.ImagesPlugin)...).
		add(only2, boolean, "use_local_image_pull").
		add(only2, number, "concurrent_layer_fetch_buffer").
		add(only2, anything, "pinned_images runtime_platforms")
}

// open returns a table within k, and makes it if there is none.
func (k *knownKey) open(parts ...string) *knownKey {
	for _, part := range parts {
		if k.children[strings.ToLower(part)] == nil {
			k.add(both, table, part)
		}
		k = k.children[strings.ToLower(part)]
	}
	return k
}

func (k *knownKey) add(in series, of kind, names string) *knownKey {
	if k.children == nil {
		k.children = map[string]*knownKey{}
	}
	for name := range strings.FieldsSeq(names) {
		k.children[strings.ToLower(name)] = &knownKey{name: k.name.Child(name), kind: of, series: in}
	}
	return k
}

func (k *knownKey) child(part string) *knownKey {
	if child := k.children[strings.ToLower(part)]; child != nil {
		return child
	}
	return k.children[config.Any]
}

// follow returns the deepest known key on the way to a name.
func (k *knownKey) follow(name config.Key) *knownKey {
	for _, part := range name {
		child := k.child(part)
		if child == nil {
			break
		}
		k = child
	}
	return k
}

func (k *knownKey) childNames() (names []string) {
	for _, part := range slices.Sorted(maps.Keys(k.children)) {
		names = append(names, k.children[part].name[len(k.name)])
	}
	return names
}

// find returns a key of that name at any depth below k.
func (k *knownKey) find(part string) *knownKey {
	found := k.children[strings.ToLower(part)]
	for _, child := range k.children {
		if found == nil {
			found = child.find(part)
		}
	}
	return found
}
