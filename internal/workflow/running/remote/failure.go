package remote

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// sshFailed is the exit code of ssh for a failure of its own. Any other is that of the command on the node.
const sshFailed = 255

// causes holds the messages of OpenSSH's readconf.c, ssh.c, packet.c, sshconnect2.c and auth.c. The first match counts.
var causes = []struct {
	message string
	err     error
}{
	{"Bad configuration option", ErrSSH},
	{"bad configuration options", ErrSSH},
	{"command-line line 0", ErrSSH},
	{"Can't open user config file", ErrSSH},
	{"Bad owner or permissions on", ErrSSH},
	// A jump host has failed, so what it said of keys and logins is not about the node.
	{"Connection closed by UNKNOWN", ErrUnreachable},
	{"Host key verification failed", ErrHostKey},
	{"no matching host key type found", ErrHostKey},
	{"Permission denied (", ErrLogin},
	{"Too many authentication failures", ErrLogin},
}

var shownKey = regexp.MustCompile(`sent by the remote host is\s+([\w:+/]+)\.`)

// loginFailure says why ssh has ended before the node's first answer.
func loginFailure(code int, stderr string) error {
	if code >= 0 && code != sshFailed {
		return fmt.Errorf("%w: the user needs a shell, and sudo with no password%s", ErrLogin, lastWords(stderr))
	}
	err := causeOf(stderr)
	if shown := shownKey.FindStringSubmatch(stderr); shown != nil && errors.Is(err, ErrHostKey) {
		// ssh's own advice is to edit a known_hosts file, which may be parbake's.
		return fmt.Errorf("%w: it shows %s", err, shown[1])
	}
	return fmt.Errorf("%w%s", err, lastWords(stderr))
}

func causeOf(stderr string) error {
	for _, cause := range causes {
		if strings.Contains(stderr, cause.message) {
			return cause.err
		}
	}
	return ErrUnreachable
}

// lastWords returns a colon and the last lines as one, or nothing. A stranger may have written them.
func lastWords(stderr string) string {
	const most = 3
	lines := strings.FieldsFunc(stderr, func(r rune) bool { return r == '\r' || r == '\n' })
	lines = slices.Compact(lines)
	if len(lines) == 0 {
		return ""
	}
	return ": " + printable(strings.Join(lines[max(0, len(lines)-most):], " "))
}

// printable replaces what a terminal would act on.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
