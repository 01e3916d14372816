package remote

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

func TestAFailedLoginIsNamed(t *testing.T) {
	const hostKeyFailed = "Host key verification failed.\r\n"
	for _, c := range []struct {
		stderr string
		code   int
		want   error
		says   string
	}{
		{"ssh: connect to host 192.0.2.1 port 22: No route to host\r\n", 255, ErrUnreachable, ": No route to host"},
		{"", 255, ErrUnreachable, "it does not answer"},
		{"No ED25519 host key is known for 192.0.2.1\r\n" + hostKeyFailed, 255, ErrHostKey, "No ED25519 host key"},
		{"key sent by the remote host is\nSHA256:a+b/c.\r\n" + hostKeyFailed, 255, ErrHostKey, "it shows SHA256:a+b/c"},
		{"no matching host key type found. Their offer: ssh-rsa", 255, ErrHostKey, "Their offer"},
		{hostKeyFailed + "Connection closed by UNKNOWN port 65535\r\n", 255, ErrUnreachable, "verification failed"},
		{"A banner\ncore@192.0.2.1: Permission denied (publickey).\r\n", 255, ErrLogin, "login: core@"},
		{"sudo: a password is required\n", 1, ErrLogin, "sudo with no password: sudo: a password"},
		{"\x1b[2Jclosed\n", 0, ErrLogin, ":  [2Jclosed"},
		{"command-line: line 0: Bad configuration option: typo\r\n", 255, ErrSSH, "typo"},
	} {
		t.Setenv("STDERR", c.stderr)
		fakePrograms(t, map[string]string{"ssh": fmt.Sprintf(`printf %%s "$STDERR" >&2; exit %d`, c.code)})
		if _, err := Dial(t.Context(), somewhere, Options{}); !errors.Is(err, c.want) ||
			!strings.Contains(err.Error(), c.says) {
			t.Errorf("%q gave: %v", c.stderr, err)
		}
	}
}

func TestAMissingSSHIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Dial(t.Context(), somewhere, Options{})
	if !errors.Is(err, ErrSSH) || !strings.Contains(err.Error(), "openssh-client") {
		t.Errorf("got %v", err)
	}
}

// The boot tests show that the real ssh obeys these options.
func TestWhoseOptionsComeFirst(t *testing.T) {
	key, err := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if err != nil {
		t.Fatal(err)
	}
	calls, temp := filepath.Join(t.TempDir(), "calls"), t.TempDir()
	fakePrograms(t, map[string]string{"ssh": `[[ $1 == -G* ]] && exit
		{ echo "$*"; cat "$TMPDIR"/* 2>/dev/null; echo ---; } >>"` + calls + `"
		echo 'Host key verification failed.' >&2; exit 255`})
	t.Setenv("TMPDIR", temp)
	target := Target{Address: somewhere.Address, HostKeys: []ssh.PublicKey{key}, KnownHosts: true}
	options := Options{SSHOptions: []string{"StrictHostKeyChecking=no", "ForwardAgent=yes", "ConnectTimeout=99"}}
	if _, err := Dial(t.Context(), target, options); !errors.Is(err, ErrHostKey) {
		t.Fatal(err)
	}

	log, _ := os.ReadFile(calls)
	byKnownHosts, pinned, _ := strings.Cut(string(log), "---")
	for call, wants := range map[string]string{
		byKnownHosts: "StrictHostKeyChecking=no ForwardAgent=no ConnectTimeout=99 ControlPath=none",
		pinned:       "StrictHostKeyChecking=yes ForwardAgent=no ConnectTimeout=99 HostKeyAlgorithms=ssh-ed25519",
	} {
		for want := range strings.FieldsSeq(wants) {
			name, _, _ := strings.Cut(want, "=")
			if first := strings.Index(call, name+"="); first < 0 || first != strings.Index(call, want) {
				t.Errorf("%s does not come first in: %s", want, call)
			}
		}
	}
	if !strings.Contains(pinned, hostAlias+" "+string(ssh.MarshalAuthorizedKey(key))) {
		t.Errorf("ssh was not given the key: %s", pinned)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("%s is left behind", left[0].Name())
	}
}
