package inspect

import (
	"strings"
	"testing"
)

func diffText(t *testing.T, before, after string, reveal bool) string {
	var out strings.Builder
	for _, pair := range Compare(decode(t, before), decode(t, after)) {
		out.WriteString(pair.Change(reveal).String())
	}
	return out.String()
}

func TestCompare(t *testing.T) {
	before := withFiles(
		file("/same", 0o644, "x\n"),
		file("/edited", 0o644, "a\nb\n"),
		file("/gone", 0o644, "x\n"),
		file("/mode", 0o644, "x\n"),
		file("/key", 0o600, "old\n"),
		file("/opened", 0o600, "old\n"),
		file("/url", 0o644, "http://me:old@one\n"),
	)
	after := withFiles(
		`{"path": "/same", "contents": `+zipped("x\n")+`}`,
		file("/edited", 0o644, "a\nc\n"),
		file("/new", 0o600, "new\n"),
		file("/mode", 0o755, "x\n"),
		file("/key", 0o600, "new\n"),
		file("/opened", 0o644, "old\n"),
		file("/url", 0o644, "http://me:new@two\n"),
	)
	want := `--- /edited	(file 0644 root:root)
+++ /edited	(file 0644 root:root)
@@ -1,2 +1,2 @@
 a
-b
+c
--- /gone	(file 0644 root:root)
+++ /dev/null
@@ -1 +0,0 @@
-x
--- /key	(file 0600 root:root)
+++ /key	(file 0600 root:root)
\ Hidden contents changed; --reveal shows them
--- /mode	(file 0644 root:root)
+++ /mode	(file 0755 root:root)
--- /dev/null
+++ /new	(file 0600 root:root)
@@ -0,0 +1 @@
+<hidden: not world-readable>
--- /opened	(file 0600 root:root)
+++ /opened	(file 0644 root:root)
--- /url	(file 0644 root:root)
+++ /url	(file 0644 root:root)
@@ -1 +1 @@
-http://<hidden>@one
+http://<hidden>@two
\ Hidden contents changed; --reveal shows them
`
	if got := diffText(t, before, after, false); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	revealed := diffText(t, before, after, true)
	if !strings.Contains(revealed, "-old\n+new\n") || strings.Contains(revealed, "idden") {
		t.Errorf("revealed:\n%s", revealed)
	}
}

func TestGraph(t *testing.T) {
	got, err := decode(t, `{"ignition": {"version": "3.4.0"}, "systemd": {"units": [
		{"name": "a.service", "enabled": true, "contents":
			"[Unit]\nAfter=net.target\nBefore=b.service\n[Install]\nWantedBy=multi-user.target c.service\n"},
		{"name": "a.timer", "contents": "[Timer]\nOnBootSec=1\n[Install]\nWantedBy=d.service\n"},
		{"name": "b.service", "dropins": [
			{"name": "x.conf", "contents": "[Unit]\nRequires=a.service \\\n odd\"#.service\n"}]}]}}`).Graph()
	want := `  u0["a.service"]
  u1["a.timer"]
  u2(["b.service"])
  u3(["c.service"])
  u4(["net.target"])
  u5(["odd#quot;#35;.service"])
  u0 ==> u2
  u0 -.-> u3
  u1 --> u0
  u4 --> u0
  u5 -.-> u2
`
	if err != nil || !strings.HasPrefix(got, "flowchart LR\n") || !strings.HasSuffix(got, "system.\n"+want) {
		t.Errorf("got %v:\n%s\nwant:\n%s", err, got, want)
	}
}
