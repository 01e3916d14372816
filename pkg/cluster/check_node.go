package cluster

import (
	"slices"
	"strings"
)

func (l *loader) checkNode(n *Node) {
	switch {
	case n.Name == "":
		l.errorf(n.doc, "name", "this entry has no name; add one, like \"name: w1\"")
	case !isDomain(n.Name) || len(n.Name) > 63 || n.Name == "localhost":
		l.errorf(n.doc, "name", "%q cannot be a host name; use up to 63 letters, digits, hyphens and dots", n.Name)
	case n.Pool && len(n.Name) > 50:
		l.errorf(n.doc, "name",
			"%q leaves no room for the suffix of each machine's name; use up to 50 characters", n.Name)
	}
	l.checkOS(n)
	l.checkRange(n.doc, "keyGeneration", n.KeyGeneration, 1, 1_000_000)
	l.checkRange(n.doc, "maxNodes", n.MaxNodes, 1, 1_000_000)
	l.checkPoolKeys(n)
	if n.InstallDisk != "" && !isDevice(n.InstallDisk) {
		l.errorf(n.doc, "installDisk",
			"%q is not a device; write it like /dev/sda or /dev/disk/by-id/NAME", n.InstallDisk)
	}
	l.checkKernelArguments(n, "install.kernelArguments", n.Install.KernelArguments)
	l.checkNodeFlannel(n)
	l.checkLabels(n)
	l.checkTaints(n)
}

func isDevice(path string) bool {
	return strings.HasPrefix(path, "/dev/") && pathPattern.MatchString(path)
}

// checkPoolKeys refuses a node's keys on a pool, and a pool's on a node.
func (l *loader) checkPoolKeys(n *Node) {
	if !n.Pool {
		if n.doc.Field("maxNodes").IsSet() {
			l.keyErrorf(n.doc, "maxNodes", "maxNodes is for pools; remove the key, or move the entry to pools")
		}
		return
	}
	for _, key := range []string{"roles", "ip", "accessIP"} {
		if n.doc.Field(key).IsSet() {
			l.keyErrorf(n.doc, key, "a pool is many workers that get their addresses at boot, so it has no %s; "+
				"remove the key, or move the entry to nodes", key)
		}
	}
}

// osReleases says how each operating system names its releases.
var osReleases = map[OS]struct {
	channels       []string
	exampleVersion string
}{
	Flatcar:      {channels: []string{"stable", "beta", "alpha", "lts"}, exampleVersion: "4593.2.5"},
	FedoraCoreOS: {channels: []string{"stable", "testing", "next"}, exampleVersion: "44.20260802.3.1"},
}

func (l *loader) checkOS(n *Node) {
	if !n.doc.Field("os").IsSet() {
		l.errorf(l.doc, "os", "no operating system is named; add \"os: flatcar\" or \"os: fcos\"")
	}
	releases, known := osReleases[n.OS]
	if !known {
		return
	}
	if !slices.Contains(releases.channels, n.OSChannel) {
		l.errorf(n.doc, "osChannel", "%q is not a channel of %s; use one of %s",
			n.OSChannel, n.OS, strings.Join(releases.channels, ", "))
	}
	if n.OSVersion != "" && !isVersionLike(n.OSVersion, releases.exampleVersion) {
		l.errorf(n.doc, "osVersion", "%q is not a release of %s; write it like %s",
			n.OSVersion, n.OS, releases.exampleVersion)
	}
}

// isVersionLike reports whether version has as many numbers as example.
func isVersionLike(version, example string) bool {
	return osVersionPattern.MatchString(version) && strings.Count(version, ".") == strings.Count(example, ".")
}
