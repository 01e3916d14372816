package starter

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/parbake/parbake/internal/part/yamldoc"
)

// usualKeys has the best kind first.
var usualKeys = []string{"id_ed25519.pub", "id_ed25519_sk.pub", "id_ecdsa.pub", "id_ecdsa_sk.pub", "id_rsa.pub"}

// FindSSHKey returns the user's public key and its path, or nothing. It takes the
// usual names first, and then any other id_*.pub in ~/.ssh.
func FindSSHKey() (key, path string) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", ""
	}
	dir := filepath.Join(home, ".ssh")
	others, _ := fs.Glob(os.DirFS(dir), "id_*.pub") // the pattern is valid
	for _, name := range slices.Concat(usualKeys, others) {
		path := filepath.Join(dir, name)
		if key, ok := readKey(path); ok {
			return key, path
		}
	}
	return "", ""
}

// readKey returns a public key as one line of authorized_keys, if it is fit to be one.
func readKey(path string) (string, bool) {
	text, err := yamldoc.ReadText(path)
	if err != nil {
		return "", false
	}
	public, comment, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil {
		return "", false
	}
	// Today's sshd accepts no DSA key, and a certificate is no entry for authorized_keys.
	_, isCertificate := public.(*ssh.Certificate)
	if isCertificate || public.Type() == "ssh-dss" {
		return "", false
	}
	line := string(ssh.MarshalAuthorizedKey(public)) + comment
	return strings.Join(strings.Fields(line), " "), true
}
