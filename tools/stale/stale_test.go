package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/parbake/parbake/internal/part/catalog"
)

func version(major, minor, patch int) catalog.Version {
	return catalog.Version{Major: major, Minor: minor, Patch: patch}
}

func in2027(month time.Month, dayOfMonth int) time.Time {
	return time.Date(2027, month, dayOfMonth, 0, 0, 0, 0, time.UTC)
}

// auditOf serves testdata/upstream.txtar, after replacing pairs of strings in its names and texts.
func auditOf(t *testing.T, replacements ...string) *audit {
	text, err := os.ReadFile("testdata/upstream.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := http.NewServeMux()
	for _, file := range txtar.Parse([]byte(strings.NewReplacer(replacements...).Replace(string(text)))).Files {
		files.HandleFunc("/"+file.Name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(file.Data) })
	}
	server := httptest.NewServer(files)
	t.Cleanup(server.Close)
	const api = "kubeadm.k8s.io/v1beta4"
	return &audit{
		upstream: upstream{mirror: server.URL},
		checked:  in2027(time.July, 1),
		today:    in2027(time.August, 1),
		kubernetes: []catalog.KubernetesMinor{
			{
				Default: version(1, 36, 10), EndOfSupport: in2027(time.June, 28),
				Pause: "3.10.1", CoreDNS: "v1.14.2", KubeadmAPI: api, Crictl: version(1, 36, 0),
			},
			{
				Default: version(1, 37, 3), EndOfSupport: in2027(time.October, 28),
				Pause: "3.10.2", CoreDNS: "v1.14.6", KubeadmAPI: api, Crictl: version(1, 36, 0),
			},
		},
		etcd:       []catalog.Version{version(3, 6, 18), version(3, 7, 5)},
		flannel:    version(0, 28, 11),
		flannelCNI: version(1, 10, 0),
		cniPlugins: version(1, 10, 0),
	}
}

func expectOneLine(t *testing.T, a *audit, wantCode int, want string) {
	t.Helper()
	var out strings.Builder
	code := a.run(&out, &out)
	if code != wantCode || !strings.Contains(out.String(), want) || strings.Count(out.String(), "\n") != 1 {
		t.Errorf("got exit code %d and:\n%swant %d and one line with %q", code, &out, wantCode, want)
	}
}

func TestCurrent(t *testing.T) { expectOneLine(t, auditOf(t), exitCurrent, "is current") }

func TestStale(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"v1.36.9", "v1.36.11", "Kubernetes 1.36: the catalogue has 1.36.10, and upstream has 1.36.11"},
		{"v1.37.3", "v1.37.2", "Kubernetes 1.37: the catalogue has 1.37.3, and upstream has 1.37.2"},
		{"v1.38.0-rc.0", "v1.38.0", "the newest minor of Kubernetes: the catalogue has 1.37, and upstream has 1.38"},
		{`"3.10.1"`, `"3.11"`, "pause for Kubernetes 1.36: the catalogue has 3.10.1, and upstream has 3.11"},
		{"v1.14.6", "v1.15.0", "CoreDNS for Kubernetes 1.37: the catalogue has v1.14.6, and upstream has v1.15.0"},
		{"3.7.0-0", "3.8.0-0", "etcd for Kubernetes 1.37: the catalogue has 3.7, and upstream has 3.8"},
		{"v1beta4.SchemeGroupVersion, v1.", "v1.SchemeGroupVersion, v1beta4.", "upstream has kubeadm.k8s.io/v1\n"},
		{"v1.35.0", "v1.37.0", "crictl for Kubernetes 1.37: the catalogue has 1.36.0, and upstream has 1.37.0"},
		{"2027-10-28", "2027-11-09", "Kubernetes 1.37: the catalogue has 2027-10-28, and upstream has 2027-11-09"},
		{`"1.36"`, `"1.35"`, "support for Kubernetes 1.36: the catalogue has 2027-06-28, and upstream has none"},
		{"v3.6.18", "v3.6.19", "etcd 3.6: the catalogue has 3.6.18, and upstream has 3.6.19"},
		{"v0.28.9", "v0.29.0", "flannel: the catalogue has 0.28.11, and upstream has 0.29.0"},
		{"v0.28.11", "v0.28.10", "flannel: the catalogue has 0.28.11, and upstream has 0.28.10"},
		{"-flannel1", "-flannel2", "upstream has ghcr.io/flannel-io/flannel-cni-plugin:v1.10.0-flannel2"},
		{"flannel:v0", "flannel:0", "with ghcr.io/flannel-io/flannel:0.28.11\n"},
		{"v1.9.1", "v2.0.0", "the CNI plugins: the catalogue has 1.10.0, and upstream has 2.0.0"},
	} {
		t.Run(test.new, func(t *testing.T) { expectOneLine(t, auditOf(t, test.old, test.new), exitStale, test.want) })
	}
}

func TestTheCatalogueAges(t *testing.T) {
	a := auditOf(t)
	a.today = in2027(time.November, 1)
	expectOneLine(t, a, exitStale, "2027-07-01 is more than three months ago")
}

func TestUnreadableSource(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"etcd-io/etcd", "etcd-io/moved", "etcd.git/info/refs?service=git-upload-pack: 404"},
		{"refs/tags/v0.", "refs/tags/release-0.", "flannel.git/info/refs?service=git-upload-pack: it lists no release"},
		{"constants.go", "moved.go", "constants.go: 404"},
		{"PauseVersion", "SandboxVersion", "constants.go: nothing in it matches"},
		{"SetVersionPriority", "Prefer", "scheme.go: nothing in it matches"},
		{"schedules:", "releases:", "schedule.yaml: it lists no release"},
		{"branches:", "<html>", "eol.yaml: yaml: "},
		{"image:", "picture:", "kube-flannel.yml: it names no image"},
	} {
		t.Run(test.old, func(t *testing.T) { expectOneLine(t, auditOf(t, test.old, test.new), exitTrouble, test.want) })
	}
}

func TestAnUnreadableSourceHidesNoFinding(t *testing.T) {
	var stdout strings.Builder
	code := auditOf(t, "etcd-io/etcd", "etcd-io/moved", "v1.9.1", "v2.0.0").run(&stdout, io.Discard)
	if code != exitTrouble || !strings.HasPrefix(stdout.String(), "the CNI plugins: ") {
		t.Errorf("got exit code %d and:\n%s", code, &stdout)
	}
}
