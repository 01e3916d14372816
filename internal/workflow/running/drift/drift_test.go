package drift

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

func files(list string) config { return config{snippet: "storage: {files: [" + list + "]}"} }

func directories(list string) config {
	return config{snippet: "storage: {directories: [" + list + "]}"}
}

var withKey = config{settings: "sshKeys: [" + keyOne + " a comment]"}

func TestANodeThatEqualsItsConfigTakesOneCommand(t *testing.T) {
	wanted := withKey.wanted(t)
	n := boot(t, wanted)
	if got := lines(differences(n.compare(wanted).steps)); got != "" || n.commands != 1 {
		t.Errorf("after %d commands:\n%s", n.commands, got)
	}
}

func TestEditsByHand(t *testing.T) {
	const merged = "home/core/.ssh/authorized_keys"
	for name, test := range map[string]struct {
		config
		script, want string
	}{
		"contents": {
			script: "echo x >>etc/etcd/etcd.env",
			want:   "restart changed /etc/etcd/etcd.env: other contents",
		},
		"a mode": {
			script: "chmod 644 etc/flannel/certs/key.pem",
			want:   "restart changed /etc/flannel/certs/key.pem: mode 0644, not 0600",
		},
		"what a node is imaged with": {script: "rm etc/hostname", want: "reboot missing /etc/hostname"},
		"a disabled unit": {
			script: "rm etc/systemd/system/multi-user.target.wants/etcd.service",
			want:   "restart missing /etc/systemd/system/multi-user.target.wants/etcd.service",
		},
		"a masked unit": {
			script: "ln -sf /dev/null etc/systemd/system/etcd.service",
			want:   "restart changed /etc/systemd/system/etcd.service: a link, not a file",
		},
		"a program": {
			script: "touch -d tomorrow opt/bin/etcd",
			want:   "restart changed /opt/bin/etcd: replaced since it was downloaded",
		},
		"the record alone": {
			script: "echo >>etc/parbake/node.json",
			want:   "live changed /etc/parbake/node.json: other contents",
		},
		"a further key": {
			config: withKey,
			script: "echo " + keyTwo + " >>" + merged,
			want:   "live changed /" + merged + ": other contents",
		},
		"keys as the real update-ssh-keys writes them": {
			config: withKey,
			script: "printf '# auto-generated\n%s a\n' '" + keyOne + "' | tee " + merged + "{,.d/ignition}; " +
				"chmod 644 " + merged,
		},
		"a cloud's own key": {
			config: withKey,
			script: "echo " + keyTwo + " | tee -a " + merged + "{,.d/cloud}",
		},
		"keys that no config has given": {
			script: "mkdir -p " + merged + ".d; echo " + keyTwo + " >" + merged + ".d/ignition",
		},
		"a platform's preset": {script: "echo enable zz.service >>etc/systemd/system-preset/20-ignition.preset"},
		"GCP's hosts": {
			config: config{settings: "host: {hosts: {a.example: 192.0.2.80}}"},
			script: "mkdir -p usr/share/gce; echo 192.0.2.254 metadata | tee -a usr/share/gce/hosts etc/hosts",
		},
		"an extension's unit": {
			config: config{snippet: `
storage: {files: [{path: /etc/extensions/vpn.raw, contents: {inline: a}}]}
systemd: {units: [{name: vpn.service, enabled: true}]}`},
			script: `mkdir -p usr/lib/systemd/system; cd $_; printf '[Install]\nWantedBy=a.target' >vpn.service`,
		},
		"the system's tmpfiles": {
			config: directories("{path: /var/log/journal, mode: 0755}"),
			script: "mkdir -p usr/lib/tmpfiles.d; echo z /var/log/journal 2755 - - >usr/lib/tmpfiles.d/a.conf; " +
				"chmod 2755 var/log/journal",
		},
		"a mount": {
			config: directories("{path: /srv/a b, mode: 0700}"),
			script: `mkdir -p proc/self; echo '1 2 0:3 / /srv/a\040b rw' >proc/self/mountinfo; chmod 777 'srv/a b'`,
		},
		"a database's folder": {config: directories("{path: /srv/db}"), script: "touch srv/db/data; chmod 700 srv/db"},
		"a log":               {config: files("{path: /var/log/site.log}"), script: "echo x >var/log/site.log"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wanted := test.wanted(t)
			n := boot(t, wanted)
			n.byHand(test.script)
			if got := lines(differences(n.compare(wanted).steps)); got != test.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, test.want)
			}
		})
	}
}

