package converge_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/tools/txtar"
)

// A walk is a series of cluster files, each of which has some settings of the one before.
type walk struct {
	*rand.Rand
	os, kind string
	// topics have the forms of each topic of testdata/topics.txtar, and chosen the present one. -1 is none.
	topics map[string][]string
	chosen map[string]int
}

// kinds are what only a re-image changes.
var kinds = map[string]string{
	"docker-member": `
flannel: {mode: docker}
nodes: [{name: subject, roles: [etcd, worker], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}]`,
	"docker-worker": `
flannel: {mode: docker}
nodes:
  - {name: e1, roles: [etcd], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}
  - {name: subject, ip: 192.0.2.12/24, mac: "52:54:00:00:00:12"}`,
	"kubernetes-plane": `
nodes: [{name: subject, roles: [control-plane, etcd], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}]`,
	"kubernetes-worker": `
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}
  - {name: subject, ip: 192.0.2.12/24, mac: "52:54:00:00:00:12"}`,
	"kubernetes-pool": `
nodes: [{name: cp1, roles: [control-plane], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}]
pools: [{name: subject}]`,
}

// baseFile is a cluster file with no settings of its own.
func baseFile(os, kind string) string {
	const head = "version: 1\nname: converge\nos: %s\nlink: {gateway: 192.0.2.1}\nartifacts: {mirror: 'http://%s'}"
	return fmt.Sprintf(head, os, mirrorAddress) + kinds[kind] + "\n"
}

func newWalk(t *testing.T, seed uint64, os, kind string) *walk {
	w := &walk{
		Rand: rand.New(rand.NewPCG(seed, 0)),
		os:   os, kind: kind,
		topics: map[string][]string{}, chosen: map[string]int{},
	}
	for _, file := range txtar.Parse([]byte(script(t, "topics.txtar"))).Files {
		words := strings.Fields(file.Name)
		isUnmet := func(condition string) bool { return !strings.Contains(os+" "+kind, condition) }
		if !slices.ContainsFunc(words[1:], isUnmet) {
			w.topics[words[0]] = append(w.topics[words[0]], string(file.Data))
		}
	}
	return w
}

// next chooses anew for two topics in three.
func (w *walk) next(t *testing.T) source {
	s := source{files: map[string]string{"ca.pem": script(t, "ca.pem")}, pinned: w.IntN(2) == 0}
	file := map[string]any{}
	check(t, yaml.Unmarshal([]byte(baseFile(w.os, w.kind)), &file))
	var snippets []string
	for _, topic := range slices.Sorted(maps.Keys(w.topics)) {
		if _, has := w.chosen[topic]; !has || w.IntN(3) > 0 {
			w.chosen[topic] = w.IntN(len(w.topics[topic])+1) - 1
		}
		if w.chosen[topic] < 0 {
			continue
		}
		form := w.topics[topic][w.chosen[topic]]
		if strings.HasSuffix(topic, ".bu") {
			s.files[topic] = form
			snippets = append(snippets, topic)
			continue
		}
		var settings map[string]any
		check(t, yaml.Unmarshal([]byte(form), &settings))
		merge(file, settings)
	}
	file["butane"] = snippets
	text, err := yaml.Marshal(file)
	check(t, err)
	s.cluster = string(text)
	return s
}

func merge(into, from map[string]any) {
	for key, value := range from {
		child, isMap := value.(map[string]any)
		if existing, wasMap := into[key].(map[string]any); isMap && wasMap {
			merge(existing, child)
		} else {
			into[key] = value
		}
	}
}

// handEdits each take a file's path.
var handEdits = []string{
	`rm "$1"`,
	`echo '# by hand' >>"$1"`,
	`chmod 666 "$1"`,
	`chown nobody "$1"`,
	`ln -sf /dev/null "$1"`,
}

// editByHand spoils a few of the files that the next config owns, and disables a unit. It says what it has done.
func (w *walk) editByHand(t *testing.T, n *node, now, next *build) (done []string) {
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(next.wanted.Record.Paths)) {
		// A new config cannot tell an edit from a change of its own, and so would ask for a re-image.
		isMendable := next.wanted.Record.Paths[path] != "reimage" && path != "/etc/parbake/node.json"
		if isMendable && now.wanted.Contents(path) != nil && next.wanted.Contents(path) != nil {
			paths = append(paths, path)
		}
	}
	w.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	for _, path := range paths[:3] {
		edit := handEdits[w.IntN(len(handEdits))]
		n.run(t, edit, path)
		done = append(done, strings.ReplaceAll(edit, "$1", path))
	}
	n.run(t, "rm /etc/systemd/system/multi-user.target.wants/parbake-download.service")
	return done
}
