package files_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDtqJ7zOtqQtYqOo0CpvDXNlMhV3HeJDpjrASKGLWdop"
	keys      = "ssh_authorized_keys: [" + publicKey + "]"
)

func passwd(lists string) string { return "passwd: {" + lists + "}\n" }
func users(items string) string  { return passwd("users: [" + items + "]") }
func groups(items string) string { return passwd("groups: [" + items + "]") }

func TestRefusesAccountsThatCannotBeMade(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"user named docker":   fcos(users("{name: ▸docker}"), "[user-group-exists]"),
		"group named core":    fcos(groups("{name: ▸core}"), "[user-group-exists]"),
		"group core, Flatcar": flatcar(groups("{name: ▸core}"), "[group-exists]"),
		"one uid twice":       fcos(users("{name: a, uid: 2000}, {name: b, uid: ▸2000}"), "a has the uid 2000"),
		"default uid": flatcar(
			users("{name: a, uid: 2000}, {name: b}, {name: c, uid: ▸2001}"), "b is made first"),
		"default gid":        fcos(groups("{name: a}, {name: b, gid: ▸1000}"), "the group a is made first"),
		"second root":        fcos(users("{name: toor, uid: ▸0}"), "the user root of Fedora CoreOS has the uid 0"),
		"core's uid":         flatcar(users("{name: me, uid: ▸500}"), "the user core of Flatcar"),
		"negative uid":       fcos(users("{name: me, uid: ▸-1}"), "out of range"),
		"digits for a name":  flatcar(users("{name: ▸'1001'}"), "[account-invalid]"),
		"space in a group":   flatcar(groups("{name: ▸domain admins}"), "[account-invalid]"),
		"colon in gecos":     flatcar(users("{name: me, gecos: ▸'team: ops'}"), "gecos holds a colon"),
		"relative home":      fcos(users("{name: me, home_dir: ▸home/me}"), "not an absolute path"),
		"owner as for chown": fcos(verifytest.File("/etc/x", "user: {name: ▸'core:core'}"), "[account-invalid]"),
		"our group removed":  flatcar(groups("{name: kube-cert, should_exist: ▸false}"), "the user kube needs"),
		"core's own group":   flatcar(groups("{name: core, should_exist: ▸false}"), "the user core needs"),
		"removed owner": fcos(
			users("{name: core, should_exist: ▸false}")+verifytest.File("/etc/x", "user: {name: core}"),
			"/etc/x needs the user core"),
	})
}

func TestWarnsOfAccountsThatAReleaseMayChange(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"password under /usr": fcos(users("{name: ▸ceph, password_hash: x}"), "cannot be changed"),
		"removal under /usr":  flatcar(users("{name: ▸ntp, should_exist: false}"), "or removed"),
		"core left out":       flatcar(users("{name: core, groups: [docker, ▸dialout]}"), "leave core out of it"),
		"core's, Flatcar":     flatcar(users("{name: core, groups: [▸plugdev]}"), "[group-unknown]"),
		"user named video":    flatcar(users("{name: ▸video}"), "[user-group-exists]"),
		"uid of etcd":         fcos(users("{name: me, uid: ▸998}"), "the user etcd of Fedora CoreOS"),
		"home under /usr":     flatcar(users("{name: me, home_dir: ▸/usr/local/me}"), "/usr is read-only"),
		"keys for etcd":       flatcar(users("{name: etcd, ssh_authorized_keys: ▸["+publicKey+"]}"), "[home-missing]"),
		"merged at boot":      fcos(mergesAtBoot+users("{name: me, groups: [▸ops]}"), "[group-unknown]"),
		"own group in groups": flatcar(users("{name: me, groups: [▸me]}"), "gets a group of that name anyway"),
		"unknown number":      flatcar(users("{name: me, groups: [▸'4000']}"), `there is no group "4000"`),
		"space after a comma": flatcar(users("{name: me, groups: [▸'sudo, docker']}"), `no group " docker"`),
		"core's, FCOS":        fcos(users("{name: core, groups: [▸plugdev]}"), "[group-unknown]"),
		"one owner, three paths": flatcar(
			storage("files: [{path: /etc/a, user: {name: ▸app}}, {path: /etc/b, user: {name: app}}], "+
				"links: [{path: /etc/c, target: a, group: {name: app}}]"), "[owner-unknown]"),
		"kube-cert, FCOS": fcos(verifytest.File("/etc/x", "group: {name: ▸kube-cert}"), "[owner-unknown]"),
	})
}

