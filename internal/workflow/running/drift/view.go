package drift

import (
	"context"
	_ "embed"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

//go:embed look.sh
var lookScript string

// A question is one argument of look.sh.
type question struct{ verb, path string }

// A file is what a node has at one path. The zero value is nothing.
type file struct {
	kind kind
	// access has the names of the owners, or their numbers if they have none.
	access
	uid, gid string
	size     int
	// modified is in seconds since 1970.
	modified float64
	inode    string
	target   string
}

// answers are all that a node has told of its paths.
type answers struct {
	asked   map[question]bool
	files   map[string]file
	texts   map[string]string
	digests map[question]string
}

func newAnswers() *answers {
	return &answers{
		asked:   map[question]bool{},
		files:   map[string]file{},
		texts:   map[string]string{},
		digests: map[question]string{},
	}
}

// ask puts all the questions in one command.
func (a *answers) ask(ctx context.Context, node remote.Shell, questions map[question]bool) error {
	var args []string
	for q := range questions {
		args = append(args, q.verb+":"+q.path)
	}
	slices.Sort(args)
	out, err := node.Run(ctx, remote.Script(lookScript, args...))
	if err != nil {
		return err
	}
	maps.Copy(a.asked, questions)
	return a.parse(strings.Split(string(out), "\x00"))
}

// parse takes the fields of look.sh's output. The last is what follows the last NUL.
func (a *answers) parse(fields []string) error {
	const textFields, fileFields = 3, 12
	for len(fields) > 1 {
		switch {
		case fields[0] == "text" && len(fields) > textFields:
			a.texts[fields[1]] = fields[2]
			fields = fields[textFields:]
		case fields[0] == "file" && len(fields) > fileFields:
			a.files[fields[1]] = parseFile(fields[2:fileFields])
			fields = fields[fileFields:]
		case fields[0] == "digests" && slices.Index(fields, "") > 1:
			end := slices.Index(fields, "")
			for _, line := range fields[2:end] {
				digest, path, _ := strings.Cut(line, "  ")
				a.digests[question{fields[1], path}] = digest
			}
			fields = fields[end+1:]
		default:
			return errGarbled
		}
	}
	if !slices.Equal(fields, []string{""}) {
		return errGarbled
	}
	return nil
}

// errGarbled quotes nothing, since the answer may hold a key.
var errGarbled = errors.New("its list of files is cut off or garbled")

func parseFile(fields []string) file {
	mode, _ := strconv.ParseInt(fields[1], 8, 32)
	size, _ := strconv.Atoi(fields[6])
	modified, _ := strconv.ParseFloat(fields[7], 64)
	k, known := map[string]kind{"f": regular, "d": directory, "l": symlink}[fields[0]]
	if !known {
		k = special
	}
	return file{
		kind:     k,
		access:   access{mode: octal(int(mode)), user: fields[4], group: fields[5]},
		uid:      fields[2],
		gid:      fields[3],
		size:     size,
		modified: modified,
		inode:    fields[8],
		target:   fields[9],
	}
}

// A view reads a node's answers. To a question that has not been put it gives "nothing there", and notes the question.
// So the code that compares also says what to look at, and Inspect repeats it until no question is open.
type view struct {
	answers *answers
	open    map[question]bool
}

func (v view) need(verb, path string) {
	if q := (question{verb, path}); !v.answers.asked[q] {
		v.open[q] = true
	}
}

func (v view) stat(path string) file {
	found, known := v.answers.files[path]
	if !known {
		v.need("stat", path)
	}
	return found
}

// digest gives a regular file's sha256 or sha512, in hex.
func (v view) digest(algorithm, path string) string {
	v.need(algorithm, path)
	return v.answers.digests[question{algorithm, path}]
}

// read follows links, and gives a file up to its first NUL.
func (v view) read(path string) (text string, exists bool) {
	v.need("read", path)
	text, exists = v.answers.texts[path]
	return text, exists
}

// sample gives what is in a directory, up to a thousand paths.
func (v view) sample(dir string) map[string]file {
	v.need("sample", dir)
	return filter(v.answers.files, func(at string, _ file) bool { return path.Dir(at) == dir })
}

// readChildren gives the text of each file in a directory, by its path.
func (v view) readChildren(dir string) map[string]string {
	v.need("read-children", dir)
	return filter(v.answers.texts, func(at, _ string) bool { return path.Dir(at) == dir })
}

// links gives the symbolic links in a directory, and in those directly below it.
func (v view) links(dir string) map[string]file {
	v.need("links", dir)
	return filter(v.answers.files, func(at string, f file) bool {
		return f.kind == symlink && (path.Dir(at) == dir || path.Dir(path.Dir(at)) == dir)
	})
}

func filter[V any](all map[string]V, keep func(string, V) bool) map[string]V {
	kept := map[string]V{}
	for key, v := range all {
		if keep(key, v) {
			kept[key] = v
		}
	}
	return kept
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
