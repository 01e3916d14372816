// Generate writes the tables of the package component from Kubernetes' source. It reads the source and compiles
// none of it. The go command downloads the modules, and checks them against its checksum database.
package main

import (
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
)

// releases has one of each supported minor, oldest first. A later patch is better, since it may add a feature gate.
var releases = []catalog.Version{
	catalog.Release(1, 33, 13),
	catalog.Release(1, 34, 4),
	catalog.Release(1, 35, 12),
	catalog.Release(1, 36, 8),
	catalog.Release(1, 37, 3),
}

var tables = []table{
	{"kubelet-flags", "type, and the field that it overrides", kubeletFlags},
	{"kube-apiserver-flags", "type", flagsIn(apiServerFiles)},
	{"kube-controller-manager-flags", "type", flagsIn(controllerManagerFiles)},
	{"kube-scheduler-flags", "type", flagsIn(schedulerFiles)},
	{"kubelet-fields", "type", fieldsOf(kubeletConfig)},
	{"kube-proxy-fields", "type", fieldsOf(kubeProxyConfig)},
	{"feature-gates", "default, lock, and the gates that it needs", featureGates},
	{"admission-plugins", "", admissionPlugins},
}

func main() {
	log.SetFlags(0)
	var sources []*source
	var list strings.Builder
	for _, release := range releases {
		sources = append(sources, newSource(release))
		list.WriteString(release.String() + "\n")
	}
	write("releases", list.String())
	for _, t := range tables {
		write(t.name, t.text(sources))
	}
}

func write(name, text string) {
	const header = "# Code generated from Kubernetes' source by go generate. DO NOT EDIT.\n"
	if err := os.WriteFile(filepath.Join("tables", name+".txt"), []byte(header+text), 0o644); err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
