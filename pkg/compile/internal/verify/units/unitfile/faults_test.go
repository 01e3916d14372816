package unitfile_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/units/unitfile"
)

func faults(text string) []unitfile.Fault { return unitfile.Faults(unitfile.Read(text), "Service") }

func TestFindsTheFaultOfTheLastLine(t *testing.T) {
	for lines, want := range map[string]string{
		"ExecStart=/a \\\n# why\n  -b\n-c=d": "end the line above with a backslash",
		"ExecStart=/a\n  --password secret":  "end the line above with a backslash",
		"TimeoutStart=5":                     "did you mean TimeoutStartSec?",
		"WantedBy=a.target":                  "move it to [Install]",
		"OnCalendar=daily":                   "another type of unit",
		"HTTP_PROXY=http://a:secret@b":       "put Environment= before it",
		"Frobnicate=yes":                     "unless the node's systemd is newer",
		"Type=one-shot":                      `did you mean "oneshot"?`,
		"Restart=Always":                     `did you mean "always"?`,
		"RestartSec=5 secs":                  "write a time",
		"RemainAfterExit=ok":                 "write yes or no",
		"User=core # not root":               "a line of its own",
		"[Unit]\nAfter=a.service,b.service":  "with spaces between them",
		"Environment=A=a secret":             `Environment="A=..."`,
		`Environment="A=secret`:              "a quote is not closed",
		"Environment=A=http://a:secret%40@b": "write %%",
		"ExecStart=- /a":                     "names no program",
		"ExecStart=/a && /b":                 "would get &&",
		"ExecStart=/a 2>/dev/null":           "would get 2>",
		"ExecStart=/a $(hostname)":           "would get $(",
		"ExecStart=/a # why":                 "a line of its own",
		"ExecStart=A=/secret /a":             "set it with Environment=",
		"ExecStart=source /a":                "a word of the shell",
		"ExecStart=$PROGRAM":                 "only in arguments",
	} {
		got := faults("[Service]\n" + lines)
		if len(got) != 1 || !strings.Contains(got[0].Message, want) || got[0].Number != strings.Count(lines, "\n")+2 {
			t.Errorf("%q: want one fault at the last line that says %q, got %+v", lines, want, got)
		} else if strings.Contains(got[0].Message, "secret") {
			t.Errorf("%q: the message gives a secret away: %s", lines, got[0].Message)
		}
	}
}

func TestPassesWhatSystemdReads(t *testing.T) {
	for _, text := range []string{
		"\ufeff[Service]\r\nExecStart=/a \\\r\n  -b\r\nRestart=always\r\n",
		"# why\n; why\n\n  [Service]\n  Restart = always\nExecStart=/a \\",
		"[X-Site]\nAnything\n[Service]\nX-Owner=a",
		"[Service]\nPrivateBPF=yes\nProtectHostname=private\nStartLimitInterval=0\nRestart=",
		"[Service]\nRestartSec=1min 30s\nTimeoutSec=infinity\nWatchdogSec=0.5\nRemainAfterExit=True",
		"[Unit]\nDescription=a # b\nAfter=a.service # why\nRequires=%i.mount %n",
		"[Service]\n" + `Environment="A=b c" D='e f' G= H=%i I=100%% # why`,
		"[Service]\n" + `ExecStart=/bin/sh -c 'a | b > c && d $(e) # f' "it's" \; 'a\'b'`,
		"[Service]\nExecStart=-@+/a b 50% %H %%F\nExecStop=%h/a\nExecReload=kill -HUP $MAINPID",
		"[Service]\nExecStart=|a && b\nExecStop=/usr/bin/ssh a b | c",
	} {
		if got := faults(text); len(got) > 0 {
			t.Errorf("%q: %+v", text, got)
		}
	}
}