func TestChanges(t *testing.T) {
	for name, test := range map[string]struct {
		before, after config
		script, want  string
	}{
		"a sysctl": {
			after: config{settings: "host: {sysctls: {vm.swappiness: 1}}"},
			want:  "live changed /etc/sysctl.d/90-parbake.conf: other contents",
		},
		"a mirror": {
			after: config{settings: "artifacts: {mirror: 'http://192.0.2.200/a'}"},
			want:  "live changed /etc/parbake/downloads: other contents",
		},
		"the last key": {
			before: withKey,
			want: "live unwanted /home/core/.ssh/authorized_keys\n" +
				"live unwanted /home/core/.ssh/authorized_keys.d/ignition",
		},
		"a name that a terminal would obey": {
			before: files(`{path: "/etc/a\e[2J"}`),
			want:   `reboot unwanted "/etc/a\x1b[2J"`,
		},
		"a directory with data that is to be a file": {
			before: directories("{path: /srv/a}"),
			after:  files("{path: /srv/a}"),
			script: "mkdir srv/a/b; touch srv/a/b/data",
			want:   "reimage changed /srv/a: a directory with files that are not parbake's; move them away",
		},
		"an addition to the accounts": {
			after: files(`{path: /etc/subuid, append: [{inline: "core:100000:65536"}]}`),
			want:  "reimage changed /etc/subuid: the config adds to a file that the system also writes",
		},
		"the boot loader's file": {
			before: files("{path: /oem/grub.cfg, overwrite: true, contents: {inline: a}}"),
			want:   "reimage unwanted /oem/grub.cfg: the system also writes this file, and has no copy of it",
		},
		"a source that only Ignition reads": {
			after: files("{path: /srv/a, contents: {source: 's3://bucket/a'}}"),
			want:  "reimage changed /srv/a: only Ignition can fetch its source",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := boot(t, test.before.wanted(t))
			n.byHand(test.script)
			c := n.compare(test.after.wanted(t))
			if got := lines(differences(c.steps)); got != test.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, test.want)
			}
			change, err := c.change(MendOptions{})
			if (err != nil) != strings.HasPrefix(test.want, "reimage") {
				t.Fatalf("got the error %v", err)
			}
			if err == nil && (editsOf(change)[record.Path].Kind != transaction.File ||
				change.Reboot != strings.HasPrefix(test.want, "reboot")) {
				t.Errorf("got the edits %v, and the reboot %v", sortedKeys(editsOf(change)), change.Reboot)
			}
		})
	}
}

func TestAnotherIdentityTakesAReimage(t *testing.T) {
	n := boot(t, config{}.wanted(t))
	got := lines(differences(n.compare(config{node: "name: n2, roles: [etcd], ip: 192.0.2.12"}.wanted(t)).steps))
	for _, want := range []string{
		"reimage changed name: n1, not n2",
		"reimage changed roles: etcd,worker, not etcd",
		"reimage changed etcd.address: 192.0.2.11, not 192.0.2.12",
		"reimage changed /etc/hostname",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func TestANodeThatRunsFromMemoryCannotReboot(t *testing.T) {
	wanted := files("{path: /etc/a}").wanted(t)
	found := boot(t, config{}.wanted(t)).inspect(wanted)
	found.FromMemory = true
	if got := lines(differences(compareWith(wanted, found, nil).steps)); got != "reimage missing /etc/a" {
		t.Errorf("got:\n%s", got)
	}
}

func TestARecordIsNotTrusted(t *testing.T) {
	wanted := config{}.wanted(t)
	n := boot(t, wanted)
	for _, path := range []string{"etc/a", "/etc/../usr", `/etc/a\u0000b`, ""} {
		n.write(record.Path, `{"version": 1, "paths": {"`+path+`": "live"}}`)
		_, err := inspectPaths(t.Context(), n, wanted)
		if err == nil || !strings.Contains(err.Error(), "no config can own") {
			t.Errorf("%s: got the error %v", path, err)
		}
	}

	n.write("/usr/bin/ls", "")
	n.write("/dev/sda", "")
	n.write("/etc/$(touch x) *", "")
	n.write(record.Path, `{"version": 1, "digest": "a", "paths":
		{"/": "live", "/bin/ls": "live", "/dev/sda": "live", "/etc/$(touch x) *": "live"}}`)
	if got := lines(differences(n.compare(wanted).steps)); got != "live unwanted /etc/$(touch x) *" {
		t.Errorf("got:\n%s", got)
	}
}

func TestOnlyWhatIgnitionMadeIsPruned(t *testing.T) {
	n := boot(t, files("{path: /srv/a/b/c}, {path: /opt/bin/d}, {path: /etc/parbake/e/f}").wanted(t))
	change, err := n.compare(config{}.wanted(t)).change(MendOptions{})
	check(t, err)
	if want := []string{"/srv/a/b", "/srv/a", "/etc/parbake/e"}; !slices.Equal(change.Prune, want) {
		t.Errorf("got %v, want %v", change.Prune, want)
	}
}

func TestSecretsOfDownloadsStayOutOfArguments(t *testing.T) {
	after := files(`{path: /srv/a, contents: {source: "https://files.example/a?token=secret",
		http_headers: [{name: Authorization, value: secret}]}}`)
	after.settings = "etcd: {version: 3.6.18}\nhost: {proxy: {https: 'http://a:secret@192.0.2.201'}}"
	change, err := boot(t, config{}.wanted(t)).compare(after.wanted(t)).change(MendOptions{})
	check(t, err)
	var inputs string
	for _, command := range change.Prepare {
		if strings.Contains(fmt.Sprint(command.Script, command.Args), "secret") {
			t.Errorf("a command has the arguments %q", command.Args)
		}
		inputs += string(command.Input)
	}
	for _, want := range []string{"token=secret", "Authorization: secret", "@192.0.2.201"} {
		if !strings.Contains(inputs, want) {
			t.Errorf("no command is given %q", want)
		}
	}
}

func TestACutOffAnswerIsAnError(t *testing.T) {
	for _, out := range []string{"text\x00/a\x00", "file\x00/a\x00f\x00", "digests\x00sha256\x00a  /b\x00", "Hi"} {
		if err := newAnswers().parse(strings.Split(out, "\x00")); err == nil {
			t.Errorf("%q is accepted", out)
		}
	}
}
