package fleetdiff

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/vincent-petithory/dataurl"

	"github.com/parbake/parbake/internal/part/downloads"
	"github.com/parbake/parbake/internal/part/record"
)

// testConfig is a config that is written by hand.
type testConfig struct {
	// record is the keys of node.json after its version. Without any, the config has no record.
	record string
	files  map[string]string
	// The others are further keys of that section, and of the whole config.
	ignition, storage, rest string
}

func (c testConfig) side() Side {
	file := func(path, text string, mode int) string {
		source := dataurl.EncodeBytes([]byte(text))
		return fmt.Sprintf(`{"path": %q, "mode": %d, "contents": {"source": %q}}`, path, mode, source)
	}
	further := func(keys string) string { return strings.TrimSuffix(","+keys, ",") }
	var files []string
	for path, text := range c.files {
		files = append(files, file(path, text, 0o644))
	}
	if c.record != "" {
		files = append(files, file(record.Path, `{"version": 1, `+c.record+`}`, 0o600))
	}
	text := fmt.Sprintf(`{"ignition": {"version": "3.4.0"%s}, "storage": {"files": [%s]%s}%s}`,
		further(c.ignition), strings.Join(files, ","), further(c.storage), further(c.rest))
	return Config("w1.ign", []byte(text))
}

func TestARecordsOwnKeysAreNoDifference(t *testing.T) {
	before := testConfig{record: `"name": "a", "digest": "sha256:1", "paths": {"/a": "live"}, "facts": {"x": "1"}`}
	after := testConfig{record: `"name": "b", "digest": "sha256:2", "paths": {"/a": "api"}, "later": true`}
	if report := compare(t, before.side(), after.side()); !report.Same() {
		t.Errorf("got:\n%s", report.Text(false))
	}
}

func TestARecordIsNoDifferenceFromPlaceholders(t *testing.T) {
	const file = nodes + "pools: [{name: spot}]\n"
	build := built(t, withNewSecrets(t, load(t, file)))
	report, err := Compare(t.Context(), build, fleet(t, file), Options{SkipSecrets: true})
	if err != nil {
		t.Fatal(err)
	}
	if !report.Same() {
		t.Errorf("got:\n%s", report.Text(false))
	}
}

