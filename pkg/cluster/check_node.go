package cluster

import (
	"regexp"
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
		l.errorf(n.doc, "name", "%q leaves no room for the suffix of each machine's name; use up to 50 characters", n.Name)
	}
	l.checkOS(n)
	l.checkRange(n.doc, "keyGeneration", n.KeyGeneration, 1, 1_000_000)
	l.checkRange(n.doc, "maxNodes", n.MaxNodes, 1, 1_000_000)
	if n.Pool {
		for _, key := range []string{"roles", "ip", "accessIP"} {
			if n.doc.Field(key).IsSet() {
				l.keyErrorf(n.doc, key, "a pool is many workers that get their addresses at boot, so it has no %s; remove the key, or move the entry to nodes", key)
			}
		}
	} else if n.doc.Field("maxNodes").IsSet() {
		l.keyErrorf(n.doc, "maxNodes", "maxNodes is for pools; remove the key, or move the entry to pools")
	}
	if n.InstallDisk != "" && (!pathPattern.MatchString(n.InstallDisk) || !strings.HasPrefix(n.InstallDisk, "/dev/")) {
		l.errorf(n.doc, "installDisk", "%q is not a device; write it like /dev/sda or /dev/disk/by-id/NAME", n.InstallDisk)
	}
	l.checkKernelArguments(n, "install.kernelArguments", n.Install.KernelArguments)
	l.checkNodeFlannel(n)
	l.checkLabels(n)
}

func (l *loader) checkOS(n *Node) {
	channels := map[OS][]string{Flatcar: {"stable", "beta", "alpha", "lts"}, FedoraCoreOS: {"stable", "testing", "next"}}[n.OS]
	switch {
	case !n.doc.Field("os").IsSet():
		l.errorf(l.doc, "os", "no operating system is named; add \"os: flatcar\" or \"os: fcos\"")
	case n.OS == "":
	case !slices.Contains(channels, n.OSChannel):
		l.errorf(n.doc, "osChannel", "%q is not a channel of %s; use one of %s", n.OSChannel, n.OS, strings.Join(channels, ", "))
	}
	dots, example := 2, "4593.2.5"
	if n.OS == FedoraCoreOS {
		dots, example = 3, "44.20260802.3.1"
	}
	if n.OS != "" && n.OSVersion != "" && (!osVersionPattern.MatchString(n.OSVersion) || strings.Count(n.OSVersion, ".") != dots) {
		l.errorf(n.doc, "osVersion", "%q is not a release of %s; write it like %s", n.OSVersion, n.OS, example)
	}
}

func (l *loader) checkNodeFlannel(n *Node) {
	f := n.Flannel
	if f.Interface != "" && !linkPattern.MatchString(f.Interface) {
		l.errorf(n.doc, "flannel.interface", "%q is not a link name; write it like eth1, or use flannel.interfaceRegex for a pattern", f.Interface)
	}
	if f.InterfaceRegex == "" || !n.RunsFlannel() {
		return
	}
	pattern, err := regexp.Compile(f.InterfaceRegex)
	switch {
	case err != nil:
		l.errorf(n.doc, "flannel.interfaceRegex", "%v; write a Go regular expression, like ^192\\.0\\.2\\.", err)
	case f.Interface != "":
		l.errorf(n.doc, "flannel.interfaceRegex", "flannel.interface (line %d) already picks the link; keep one of the two", n.Source("flannel.interface").Line)
	case n.LinkName() != "" && n.IPv4().IsValid() && !pattern.MatchString(n.LinkName()) && !pattern.MatchString(n.IPv4().String()):
		l.errorf(n.doc, "flannel.interfaceRegex", "%q matches neither the link %s of %s nor its address %s; correct it, or remove it to use that link",
			f.InterfaceRegex, n.LinkName(), n.Name, n.IPv4())
	}
}
