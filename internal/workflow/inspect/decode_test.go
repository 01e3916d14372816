package inspect

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/vincent-petithory/dataurl"
)

func plain(text string) string {
	return fmt.Sprintf(`{"source": "data:,%s"}`, dataurl.EscapeString(text))
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	w.Close()
	encoded := base64.StdEncoding.EncodeToString(out.Bytes())
	return fmt.Sprintf(`{"compression": "gzip", "source": "data:;base64,%s"}`, encoded)
}

func file(path string, mode int, text string) string {
	return fmt.Sprintf(`{"path": %q, "mode": %d, "contents": %s}`, path, mode, plain(text))
}

func withFiles(files ...string) string {
	return `{"ignition": {"version": "3.4.0"}, "storage": {"files": [` + strings.Join(files, ",") + `]}}`
}

func decode(t *testing.T, text string) Config {
	t.Helper()
	config, err := Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestDecodeShowsEverySection(t *testing.T) {
	got := decode(t, "\ufeff"+`{
		"ignition": {"version": "3.3.0", "config": {"merge": [{"source": "https://example.com/more.ign"}]}},
		"kernelArguments": {"shouldExist": ["quiet"]},
		"passwd": {"users": [{"name": "core", "uid": 1000000}], "groups": [{"name": "ops"}]},
		"storage": {
			"disks": [{"device": "/dev/sdb", "wipeTable": true}],
			"directories": [{"path": "/srv/", "user": {"name": "core"}, "group": {"id": 7}}],
			"links": [{"path": "/etc/localtime", "target": "../UTC", "overwrite": true}],
			"files": [
				{"path": "/etc/motd", "contents": `+zipped("one\n")+`, "append": [`+plain("\x1b[2Jtwo")+`]},
				{"path": "/opt/tool", "mode": 493, "contents": {
					"source": "https://example.com/tool",
					"verification": {"hash": "sha256-00"}}},
				{"path": "/opt/blob", "contents": `+plain("\x00")+`}]},
		"systemd": {"units": [
			{"name": "a.service", "enabled": true, "contents": "[Unit]\n"},
			{"name": "b.service", "dropins": [{"name": "x.conf", "contents": "[Service]\n"}]},
			{"name": "c.service", "mask": true}]}}`).String()
	want := `=== /etc/localtime (link root:root, to ../UTC, overwrite)

=== /etc/motd (file 0644 root:root)
one
\x1b[2Jtwo
\ No newline at end of file

=== /etc/systemd/system/a.service (unit, enabled)
[Unit]

=== /etc/systemd/system/b.service.d/x.conf (drop-in)
[Service]

=== /etc/systemd/system/c.service (unit, masked)

=== /opt/blob (file 0644 root:root)
<binary, 1 bytes, sha256 6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d>

=== /opt/tool (file 0755 root:root, from https://example.com/tool, sha256-00)

=== /srv (directory 0755 core:7)

=== disk:/dev/sdb (storage)
device: /dev/sdb
wipeTable: true

=== group:ops (group)
name: ops

=== ignition (ignition)
config:
  merge:
    - source: https://example.com/more.ign
version: 3.3.0

=== kernelArguments (kernel)
shouldExist:
  - quiet

=== user:core (user)
name: core
uid: 1000000
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestDecodeExpandsInlineConfigs(t *testing.T) {
	child := withFiles(file("/a", 0o644, "child"), file("/c", 0o644, "new"))
	merging := `{"ignition": {"version": "3.0.0", "config": {"merge": [` + plain(child) + `]}},
		"storage": {"files": [` + file("/a", 0o644, "parent") + `,` + file("/b", 0o644, "kept") + `]}}`
	replacing := `{"ignition": {"version": "3.5.0", "config": {"replace": ` + zipped(merging) + `}},
		"storage": {"files": [` + file("/dropped", 0o644, "") + `]}}`
	var got []string
	for _, e := range decode(t, replacing) {
		got = append(got, e.Name+"="+e.Contents)
	}
	if want := "/a=child /b=kept /c=new ignition=version: 3.0.0\n"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDecodeReadsEverySpec(t *testing.T) {
	versions := []string{"3.0.0", "3.1.0", "3.2.0", "3.3.0", "3.4.0", "3.5.0", "3.6.0", "3.7.0-experimental"}
	for _, version := range versions {
		text := strings.Replace(withFiles(file("/a", 0o644, "x")), "3.4.0", version, 1)
		if got := decode(t, text); got[0].Contents != "x" {
			t.Errorf("%s: got %v", version, got)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	nested := withFiles()
	for range maxNesting + 1 {
		nested = `{"ignition": {"version": "3.4.0", "config": {"replace": ` + zipped(nested) + `}}}`
	}
	const notZipped = `{"source": "data:,not-zipped-at-all", "compression": "gzip"}`
	mebibyte := zipped(strings.Repeat("a", 1<<20))
	oneByteTooMany := strings.Repeat(mebibyte+",", maxSize>>20) + plain("a")
	for want, text := range map[string]string{
		"breaks off at line 2":    "{\n  nonsense",
		"breaks off at line 1":    "",
		"has no ignition.version": `{"kind": "Pod"}`,
		`spec "2.3.0"`:            `{"ignition": {"version": "2.3.0"}, "storage": {"files": [{"user": 1}]}}`,
		"cannot be a JSON string": withFiles(`{"path": "/a", "mode": "0644"}`),
		"upgrade parbake":         `{"ignition": {"version": "3.99.0"}, "firmware": {}}`,
		`"/a" is defined twice`:   withFiles(file("/a", 0o644, ""), file("/a", 0o644, "")),
		"/a: the data URL":        withFiles(`{"path": "/a", "contents": {"source": "data:;base64,***"}}`),
		"/a: gzip: invalid":       withFiles(`{"path": "/a", "contents": ` + notZipped + `}`),
		"nested more than":        nested,
		"more than the limit":     withFiles(`{"path": "/a", "append": [` + oneByteTooMany + `]}`),
	} {
		if _, err := Decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFind(t *testing.T) {
	config := decode(t, withFiles(
		file("/etc/a/x.conf", 0o644, ""),
		file("/etc/b/x.conf", 0o644, ""),
		file(UnitDir+"/a.service", 0o644, ""),
		file(UnitDir+"/b.target.wants/a.service", 0o644, ""),
	))
	for name, want := range map[string]int{
		"/etc/a/x.conf":  1,
		"/etc//a/x.conf": 1,
		"a/x.conf":       1,
		"x.conf":         2,
		"a.service":      1,
		"Ignition":       1,
		"conf":           0,
	} {
		if got := config.Find(name); len(got) != want {
			t.Errorf("%s: found %v, want %d", name, got, want)
		}
	}
}

func TestDecodeMergesConfigsThatIgnitionWouldRefuse(t *testing.T) {
	const odd = `
		"passwd": {"users": [{}]},
		"systemd": {"units": [{"dropins": [{}]}]},
		"storage": {
			"disks": [{"partitions": [{}]}],
			"raid": [{}],
			"luks": [{"clevis": {"tang": [{}]}}],
			"filesystems": [{}],
			"files": [{"append": [{"httpHeaders": [{}]}]}]}}`
	child := `{"ignition": {"version": "3.4.0", "config": {"merge": [{}]}}, ` + odd
	parent := `{"ignition": {"version": "3.4.0", "config": {"merge": [{}, ` + plain(child) + `]}}, ` + odd
	if got := decode(t, parent); len(got) == 0 {
		t.Error("nothing was decoded")
	}
}

func TestUnitWrittenAsAFileIsOneEntry(t *testing.T) {
	got := decode(t, `{
		"ignition": {"version": "3.4.0"},
		"systemd": {"units": [{"name": "a.service", "enabled": true}]},
		"storage": {"files": [`+file(UnitDir+"/a.service", 0o644, "[Unit]\n")+`]}}`)[0]
	if got.Attributes() != "file 0644 root:root, enabled" || got.Contents != "[Unit]\n" {
		t.Errorf("got %+v", got)
	}
}

func TestDecodeRefusesAConfigThatIsCutShortAnywhere(t *testing.T) {
	whole := withFiles(`{"path": "/\u00e4", "mode": 420, "overwrite": true}`)
	for length := range len(whole) {
		if _, err := Decode([]byte(whole[:length])); err == nil || !strings.Contains(err.Error(), "breaks off") {
			t.Errorf("%s: got %v", whole[:length], err)
		}
	}
}
