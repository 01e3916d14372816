package containers_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/mistake"
	"github.com/parbake/parbake/internal/rulecase"
)

// releases are cluster files by their containerd.
var releases = map[string]string{
	"1.7": "nodes: [" + controlPlane + ", {name: w1, ip: 192.0.2.21, osChannel: lts}]\n",
	"2.1": "nodes: [" + controlPlane + ", {name: w1, ip: 192.0.2.21}]\n",
}

const (
	controlPlane = "{name: cp1, ip: 192.0.2.11, roles: [control-plane]}"
	withLogin    = "artifacts: {registries: {r.example: {username: me, password: swordfish}}}\n"
	dropInEntry  = "    - {path: /etc/containerd/conf.d/%s, contents: {local: %[1]s}}\n"
	dump         = "containerd --config /etc/containerd/config.toml config dump"
)

// withDropIns returns the sandbox of a worker that has these files in conf.d.
func withDropIns(t *testing.T, cluster string, dropIns map[string]string) *sandbox {
	t.Helper()
	files := rulecase.Files{rulecase.ClusterFile: cluster, rulecase.Snippet: "storage:\n  files:\n"}
	for _, name := range slices.Sorted(maps.Keys(dropIns)) {
		files[name] = dropIns[name]
		files[rulecase.Snippet] += fmt.Sprintf(dropInEntry, name)
	}
	form := mistake.Form{Case: rulecase.Case{Node: "w1"}, Files: files.Completed()}
	form.Cluster(t).Run(t, "validate", rulecase.ClusterFile)
	return newSandbox(t, nodeOf(t, form))
}

func (s *sandbox) run(t *testing.T, script string) string {
	t.Helper()
	out, err := s.try(script)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func onReleases(t *testing.T, test func(t *testing.T, cluster string)) {
	for release, cluster := range releases {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			test(t, cluster)
		})
	}
}

// ours are parbake's settings, in either containerd's dump.
var ours = []string{
	`SystemdCgroup = true`,
	`config_path = ./etc/containerd/certs.d.\n`,
	`sandbox(_image)? = .registry.k8s.io/pause:3\.10\.\d`,
	`bin_dirs? = \[?./opt/cni/bin`,
	`password = .swordfish`,
}

func expectSettings(t *testing.T, dumped string, patterns []string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(dumped) {
			t.Errorf("containerd has no %s", pattern)
		}
	}
}

const (
	inVersion2 = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
max_container_log_line_size = 65536
stream_idle_timeout = "7m"
[plugins."io.containerd.grpc.v1.cri".containerd]
discard_unpacked_layers = true
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata]
runtime_type = "io.containerd.kata.v2"
`
	inVersion3 = `version = 3
[plugins.'io.containerd.cri.v1.runtime']
max_container_log_line_size = 65536
containerd.runtimes.kata.runtime_type = 'io.containerd.kata.v2'
[plugins.'io.containerd.cri.v1.images']
discard_unpacked_layers = true
[plugins.'io.containerd.grpc.v1.cri']
stream_idle_timeout = '7m'
`
)

var theirs = []string{
	`max_container_log_line_size = 65536`,
	`stream_idle_timeout = .7m`,
	`discard_unpacked_layers = true`,
	`runtime_type = .io.containerd.kata.v2`,
}

func TestContainerdHasTheSettingsOfBoth(t *testing.T) {
	t.Parallel()
	inVersion1 := strings.NewReplacer(`"io.containerd.grpc.v1.cri"`, "cri", "version = 2\n", "").Replace(inVersion2)
	for name, dropIns := range map[string]map[string]string{
		"version 1": {"site.toml": inVersion1},
		"version 2": {"site.toml": "\ufeff" + strings.ReplaceAll(inVersion2, "\n", "\r\n")},
		"version 3": {"site.toml": inVersion3},
		"version 3 with the names of 2, after another": {
			"10.toml": strings.Replace(inVersion3, "65536", "1", 1),
			"20.toml": strings.Replace(inVersion2, "version = 2", "version = 3", 1),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onReleases(t, func(t *testing.T, cluster string) {
				dumped := withDropIns(t, cluster+withLogin, dropIns).run(t, serve+dump)
				expectSettings(t, dumped, slices.Concat(ours, theirs))
			})
		})
	}
}

// containerd 2 merges files of version 2 without loss, so it can be the reference.
func TestTheMergeIsThatOfContainerd2(t *testing.T) {
	t.Parallel()
	dropIns := map[string]string{
		"10.toml": inVersion2 + `pod_annotations = ["a"]
privileged_without_host_devices = true
sandbox_mode = "shim"
[plugins."io.containerd.monitor.v1.cgroups"]
no_prometheus = true
[plugins."io.containerd.internal.v1.restart"]
interval = "3s"
[plugins."io.containerd.runtime.v2.task"]
sched_core = true
[[plugins."io.containerd.transfer.v1.local".unpack_config]]
platform = "linux/amd64"
[proxy_plugins.remote]
type = "snapshot"
address = "/run/a.sock"
platform = "linux/amd64"
`,
		"20.toml": `version = 2
