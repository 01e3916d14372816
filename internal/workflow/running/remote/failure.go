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

// A cause is a message of ssh, and what it means.
type cause struct {
	message string
	err     error
	// lines is how many of the last lines explain it. What comes before them may be the server's banner.
	lines int
}

// causes holds the messages of OpenSSH's readconf.c, ssh.c, packet.c, sshconnect2.c and auth.c. The first match counts.
var causes = []cause{
	{"Bad configuration option", ErrSSH, 2},
	{"bad configuration options", ErrSSH, 2},
	{"command-line line 0", ErrSSH, 1},
	{"Can't open user config file", ErrSSH, 1},
	{"Bad owner or permissions on", ErrSSH, 1},
	// A jump host has failed, so what it said of keys and logins is not about the node.
	{"Connection closed by UNKNOWN", ErrUnreachable, 4},
	{"Host key verification failed", ErrHostKey, 2},
	{"no matching host key type found", ErrHostKey, 1},
	{"Permission denied (", ErrLogin, 1},
	{"Too many authentication failures", ErrLogin, 2},
}

var shownKey = regexp.MustCompile(`sent by the remote host is\s+([\w:+/]+)\.`)

// loginFailure says why ssh has ended before the node's first answer.
func loginFailure(code int, stderr string) error {
	if code >= 0 && code != sshFailed {
		return fmt.Errorf("%w: the user needs a shell, and sudo with no password%s", ErrLogin, lastWords(stderr, 1))
	}
	c := causeOf(stderr)
	if shown := shownKey.FindStringSubmatch(stderr); shown != nil && errors.Is(c.err, ErrHostKey) {
		// ssh's own advice is to edit a known_hosts file, which may be parbake's.
		return fmt.Errorf("%w: it shows %s", c.err, shown[1])
	}
	return fmt.Errorf("%w%s", c.err, lastWords(stderr, c.lines))
}

func causeOf(stderr string) cause {
	for _, c := range causes {
		if strings.Contains(stderr, c.message) {
			return c
		}
	}
	return cause{err: ErrUnreachable, lines: 2}
}

// lastWords returns a colon and the last lines as one, or nothing. A stranger may have written them.
func lastWords(stderr string, most int) string {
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
