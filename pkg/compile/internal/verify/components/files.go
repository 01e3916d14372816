package components

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// Check looks at the files that the settings name, which differ from node to node.
func Check(c *merged.Config) {
	k := c.Node.Kubelet()
	// Another tool brings files of its own, and an installer runs no kubelet.
	setsUpKubelet := c.Cluster.RunsKubeadm() || !c.Node.InKubernetes()
	if len(k.Fields)+len(k.Flags) > 0 && setsUpKubelet {
		if files := kubeletFiles(k); len(files) > 0 && runsKubelet(c) {
			for _, file := range files {
				checkWritten(c, "the kubelet", file.key, file.path)
			}
		}
	}
	if c.Node.Has(cluster.RoleControlPlane) && c.Cluster.RunsKubeadm() && runsKubelet(c) {
		for _, pod := range controlplane.Pods(c.Cluster) {
			for _, file := range pod.InputFiles() {
				checkWritten(c, pod.Program, file.Key, file.Path)
			}
		}
		checkAdmissionConfig(c)
	}
}

func runsKubelet(c *merged.Config) bool { return c.Has(entry.UnitDir + "kubelet.service") }

type namedFile struct{ key, path string }

func kubeletFiles(k cluster.KubeletSettings) (files []namedFile) {
	for _, f := range []struct{ flag, field string }{
		{"client-ca-file", "authentication.x509.clientCAFile"},
		{"config-dir", ""},
		{"image-credential-provider-bin-dir", ""},
		{"image-credential-provider-config", ""},
		{"tls-cert-file", "tlsCertFile"},
		{"tls-private-key-file", "tlsPrivateKeyFile"},
	} {
		file := namedFile{kubeletKey + "." + f.field, stringAt(k.Fields, f.field)}
		if value, isSet := k.Flags[f.flag]; isSet {
			file = namedFile{kubeletFlags + "." + f.flag, value}
		}
		if path.IsAbs(file.path) {
			files = append(files, namedFile{file.key, path.Clean(file.path)})
		}
	}
	return files
}

func stringAt(fields map[string]any, field string) string {
	name, rest, isNested := strings.Cut(field, ".")
	if isNested {
		inner, _ := fields[name].(map[string]any)
		return stringAt(inner, rest)
	}
	text, _ := fields[name].(string)
	return text
}

func checkWritten(c *merged.Config, program, key, file string) {
	if !mayExist(c, file) {
		at := merged.Place{Position: c.Node.Source(key), Key: key}
		c.Report(rule.SettingFileMissing, at, "nothing writes %s on a node that runs %s, which then cannot start; "+
			"write it with a snippet on each such node, or for the control plane with kubernetes.files", file, program)
	}
}

// unseenFolders hold what the system ships, or what programs write when they run.
var unseenFolders = []string{"/usr", "/etc/ssl/certs", "/etc/pki", "/run", "/var/run", "/var/lib/kubelet/pki"}

// mayExist is false only for a path that the config neither writes, nor leads to, nor mentions in a unit or script.
func mayExist(c *merged.Config, file string) bool {
	onDisk := c.OS.RealPath(file)
	holdsIt := func(folder string) bool { return controlplane.Within(onDisk, folder) }
	leadsToIt := func(p merged.Path) bool {
		return controlplane.Within(p.RealPath, onDisk) || p.Kind == merged.Link && holdsIt(p.RealPath)
	}
	mentionsIt := func(text *entry.Text) bool {
		runs := strings.HasPrefix(text.Path, entry.UnitDir) || strings.HasPrefix(text.Contents, "#!") ||
			strings.HasPrefix(text.Path, "/etc/tmpfiles.d/")
		return runs && strings.Contains(text.Contents, path.Base(file)) && !c.Has(text.Path)
	}
	return c.MergesAtBoot() ||
		slices.ContainsFunc(unseenFolders, holdsIt) ||
		slices.ContainsFunc(c.Paths, leadsToIt) ||
		slices.ContainsFunc(c.TextsUnder("/"), mentionsIt)
}
