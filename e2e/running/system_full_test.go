//go:build full

package running_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestAReleaseThatNeverBoots(t *testing.T) {
	h := bootLoneHost(t, standin.Flatcar, "{}")
	shipped := h.machine.Run(t, runningRelease)

	h.Merge(t, "osVersion: 4593.2.99")
	h.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "cannot download", "4593.2.99/flatcar_production_update.gz")
	h.machine.Expect(t, "cat /var/log/releases", shipped)

	// GRUB falls back by itself, and the node comes up healthy.
	h.Merge(t, "osVersion: "+h.panics)
	h.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "osRelease", shipped+", not "+h.panics, "reverted")
	h.machine.Expect(t, "uniq /var/log/releases", shipped)

	// The release must last, though update-engine has had no time to mark it as good.
	h.Merge(t, "osVersion: "+h.good)
	h.Apply(t)
	h.machine.Reboot(t)
	h.machine.Expect(t, runningRelease, h.good)
}

const (
	// passwordHash is what openssl passwd -1 makes of "a" with the salt "s".
	passwordHash = "$1$s$TnTS2d.76xCjLeeIhMx3L0"

	firstAccounts = `
passwd:
  groups: [{name: ops, gid: 3000, password_hash: "` + passwordHash + `"}, {name: audit, system: true}]
  users:
    - {name: core, groups: [ops, wheel], password_hash: "` + passwordHash + `", shell: /bin/sh}
    - {name: ann, uid: 2000, gecos: Ann A., groups: [ops, docker], ssh_authorized_keys: [KEY]}
    - {name: bob, uid: 2001, primary_group: ops, password_hash: "` + passwordHash + `"}
    - {name: agent, system: true, no_create_home: true, home_dir: /var/empty, shell: /usr/sbin/nologin}
`
	secondAccounts = `
passwd:
  groups: [{name: ops, gid: 3001}, {name: audit, system: true}]
  users:
    - {name: ann, uid: 2000, home_dir: /home/anna, groups: [audit], ssh_authorized_keys: [KEY]}
    - {name: bob, uid: 2005, primary_group: ops, shell: /bin/bash}
    - {name: agent, system: true, no_create_home: true, home_dir: /var/empty, shell: /usr/sbin/nologin}
`
)

// The twins get their accounts from the real Ignition.
func TestAccounts(t *testing.T) {
	for _, shape := range standin.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			h := bootLoneHost(t, shape, "{}")
			write := func(accounts string) {
				h.WriteFile(t, "accounts.bu", []byte(strings.ReplaceAll(accounts, "KEY", h.PublicKey)))
			}
			write(firstAccounts)
			if job := h.Apply(t); strings.Contains(job.Output(), passwordHash) {
				t.Errorf("apply has printed the hash:\n%s", job.Output())
			}
			h.expectAsTwin(t)

			h.machine.Run(t, "usermod --append --groups sudo bob")
			h.Expect(t, 1, "status").ExpectOutput(t, "user:bob")

			// bob's new ID is taken, which shows only after core, ops and ann have changed.
			h.machine.Run(t, "useradd --uid 2005 --system --no-user-group x")
			before := h.machine.Inventory(t)
			write(secondAccounts)
			h.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "could not change the user bob")
			h.machine.Inventory(t).ExpectEqual(t, "node1", before)

			h.machine.Run(t, "userdel x")
			h.Apply(t)
			h.expectAsTwin(t)

			h.machine.Run(t, "echo mine >~bob/notes")
			write("{}")
			h.Apply(t, "--rollback")
			h.machine.Expect(t, "cat /home/bob/notes; rm -r /home/bob", "mine")
			h.Expect(t, 0, "status")
			h.expectAsTwin(t)
			h.machine.Expect(t, "wc -l </var/log/releases", "1")
		})
	}
}
