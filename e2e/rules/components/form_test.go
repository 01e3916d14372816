package components_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/vincent-petithory/dataurl"
	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/e2e/internal/mistake"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/rulecase"
)

type object = map[string]any

// settings are what a form gives the programs.
type settings struct {
	Version   catalog.Version              `yaml:"version"`
	ExtraArgs map[string]map[string]string `yaml:"extraArgs"`
	Kubelet   object                       `yaml:"kubelet"`
	KubeProxy object                       `yaml:"kubeProxy"`
	Keys      keys                         `yaml:",inline"`
}

func settingsOf(t *testing.T, f mistake.Form) settings {
	var file struct{ Kubernetes settings }
	file.Kubernetes.Version = catalog.NewestKubernetes().Default
	check(t, yaml.Unmarshal([]byte(f.Files[rulecase.ClusterFile]), &file))
	return file.Kubernetes
}

// filesOf returns those of the node that is judged. If parbake refuses the cluster file, they lack its settings.
// So a judge lays the settings over them, in either form.
func filesOf(t *testing.T, f mistake.Form) map[string]string {
	validate := exec.Command(parbake.Binary(t), "validate", parbake.File)
	validate.Dir = f.Cluster(t).Dir
	isRefused := validate.Run() != nil
	if keys := settingsOf(t, f).Keys; isRefused && keys.areSet() {
		files := builtFiles(t, mistake.Form{Case: f.Case, Files: f.Case.Right})
		keys.layFiles(t, f, files)
		return files
	}
	if isRefused && f.Case.At.File == rulecase.ClusterFile {
		return builtFiles(t, f, "kubernetes: {extraArgs: null, kubelet: null, kubeProxy: null}")
	}
	return builtFiles(t, f)
}

func builtFiles(t *testing.T, f mistake.Form, overrides ...string) map[string]string {
	config, _, err := v3_4.Parse(f.Node(t, overrides...).Ignition)
	check(t, err)

	files := map[string]string{}
	for _, file := range config.Storage.Files {
		if file.Contents.Source == nil {
			continue
		}
		data := must(dataurl.DecodeString(*file.Contents.Source))(t).Data
		if compression := file.Contents.Compression; compression != nil && *compression == "gzip" {
			data = must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(data)))(t)))(t)
		}
		files[file.Path] = string(data)
	}
	return files
}

func overlay(base, over object) object {
	merged := maps.Clone(base)
	for key, value := range over {
		below, wasMap := merged[key].(object)
		if above, isMap := value.(object); isMap && wasMap {
			value = overlay(below, above)
		}
		merged[key] = value
	}
	return merged
}

func toYAML(t *testing.T, value any) string { return string(must(yaml.Marshal(value))(t)) }

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must ends the test if a call has failed.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}
