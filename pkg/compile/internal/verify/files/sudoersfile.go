package files

import (
	"path"
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// sudoers is the little of a sudoers file that the rules need.
type sudoers struct {
	// grants are the rules that cover every command, or that need no password.
	grants []grant
	// includes are the base names of the files that it includes one by one.
	includes []string
	// skipsPasswords is set if a default may spare a user the password.
	skipsPasswords bool
}

type grant struct {
	line            int
	who             string
	asksForPassword bool
}

var readSudoers = entry.Reader(func(contents string) (s sudoers) {
	for i, line := range strings.Split(contents, "\n") {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		first := words[0]
		rest, _, _ := strings.Cut(strings.Join(words[1:], ""), "#")
		switch {
		case first == "@include" || first == "#include":
			s.includes = append(s.includes, path.Base(strings.Trim(words[1], `"`)))
		case strings.HasPrefix(first, "Defaults"):
			isSpared := strings.Contains(rest, "!authenticate") || strings.Contains(rest, "exempt_group")
			s.skipsPasswords = s.skipsPasswords || isSpared || strings.Contains(rest, "rootpw")
		case strings.Contains(rest, "NOPASSWD:"):
			s.grants = append(s.grants, grant{line: i + 1, who: first})
		case coversEverything(rest):
			s.grants = append(s.grants, grant{line: i + 1, who: first, asksForPassword: true})
		}
	}
	return s
})

// coversEverything takes a rule without its user and its spaces, such as ALL=(ALL)ALL.
func coversEverything(rule string) bool {
	rule, ok := strings.CutPrefix(rule, "ALL=")
	for _, asRoot := range []string{"(ALL)", "(ALL:ALL)", "(root)"} {
		rule = strings.TrimPrefix(rule, asRoot)
	}
	return ok && strings.TrimPrefix(rule, "PASSWD:") == "ALL"
}
