package draft

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

var sectionOrder = []string{
	"version", "name", "os", "arch", "network", "dns", "host",
	"flannel", "etcd", "kubernetes", "artifacts", "skip", "labels", "taints",
}

// line is one line of the file, and what it says.
type line struct {
	text, comment string
	settings      []*Setting
	node          *Node
}

type writer struct {
	lines []line
	node  *Node // the one being written
}

func (w *writer) add(text, comment string, settings ...*Setting) {
	w.lines = append(w.lines, line{text: text, comment: comment, settings: settings, node: w.node})
}

func (d *Draft) write(ids settingIDs) []line {
	top, hoisted := d.hoist(ids)
	slices.SortStableFunc(top, func(a, b *Setting) int {
		return slices.Index(sectionOrder, a.Key[0]) - slices.Index(sectionOrder, b.Key[0])
	})
	w := &writer{}
	w.add("", "") // the heading, which is made last because it holds the checksum
	w.add("", "To log in to the nodes, add your key: sshKeys: [ssh-ed25519 AAAA...]")
	w.tree(top, 0, "")
	if groups := d.gather(ids, hoisted); len(groups) > 0 {
		w.add("groups:", "")
		for _, g := range groups {
			w.add("  "+scalar(g.name)+":", "")
			w.tree(g.settings, 0, "    ")
		}
	}
	w.add("nodes:", "roles from the groups; each ip is what DHCP must give")
	for _, w.node = range d.Nodes {
		w.entry()
	}
	return w.lines
}

// tree writes settings that agree on the first depth parts of their keys.
func (w *writer) tree(settings []*Setting, depth int, indent string) {
	var order []string
	below := map[string][]*Setting{}
	for _, s := range settings {
		if below[s.Key[depth]] == nil {
			order = append(order, s.Key[depth])
		}
		below[s.Key[depth]] = append(below[s.Key[depth]], s)
	}
	for _, key := range order {
		// Of two settings of one key, the later wins.
		if last := below[key][len(below[key])-1]; len(last.Key) == depth+1 {
			for _, s := range below[key] {
				s.ReplacedBy = last
			}
			last.ReplacedBy = nil
			w.add(indent+scalar(key)+": "+flow(last.Value), last.Comment, last)
			continue
		}
		w.add(indent+scalar(key)+":", "")
		deeper := slices.DeleteFunc(below[key], func(s *Setting) bool { return len(s.Key) == depth+1 })
		w.tree(deeper, depth+1, indent+"  ")
	}
}

// entry writes a node on one line, unless it has settings of its own.
func (w *writer) entry() {
	identity := w.node.Identity
	if w.node.groups != nil {
		identity = append(slices.Clone(identity), &Setting{Key: []string{"groups"}, Value: w.node.groups})
	}
	if len(w.node.own) > 0 {
		first := len(w.lines)
		w.tree(slices.Concat(identity, w.node.own), 0, "    ")
		w.lines[first].text = "  - " + strings.TrimSpace(w.lines[first].text)
		return
	}
	var fields, comments []string
	for _, s := range identity {
		fields = append(fields, s.Key[0]+": "+flow(s.Value))
		if s.Comment != "" {
			comments = append(comments, s.Comment)
		}
	}
	w.add("  - {"+strings.Join(fields, ", ")+"}", strings.Join(comments, ", "), identity...)
}

func flow(value any) string {
	var items []string
	switch v := value.(type) {
	case nil:
		return "null"
	case bool:
		return strconv.FormatBool(v)
	case string:
		return scalar(v)
	case []any:
		for _, item := range v {
			items = append(items, flow(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case *python.Dict:
		for key, item := range v.All() {
			items = append(items, scalar(key)+": "+flow(item))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return python.Str(value)
}

var (
	plainText = regexp.MustCompile(`^[\w/]([\w./=:-]*[\w/])?$`)
	otherType = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null` + // booleans and null
		`|[\d_:]+(\.[\d_]*)?(e-?\d+)?|0[box]\w+` + // numbers
		`|\d+-\d+-\d+.*)$`) // dates
)

// scalar quotes whatever some reader of YAML could take for other than text.
func scalar(text string) string {
	if plainText.MatchString(text) && !otherType.MatchString(text) {
		return text
	}
	needsEscape := func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }
	if strings.Contains(text, `\`) && !strings.ContainsFunc(text, needsEscape) {
		return "'" + text + "'" // keeps a regular expression readable
	}
	return strconv.Quote(text)
}

const commentColumn = 40

func render(lines []line) []byte {
	var body bytes.Buffer
	for _, l := range lines[1:] {
		body.WriteString(l.text)
		if l.comment != "" {
			if l.text != "" {
				body.WriteString(strings.Repeat(" ", max(2, commentColumn-len(l.text))))
			}
			body.WriteString("# " + Printable(l.comment))
		}
		body.WriteByte('\n')
	}
	return append(heading(body.Bytes()), body.Bytes()...)
}

// Printable makes text safe for one line of a file or a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, text)
}

func heading(body []byte) []byte {
	sum := sha256.Sum256(body)
	const format = "# Imported from Kubespray (%x). Comments name the variables that settings came from.\n"
	return fmt.Appendf(nil, format, sum[:4])
}

// Unedited reports whether a file is as an import wrote it.
func Unedited(file []byte) bool {
	_, body, _ := bytes.Cut(file, []byte("\n"))
	return bytes.HasPrefix(file, heading(body))
}
