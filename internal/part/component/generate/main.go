// Generate writes the tables of the package component from the source of Kubernetes and etcd. It compiles
// none of that. The go command downloads the modules, and checks them against its checksum database.
package main

import (
	"log"
	"os"
	"path/filepath"
	"slices"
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
	const fromKubernetes = "# Code generated from Kubernetes' source by go generate. DO NOT EDIT.\n"
	write("releases", fromKubernetes+listOf(releases))
	sources := sourcesOf(releases)
	for _, t := range tables {
		write(t.name, fromKubernetes+t.text(sources))
	}

	const fromEtcd = "# Code generated from etcd's source by go generate. DO NOT EDIT.\n"
	write("etcd-releases", fromEtcd+listOf(catalog.Etcd))
	sources = sourcesOf(catalog.Etcd)
	write(etcdFlagsTable.name, fromEtcd+etcdFlagsTable.text(sources))
	write(etcdGatesTable.name, fromEtcd+etcdGatesTable.text(slices.DeleteFunc(sources, hasNoGates)))
}

func sourcesOf(releases []catalog.Version) (sources []*source) {
	for _, release := range releases {
		sources = append(sources, newSource(release))
	}
	return sources
}

func listOf(releases []catalog.Version) string {
	var list strings.Builder
	for _, release := range releases {
		list.WriteString(release.String() + "\n")
	}
	return list.String()
}

func write(name, text string) {
	if err := os.WriteFile(filepath.Join("tables", name+".txt"), []byte(text), 0o644); err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
