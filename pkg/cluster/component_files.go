package cluster

import (
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/parbake/parbake/internal/part/platform"
)

// ComponentFiles are files for the control plane's components.
// Each key is a path on the node, below `/etc/kubernetes`, and its value is the file to put there.
type ComponentFiles struct {
	// APIServer holds files for kube-apiserver, as `PATH ON THE NODE: FILE`.
	APIServer map[string]FileSource `yaml:"apiServer"`
	// ControllerManager holds files for kube-controller-manager, in the same form.
	ControllerManager map[string]FileSource `yaml:"controllerManager"`
	// Scheduler holds files for kube-scheduler, in the same form.
	Scheduler map[string]FileSource `yaml:"scheduler"`
}

// FileSource is the path of a text file, whose contents go into the config. You can also write `{env: NAME}` or
// `{file: PATH}`, which are read only when a config is built, and are never shown.
type FileSource struct {
	// Path is that of a file which is always read.
	Path string `yaml:",scalar"`
	// Env names the environment variable that holds the contents.
	Env string `yaml:"env"`
	// File is the path of a file that is read only when a config is built.
	File string `yaml:"file"`
}

// IsDeferred reports whether the contents are read only when a config is built.
func (s FileSource) IsDeferred() bool { return s.Env != "" || s.File != "" }

func (s FileSource) secret() Secret {
	if s.IsDeferred() {
		return Secret{Env: s.Env, File: s.File}
	}
	return Secret{File: s.Path}
}

// A ComponentFile is one entry of kubernetes.files.
type ComponentFile struct {
	// Component is apiServer, controllerManager or scheduler.
	Component string
	// Path is where the file stands, on the node and in the pod.
	Path   string
	Source FileSource
	// Key leads to the entry in the cluster file.
	Key string
}

const (
	filesKey      = "kubernetes.files"
	kubernetesDir = "/etc/kubernetes/"
)

// All returns the files of each component in turn, sorted by path.
func (f ComponentFiles) All() (files []ComponentFile) {
	add := func(component string, sources map[string]FileSource) {
		for _, written := range slices.Sorted(maps.Keys(sources)) {
			files = append(files, ComponentFile{
				Component: component,
				Path:      path.Clean(written),
				Source:    sources[written],
				Key:       filesKey + "." + component + "." + written,
			})
		}
	}
	add("apiServer", f.APIServer)
	add("controllerManager", f.ControllerManager)
	add("scheduler", f.Scheduler)
	return files
}

// takenNames are those in /etc/kubernetes that parbake, kubeadm or the kubelet write or read.
var takenNames = []string{
	"addons", "admin.conf", "authentication", "bootstrap-kubelet.conf", "control-plane.done", "controller-manager.conf",
	"hardening", "kubeadm-config.yaml", "kubelet-config.yaml", "kubelet.conf", "kubelet.conf.d", "manifests",
	"parbake-audit-policy.yaml", "patches", "pki", "scheduler.conf", "ssl", "super-admin.conf", "tmp",
}

// plainPath leaves out what a flag or a container runtime would take for a separator.
var plainPath = regexp.MustCompile(`^(/[\w.@+=-]{1,255})+$`)

func (l *loader) checkComponentFiles() {
	if !l.needsKubeadm(filesKey) {
		return
	}
	var accepted []ComponentFile
	for _, f := range l.Kubernetes.Files.All() {
		l.checkOneSource(l.doc, f.Key)
		if f.Source == (FileSource{}) {
			l.errorf(l.doc, f.Key, "this names no file; give its path, relative to the cluster file")
		}
		if l.checkComponentPath(f) {
			l.checkFileClashes(f, accepted)
			accepted = append(accepted, f)
		}
	}
}

// checkComponentPath keeps a file to the one folder that neither a system nor a component's image uses.
func (l *loader) checkComponentPath(f ComponentFile) (fine bool) {
	below, isBelow := strings.CutPrefix(f.Path, kubernetesDir)
	name, _, _ := strings.Cut(below, "/")
	example := kubernetesDir + "site/" + path.Base(f.Path)
	switch {
	case !isBelow:
		l.keyErrorf(l.doc, f.Key, "%q is not below /etc/kubernetes, so it could replace a file of the system, "+
			"or hide one in the pod; write it like %s", f.Path, example)
	case strings.HasSuffix(f.Key, "/"):
		l.keyErrorf(l.doc, f.Key, "%s/ is a folder; list each of its files by its own path", f.Path)
	case !plainPath.MatchString(f.Path):
		l.keyErrorf(l.doc, f.Key,
			"%q is not a plain path; use names of up to 255 letters, digits and . _ - + = @", f.Path)
	case slices.Contains(takenNames, name):
		l.keyErrorf(l.doc, f.Key, "%s%s belongs to parbake or to Kubernetes; choose another path, like %s",
			kubernetesDir, name, example)
	default:
		return true
	}
	return false
}

func (l *loader) checkFileClashes(f ComponentFile, earlier []ComponentFile) {
	for _, other := range earlier {
		switch {
		case other.Path == f.Path && other.Source != f.Source:
			l.keyErrorf(l.doc, f.Key, "%s already gets other contents, in line %d; choose another path",
				f.Path, l.KeySource(other.Key).Line)
			return
		case other.Path != f.Path && (platform.InTree(f.Path, other.Path) || platform.InTree(other.Path, f.Path)):
			l.keyErrorf(l.doc, f.Key, "%s and %s cannot both be files, since one lies below the other; rename one",
				other.Path, f.Path)
			return
		}
	}
}

// File returns the contents of a component's file, or a placeholder that names its source if it was not read.
func (v *Values) File(s FileSource) string {
	if text, ok := v.files[s]; ok {
		return text
	}
	return s.secret().String() + "\n"
}

func (r *valueReader) componentFile(f ComponentFile) {
	if _, done := r.files[f.Source]; done || f.Source.IsDeferred() && !r.deferred {
		return
	}
	text, err := r.text(f.Source.secret())
	if err == nil && !utf8.ValidString(text) {
		err = errors.New("this is not UTF-8 text, and the components read nothing else; save it as UTF-8, or as PEM")
	}
	if err != nil {
		r.errorf(r.doc, f.Key, "%v", err)
		return
	}
	r.files[f.Source] = strings.ReplaceAll(text, "\r\n", "\n")
}
