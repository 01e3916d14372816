package manifests_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/vincent-petithory/dataurl"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/internal/part/kubedoc/kubedoctest"
	"github.com/parbake/parbake/internal/rulecase"
)

// testForms gives kubectl the same files that parbake's own tests read.
func (s *server) testForms(t *testing.T) {
	t.Run("taken", s.testTakenForms)
	for name, form := range kubedoctest.Refused {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := strings.ReplaceAll(form.Text, diagtest.Mark, "")
			_, err := s.admin.apply(rulecase.Files{"app.yaml": text}.Write(t), "--dry-run=server")
			if err == nil || !strings.Contains(err.Error(), "error parsing") {
				t.Errorf("want kubectl to fail in parsing, got: %v", err)
			}
		})
	}
}

// testTakenForms builds a cluster with every form, and applies the files that the control plane gets.
// The objects must be those that the user's own files give.
func (s *server) testTakenForms(t *testing.T) {
	c := s.clusterWith(t, "")
	c.Merge(t, "kubernetes: {manifests: [forms]}")
	var want []string
	for _, name := range slices.Sorted(maps.Keys(kubedoctest.Taken)) {
		form := kubedoctest.Taken[name]
		c.WriteFile(t, "forms/"+name, []byte(form.Text))
		for _, value := range form.Values {
			want = append(want, strconv.Quote(value))
		}
	}
	onNode := userManifests(t, c.Build(t)[0].Ignition).Write(t)

	const values = `--output=go-template={{range .items}}{{printf "%q\n" .data.value}}{{end}}`
	for _, dir := range []string{filepath.Join(c.Dir, "forms"), onNode} {
		got, err := s.admin.apply(dir, "--dry-run=server", values)
		if err != nil || got != strings.Join(want, "\n") {
			t.Errorf("%s gives (%v):\n%s\nwant:\n%s", dir, err, got, strings.Join(want, "\n"))
		}
	}
}

// userManifests returns the folder that a config gives to kubectl.
func userManifests(t *testing.T, ignition []byte) rulecase.Files {
	t.Helper()
	var config types.Config
	if err := json.Unmarshal(ignition, &config); err != nil {
		t.Fatal(err)
	}
	files := rulecase.Files{}
	for _, file := range config.Storage.Files {
		if name, found := strings.CutPrefix(file.Path, "/etc/kubernetes/addons/user/"); found {
			contents, err := decode(file.Contents)
			if err != nil {
				t.Fatalf("%s: %v", file.Path, err)
			}
			files[name] = string(contents)
		}
	}
	return files
}

func decode(contents types.Resource) ([]byte, error) {
	url, err := dataurl.DecodeString(*contents.Source)
	if err != nil {
		return nil, err
	}
	if contents.Compression == nil || *contents.Compression == "" {
		return url.Data, nil
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(url.Data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}
