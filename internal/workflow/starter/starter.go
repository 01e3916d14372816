// Package starter makes a first cluster file out of a profile.
package starter

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/profiles"
)

// Names lists the profiles.
func Names() []string {
	names, _ := fs.Glob(profiles.Files, "*.yaml") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

func read(name string) (string, bool) {
	data, err := profiles.Files.ReadFile(strings.ToLower(name) + ".yaml")
	return string(data), err == nil
}

// Table gives a line to each profile, with its summary.
func Table() string {
	var lines []string
	for _, name := range Names() {
		text, _ := read(name)
		comment, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
		summary, _, _ := strings.Cut(comment, ":")
		lines = append(lines, fmt.Sprintf("  %-16s %s", name, strings.TrimSuffix(summary, ".")))
	}
	return strings.Join(lines, "\n")
}

// Text returns a profile that points editors at a schema, and holds the SSH key unless that is empty.
func Text(profile, schemaPath, sshKey string) (text string, ok bool) {
	text, ok = read(profile)
	if sshKey != "" {
		// YAML reads Go's quoting, and a key's comment may hold any character.
		text = strings.Replace(text, "\nsshKeys: []", "\nsshKeys:\n  - "+strconv.Quote(sshKey), 1)
	}
	return "# yaml-language-server: $schema=" + schemaPath + "\n" + text, ok
}

// FindSSHKey returns the user's public key and its path, or nothing. It takes the
// usual names first, best kind first, and then any other id_*.pub in ~/.ssh.
func FindSSHKey() (key, path string) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", ""
	}
	dir := filepath.Join(home, ".ssh")
	others, _ := fs.Glob(os.DirFS(dir), "id_*.pub") // the pattern is valid
	for _, name := range append([]string{"id_ed25519.pub", "id_ed25519_sk.pub", "id_ecdsa.pub", "id_ecdsa_sk.pub", "id_rsa.pub"}, others...) {
		path := filepath.Join(dir, name)
		text, err := yamldoc.ReadText(path)
		if err != nil {
			continue
		}
		public, comment, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
		// Today's sshd accepts no DSA key, and a certificate is no entry for authorized_keys.
		if _, isCertificate := public.(*ssh.Certificate); err == nil && !isCertificate && public.Type() != "ssh-dss" {
			return strings.Join(strings.Fields(string(ssh.MarshalAuthorizedKey(public))+comment), " "), path
		}
	}
	return "", ""
}