func TestPassesAccountsThatIgnitionMakes(t *testing.T) {
	owned := func(user, group string) string {
		return storage("files: [{path: /etc/app/x, user: {name: " + user + "}, group: {name: " + group + "}}]")
	}
	verifytest.PassRows(t, map[string]verifytest.Row{
		"core, Flatcar":    flatcar(owned("core", "core"), ""),
		"core, FCOS":       fcos(owned("core", "core"), ""),
		"root":             fcos(owned("root", "root"), ""),
		"ours":             flatcar(owned("kube", "kube-cert"), ""),
		"under /usr":       flatcar(owned("etcd", "dialout"), ""),
		"from packages":    fcos(owned("zincati", "systemd-coredump"), ""),
		"own group":        fcos(users("{name: app}")+owned("app", "app"), ""),
		"any number":       fcos(verifytest.File("/etc/x", "user: {id: 4711}"), ""),
		"earlier user":     flatcar(users("{name: a}, {name: b, groups: [a, core], primary_group: a}"), ""),
		"core comes first": fcos(users("{name: a, groups: [core]}, {name: core, uid: 1000}"), ""),
		"core makes way":   fcos(users("{name: a, uid: 1000}, {name: core, uid: 2000}"), ""),
		"core is removed":  fcos(users("{name: a, uid: 1000}, {name: core, should_exist: false}"), ""),
		"1000, Flatcar":    flatcar(users("{name: a, system: true}, {name: b, uid: 1000}, {name: c}"), ""),
		"gid 1000, FCOS":   fcos(groups("{name: a, gid: 1000}"), ""),
		"ids as they are":  flatcar(users("{name: core, uid: 500}, {name: etcd, uid: 232}"), ""),
		"primary, /usr":    flatcar(users("{name: video, primary_group: video}"), ""),
		"no own group":     fcos(passwd("groups: [{name: a}], users: [{name: a, no_user_group: true}]"), ""),
		"groups by number": fcos(
			passwd("groups: [{name: g, gid: 4000}], users: [{name: a, groups: ['4000', '10']}]"), ""),
		"groups with a comma": flatcar(users("{name: me, groups: ['sudo,docker']}"), ""),
		"unusual names":       flatcar(users("{name: Ana.Lima}, {name: 1st}, {name: host$}, {name: _x}"), ""),
		"absent is removed":   flatcar(users("{name: a b, should_exist: false}"), ""),
		"home on Flatcar's /": flatcar(users("{name: me, home_dir: /data/me}"), ""),
		"homes that exist":    fcos(users("{name: a, home_dir: /}, {name: b, home_dir: /sbin}"), ""),
		"home in /opt":        fcos(users("{name: me, home_dir: /opt/me/}"), ""),
		"keys for root":       fcos(users("{name: root, no_create_home: true, "+keys+"}"), ""),
		"appended group": flatcar(storage("files: [{path: /etc/group, append: [{inline: 'app:x:900:'}]}, "+
			"{path: /etc/app/x, group: {name: app}}]"), ""),
	})
}

func TestPointsAtTheSnippetThatAddsAGroup(t *testing.T) {
	verifytest.Expect(t, rulecase.Files{
		rulecase.ClusterFile: "butane: [a.bu, b.bu]\n",
		"a.bu":               users("{name: me, groups: [sudo, ▸libvirt]}"),
		"b.bu":               users("{name: me, groups: [docker, wheel]}"),
	}, diag.Warning, "[group-unknown]")
}

func TestTellsAHashFromAPassword(t *testing.T) {
	digest := func(length int) string { return strings.Repeat("a/1.Z", 20)[:length] }
	for hash, wantProblems := range map[string]int{
		"":                                  0,
		"*":                                 0,
		"!$6$salt$" + digest(86):            0,
		"$6$rounds=4096$salt$" + digest(86): 0,
		"$y$j9T$salt$" + digest(43):         0,
		"$2b$10$" + digest(53):              0,
		"$1$$" + digest(22):                 0,
		"$sha1$40000$salt$" + digest(28):    0,
		"abJnggxhB/yWI":                     0,

		"mypassword123":            1,
		"correct horse":            1,
		"pass:word":                1,
		"$ecret":                   1,
		"$6$salt$" + digest(70):    1,
		"$y$j9T$salt$C5A...":       1,
		"$6$s$" + digest(86) + " ": 1,
	} {
		problems := verifytest.Problems(t, rulecase.Files{
			rulecase.Snippet: users("{name: core, password_hash: '" + hash + "'}"),
		})
		if len(problems) != wantProblems {
			t.Errorf("%q: want %d problems, got %v", hash, wantProblems, problems)
		}
		if wantProblems > 0 && strings.Contains(fmt.Sprint(problems), hash) {
			t.Errorf("the message gives the password away: %v", problems)
		}
	}
}