disabled_plugins = ["io.containerd.snapshotter.v1.zfs"]
proxy_plugins.remote = {type = "snapshot", address = "/run/b.sock"}
[plugins."io.containerd.grpc.v1.cri"]
max_concurrent_downloads = 9
image_pull_progress_timeout = "9m"
containerd.snapshotter = "native"
containerd.runtimes.kata = {pod_annotations = ["b"], privileged_without_host_devices = false}
`,
		"30.toml": "version = 2\ndisabled_plugins = ['io.containerd.snapshotter.v1.btrfs']\n",
	}
	// The CNI folder is a list only where containerd has converted the file itself.
	const settings = dump + ` | grep -v 'bin_dirs\? ='`
	reference := withDropIns(t, releases["2.1"]+withLogin, nil)
	for name, text := range dropIns {
		reference.write(t, "/etc/containerd/conf.d/"+name, text)
	}
	want := strings.Split(reference.run(t, settings), "\n")

	for _, version := range []string{"2", "3"} {
		dropIns["40.toml"] = "version = " + version + "\n"
		got := strings.Split(withDropIns(t, releases["2.1"]+withLogin, dropIns).run(t, settings), "\n")
		if i := firstDifference(got, want); i >= 0 {
			t.Errorf("as version %s, line %d has %q, want %q", version, i+1, got[i:min(i+3, len(got))], want[i:][:1])
		}
	}
}

func firstDifference(got, want []string) int {
	for i := range want {
		if i == len(got) || got[i] != want[i] {
			return i
		}
	}
	return -1
}

// People start from the output of containerd config default. All of its keys must be known, in either release.
func TestEitherDefaultConfigIsADropInForEither(t *testing.T) {
	t.Parallel()
	onReleases(t, func(t *testing.T, source string) {
		defaults := withDropIns(t, source, nil).run(t, "containerd config default")
		defaults = regexp.MustCompile(`(?m)^ *SystemdCgroup = false\n`).ReplaceAllString(defaults, "")
		onReleases(t, func(t *testing.T, cluster string) {
			files := rulecase.Files{
				rulecase.ClusterFile: cluster,
				rulecase.Snippet:     "storage: {files: [{path: /etc/containerd/conf.d/a.toml, contents: {local: a}}]}",
				"a":                  defaults + "\n",
			}
			form := mistake.Form{Case: rulecase.Case{Node: "w1"}, Files: files.Completed()}
			form.Cluster(t).Run(t, "validate", "--strict", rulecase.ClusterFile)
			expectSettings(t, newSandbox(t, nodeOf(t, form)).run(t, serve+dump), ours[:1])
		})
	})
}

func TestAFileThatIsAddedAtRunTimeIsRead(t *testing.T) {
	t.Parallel()
	for _, dropIn := range []string{inVersion2, inVersion3} {
		s := withDropIns(t, releases["2.1"]+withLogin, map[string]string{"site.toml": dropIn})
		s.write(t, "/etc/containerd/conf.d/99-gpu.toml", strings.ReplaceAll(dropIn, "kata", "gpu"))
		expectSettings(t, s.run(t, serve+dump), slices.Concat(ours, theirs, []string{"io.containerd.gpu.v2"}))
	}
}

func TestMirrorsInADropInTakeThePlaceOfConfigPath(t *testing.T) {
	t.Parallel()
	onReleases(t, func(t *testing.T, cluster string) {
		s := withDropIns(t, cluster, map[string]string{"site.toml": `version = 2
[plugins."io.containerd.grpc.v1.cri".registry.mirrors."docker.io"]
endpoint = ["` + lab.RegistryURL + `"]
`})
		serveMirrors(t, s.network)
		s.run(t, serve+"crictl pull busybox")
	})
}

func TestEachRegistryOfAMirrorLogsInAsItself(t *testing.T) {
	t.Parallel()
	registries := map[string]map[string]string{}
	for name, project := range map[string]string{"docker.io": "hub", "registry.k8s.io": "k8s"} {
		registries[name] = map[string]string{
			"mirror":   "http://" + lab.Services + ":5001/v2/" + project,
			"username": robots[project][0],
			"password": robots[project][1],
		}
	}
	pull := func(t *testing.T, registries any, dropIns map[string]string, script string) {
		text, err := json.Marshal(registries)
		if err != nil {
			t.Fatal(err)
		}
		onReleases(t, func(t *testing.T, cluster string) {
			s := withDropIns(t, cluster+"artifacts: {registries: "+string(text)+"}\n", dropIns)
			serveMirrors(t, s.network)
			s.run(t, serve+script)
		})
	}
	t.Run("two logins", func(t *testing.T) {
		pull(t, registries, nil, `
			crictl pull busybox
			crictl pull "$(grep -o 'registry.k8s.io/pause:[0-9.]*' /etc/containerd/config.toml)"`)
	})
	hub := map[string]any{"docker.io": registries["docker.io"]}
	t.Run("a password in config.toml", func(t *testing.T) { pull(t, hub, nil, "crictl pull busybox") })
	t.Run("a password in a merged config.toml", func(t *testing.T) {
		pull(t, hub, map[string]string{"site.toml": "version = 3\n"}, "crictl pull busybox")
	})
}
