package cluster

import (
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // the verdict on a zone must not depend on the machine that builds

	"github.com/parbake/parbake/internal/part/rule"
)

func (l *loader) checkHost(n *Node) {
	h := n.Host
	l.checkSysctls(n)
	l.checkEach(n.doc, "host.modules", h.Modules, modulePattern.MatchString,
		"a kernel module; write its name, like rbd")
	l.checkEach(n.doc, "host.ntp", h.NTP, isHost, "a time server; write its name or address, with no options")
	l.checkEach(n.doc, "host.proxy.noProxy", h.Proxy.NoProxy, noProxyPattern.MatchString,
		"a host, domain or network; write one a list item")
	l.checkKernelArguments(n, "host.kernelArguments", h.KernelArguments)
	l.checkOneSource(n.doc, "host.proxy.http")
	l.checkOneSource(n.doc, "host.proxy.https")
	for i, ca := range h.CACertificates {
		l.checkEmbeddedPEM(n.doc, item("host.caCertificates", i), ca)
	}
	for name, addresses := range h.Hosts {
		if !isDomain(normalDomain(name)) || onlyDigitsAndDots.MatchString(name) || len(addresses) == 0 {
			l.keyErrorf(n.doc, "host.hosts."+name,
				"%q is not a host name with an address; write entries like \"registry.corp.example: 192.0.2.2\"",
				name)
		}
	}
	if h.Timezone != "" && !isTimezone(h.Timezone) {
		l.errorf(n.doc, "host.timezone",
			"%q is not a time zone; write it like Europe/Berlin, in that letter case", h.Timezone)
	}
	if h.SELinux == SELinuxEnforcing && n.OS == Flatcar && n.InKubernetes() && n.RunsFlannel() {
		l.errorf(n.doc, "host.selinux", "flannel's pods fail on Flatcar when SELinux is enforcing; use permissive")
	}
}

func (l *loader) checkSysctls(n *Node) {
	for key, value := range n.Host.Sysctls {
		at := "host.sysctls." + key
		name := strings.ReplaceAll(key, "/", ".")
		needed := n.NeededSysctls()[name]
		forced := kubeletSysctls[name]
		switch {
		case !sysctlPattern.MatchString(key):
			l.keyErrorf(n.doc, at, "%q is not a sysctl; write it like vm.max_map_count", key)
		case needed != "" && (value == nil || *value != needed):
			l.errorf(n.doc, at, "containers cannot reach other nodes without %s=%s; remove the override", key, needed)
		case forced != "" && n.RunsKubelet() && value != nil && *value != forced:
			l.advisef(rule.SysctlOverridden, n.doc, at,
				"the kubelet sets %s to %s whenever it starts; remove the override", key, forced)
		}
	}
}

// kubeletSysctls are the kernel parameters that a kubelet sets when it starts.
var kubeletSysctls = map[string]string{
	"kernel.keys.root_maxbytes": "25000000",
	"kernel.keys.root_maxkeys":  "1000000",
	"kernel.panic":              "10",
	"kernel.panic_on_oops":      "1",
	"vm.overcommit_memory":      "1",
	"vm.panic_on_oom":           "0",
}

// NeededSysctls returns the kernel parameters without which the node's containers are cut off.
func (n *Node) NeededSysctls() map[string]string {
	needed := map[string]string{}
	if !n.RunsContainers() {
		return needed
	}
	needed["net.ipv4.ip_forward"] = "1"
	needed["net.ipv4.conf.all.forwarding"] = "1"
	if n.RunsFlannel() {
		needed["net.bridge.bridge-nf-call-iptables"] = "1"
	}
	if n.cluster.Network.DualStack() {
		needed["net.ipv6.conf.all.forwarding"] = "1"
		needed["net.ipv6.conf.all.disable_ipv6"] = "0"
		needed["net.bridge.bridge-nf-call-ip6tables"] = "1"
	}
	return needed
}

var knownTimezones sync.Map

func isTimezone(name string) bool {
	if _, ok := knownTimezones.Load(name); ok {
		return true
	}
	// Go also loads Local, and whatever else the builder's zoneinfo folder holds, such as posixrules.
	if name == "Local" || name[0] < 'A' || name[0] > 'Z' {
		return false
	}
	if _, err := time.LoadLocation(name); err != nil {
		return false
	}
	knownTimezones.Store(name, true)
	return true
}

// generatedKernelArguments are set by the system's boot loader or by network boot.
var generatedKernelArguments = []string{
	"initrd",
	"ignition.config.url",
	"ignition.firstboot",
	"ignition.platform.id",
	"flatcar.first_boot",
	"flatcar.config.url",
	"coreos.live.rootfs_url",
	"coreos.inst.install_dev",
	"coreos.inst.ignition_url",
}

func (l *loader) checkKernelArguments(n *Node, key string, arguments []string) {
	l.checkEach(n.doc, key, arguments, kernelArgPattern.MatchString,
		"one kernel argument; "+
			"write each as a list item, with no space, quote or other character that a boot loader would act on")
	for i, argument := range arguments {
		name, _, _ := strings.Cut(argument, "=")
		if slices.Contains(generatedKernelArguments, name) {
			l.errorf(n.doc, item(key, i),
				"the kernel argument %s is generated and cannot be overridden; remove it", name)
		}
	}
}