func TestPortsAndImagesAreShownFromAPrivateRecord(t *testing.T) {
	before := testConfig{record: `"digest": "sha256:1", "ports": ["22/tcp", "8472/udp"], "images": ["a:1"]`}
	after := testConfig{record: `"digest": "sha256:2", "ports": ["22/tcp", "51820/udp"], "images": ["a:2"]`}
	const want = `--- /etc/parbake/node.json	(record)
+++ /etc/parbake/node.json	(record)
@@ -1,3 +1,3 @@
 port: 22/tcp
-port: 8472/udp
-image: a:1
+port: 51820/udp
+image: a:2
\ Effect: live
`
	if got := changeOf(t, compare(t, before.side(), after.side()), record.Path).diff(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestABadRecordIsAnErrorThatNamesTheFile(t *testing.T) {
	for text, want := range map[string]string{
		``:                                      "w1.ign: /etc/parbake/node.json: unexpected end",
		`{"version": 2}`:                        "w1.ign: /etc/parbake/node.json has version 2",
		`{"version": 1, "ports": ["many"]}`:     `w1.ign: /etc/parbake/node.json: "many" is not a port`,
		`{"version": 1, "paths": {"/a": "up"}}`: `w1.ign: /etc/parbake/node.json gives "/a" the unknown effect "up"`,
	} {
		bad := testConfig{files: map[string]string{record.Path: text}}.side()
		for _, before := range []Side{{}, testConfig{}.side()} {
			_, err := Compare(t.Context(), before, bad, Options{})
			if err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func TestEffects(t *testing.T) {
	const (
		plain    = `"roles": ["worker"]`
		live     = plain + `, "paths": {"/a": "live"}`
		restart  = plain + `, "paths": {"/a": "restart"}`
		core     = `"passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["a"]}]}`
		coreKey  = `"passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["b"]}]}`
		coreHash = `"passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["b"], "passwordHash": "x"}]}`
		bob      = `"passwd": {"users": [{"name": "bob", "sshAuthorizedKeys": ["a"]}]}`
		bobKey   = `"passwd": {"users": [{"name": "bob", "sshAuthorizedKeys": ["b"]}]}`
		group    = `"passwd": {"groups": [{"name": "ops"}]}`
		kernel   = `"kernelArguments": {"shouldExist": ["quiet"]}`
	)
	type config = testConfig
	one, two := map[string]string{"/a": "1"}, map[string]string{"/a": "2"}
	empty := config{record: plain}
	with := func(rest string) config { return config{record: plain, rest: rest} }
	for _, test := range []struct {
		name          string
		before, after config
		want          record.Effect
	}{
		{"a changed path", config{record: live, files: one}, config{record: restart, files: two}, record.Restart},
		{"a new path", empty, config{record: live, files: one}, record.Live},
		{"a removed path", config{record: restart, files: one}, empty, record.Restart},
		{"an unlisted path", empty, config{record: plain, files: one}, record.Reboot},
		{"a path, with an old record alone", config{record: restart, files: one}, config{files: two}, record.Restart},
		{"a path that no record had", config{files: one}, empty, ""},
		{"a path, with no record", config{files: one}, config{files: two}, ""},
		{"a first SSH key", empty, with(core), record.Live},
		{"another SSH key", with(core), with(coreKey), record.Live},
		{"a key and a password", with(core), with(coreHash), record.Live},
		{"a new user", empty, with(bob), record.Live},
		{"that user's key", with(bob), with(bobKey), record.Live},
		{"a group", empty, with(group), record.Live},
		{"a kernel argument", empty, with(kernel), record.Reboot},
		{"a kernel argument, with no record", config{}, config{rest: kernel}, ""},
		{"a disk", empty, config{record: plain, storage: `"disks": [{"device": "/dev/sdb"}]`}, record.Reimage},
		{"a timeout", empty, config{record: plain, ignition: `"timeouts": {"httpTotal": 9}`}, record.Live},
		{
			"a remote config",
			empty, config{record: plain, ignition: `"config": {"merge": [{"source": "https://a.example"}]}`},
			record.Reimage,
		},
		{"a role", empty, config{record: `"roles": ["control-plane"]`}, record.Reimage},
		{
			"a member's address",
			config{record: `"facts": {"etcd.address": "192.0.2.1"}`},
			config{record: `"facts": {"etcd.address": "192.0.2.2"}`},
			record.Reimage,
		},
		{"a first record", config{}, empty, record.Reboot},
	} {
		report := compare(t, test.before.side(), test.after.side())
		change := report.Changes[0]
		if change.Effect != test.want {
			t.Errorf("%s: got %q, want %q in:\n%s", test.name, change.Effect, test.want, report.Text(false))
		}
		asJSON, _ := json.Marshal(change)
		if strings.Contains(string(asJSON), `"effect"`) != (test.want != "") {
			t.Errorf("%s: got %s", test.name, asJSON)
		}
		anyRecord := test.before.record != "" || test.after.record != ""
		for _, text := range []string{report.Text(false), report.Markdown()} {
			if strings.Contains(text, "\\ Effect: ") != anyRecord || strings.Contains(text, effectsNote) != anyRecord {
				t.Errorf("%s: got:\n%s", test.name, text)
			}
		}
	}
}

func TestTheListOfDownloadsHasTheEffectOfThoseThatChange(t *testing.T) {
	const (
		paths   = `"paths": {"/b/kubelet": "reboot", "/b/etcd": "restart"}`
		kubelet = "https://k.example/1/kubelet unpinned /b/kubelet\n"
		etcd    = "https://e.example/1/etcd.tgz unpinned /b/ 1/etcd\n"
	)
	before := testConfig{record: paths, files: map[string]string{downloads.ListPath: kubelet + etcd}}
	for name, test := range map[string]struct {
		list, paths string
		want        record.Effect
	}{
		"a new etcd":       {kubelet + strings.ReplaceAll(etcd, "1/", "2/"), paths, record.Restart},
		"a new kubelet":    {strings.ReplaceAll(kubelet, "1/", "2/") + etcd, paths, record.Reboot},
		"a first pin":      {strings.ReplaceAll(kubelet, "unpinned", "abc") + etcd, paths, record.Live},
		"an archive's pin": {kubelet + strings.ReplaceAll(etcd, "unpinned", "abc"), paths, record.Restart},
		"a mirror":         {strings.ReplaceAll(kubelet+etcd, "//", "//mirror.example/"), paths, record.Live},
		"no kubelet":       {etcd, `"paths": {"/b/etcd": "restart"}`, record.Reboot},
	} {
		after := testConfig{record: test.paths, files: map[string]string{downloads.ListPath: test.list}}
		if got := changeOf(t, compare(t, before.side(), after.side()), downloads.ListPath).Effect; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestEffectsOfImageSettings(t *testing.T) {
	withWorker := func(settings string) Side { return fleet(t, nodes+"  - {name: w2, "+settings+"}\n") }
	for settings, want := range map[string]record.Effect{
		"osVersion: 4459.2.1":                          record.Reboot,
		"osChannel: beta":                              record.Live,
		"osVersion: 4459.2.1, host: {updates: reboot}": record.Live,
		"os: fcos":                               record.Reimage,
		"arch: arm64":                            record.Reimage,
		"osChannel: beta, installDisk: /dev/sdb": record.Reimage,
	} {
		report := compare(t, withWorker(""), withWorker(settings))
		if got := changeOf(t, report, "image").Effect; got != want {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

func TestNodesThatChangeAlikeShareTheHarshestEffect(t *testing.T) {
	folder := func(contents string) Side {
		var side Side
		for i, effect := range []string{"live", "reboot", "restart"} {
			config := testConfig{record: `"paths": {"/a": "` + effect + `"}`, files: map[string]string{"/a": contents}}
			m := config.side().machines[0]
			m.name = fmt.Sprint("w", i)
			side.machines = append(side.machines, m)
		}
		return side
	}
	if got := changeOf(t, compare(t, folder("old"), folder("new")), "/a"); got.Effect != record.Reboot {
		t.Errorf("got %q", got.Effect)
	}
}
