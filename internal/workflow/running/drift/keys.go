package drift

import (
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/parbake/parbake/internal/part/record"
)

// aimAtKeys sets goals for the SSH keys of each user to whom either config gives some.
// Keys that a platform or another config has brought are not parbake's.
func (c *comparison) aimAtKeys() {
	hadKeys := strings.Split(c.own.Facts[record.SSHKeys], ",")
	for _, a := range c.accounts() {
		fragments := path.Join(a.home, ".ssh/authorized_keys.d")
		if len(a.keys) > 0 {
			c.aimAtFragment(a, fragments)
		} else if slices.Contains(hadKeys, a.name) && c.entries[fragments+"/ignition"].kind == nothing {
			c.goals[fragments+"/ignition"] = goal{}
		}
		if c.os.Logins.MergesKeys {
			c.aimAtMergedKeys(a, fragments)
		}
	}
}

func (c *comparison) aimAtFragment(a account, fragments string) {
	for _, dir := range []string{path.Dir(fragments), fragments} {
		if c.stat(dir).kind == nothing && c.goals[dir].kind == nothing {
			c.goals[dir] = goal{kind: directory, access: access{mode: "0700"}.or(a.owners), bookkeeping: true}
		}
	}
	var lines []string
	for _, key := range a.keys {
		lines = append(lines, string(key))
	}
	// A snippet's own file at this path is written later, and wins.
	if at := fragments + "/ignition"; c.entries[at].kind == nothing {
		c.goals[at] = fileGoal(endLine(strings.Join(lines, "\n")), access{mode: "0600"}.or(a.owners))
	}
}

// aimAtMergedKeys does what update-ssh-keys does on Flatcar's first boot: it makes authorized_keys, the only file
// that sshd reads, from the fragments. The program itself will not remove a user's last key.
// Source: src/lib.rs in github.com/flatcar/update-ssh-keys.
func (c *comparison) aimAtMergedKeys(a account, fragments string) {
	ours := filter(c.goals, func(at string, _ goal) bool { return path.Dir(at) == fragments })
	for listed := range c.own.Paths {
		if _, stays := ours[listed]; !stays && path.Dir(listed) == fragments {
			ours[listed] = goal{}
		}
	}
	if len(ours) == 0 {
		return
	}
	texts := c.readChildren(fragments)
	for at, g := range ours {
		switch {
		case g.kind == nothing:
			delete(texts, at)
		case g.kind == regular && g.fetch == nil && g.copyOf == "":
			texts[at] = string(g.contents)
			c.goals[at] = c.allowRewriting(at, g, a)
		}
	}

	at := path.Join(a.home, ".ssh/authorized_keys")
	if len(texts) == 0 {
		if c.entries[at].kind == nothing {
			c.goals[at] = goal{}
		}
		return
	}
	var merged strings.Builder
	for _, fragment := range sortedKeys(texts) {
		merged.WriteString(endLine(texts[fragment]))
	}
	c.goals[at] = c.allowRewriting(at, fileGoal(merged.String(), access{mode: "0600"}.or(a.owners)), a)
}

// allowRewriting takes a file of keys as it is, if it lets in the same keys and sshd accepts it.
// update-ssh-keys writes each such file anew, as the user, with a mode and an order of its own.
func (c *comparison) allowRewriting(at string, g goal, a account) goal {
	found := c.stat(at)
	text, _ := c.read(at)
	isSafe := found.kind == regular && found.fileMode()&0o022 == 0 && access{user: a.owners.user}.faults(found) == nil
	if isSafe && maps.Equal(c.keysIn(text), c.keysIn(string(g.contents))) {
		return goal{kind: regular, copyOf: at, cause: g.cause}
	}
	return g
}

// keysIn returns the keys of a file, each with its options. A new config may also change a key's comment.
func (c *comparison) keysIn(text string) map[string]bool {
	keys := map[string]bool{}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line)); err == nil && c.hasThisConfig() {
			line = strings.Join(options, ",") + " " + string(ssh.MarshalAuthorizedKey(key))
		}
		keys[line] = true
	}
	return keys
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
