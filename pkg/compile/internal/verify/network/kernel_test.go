package network_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	early = "/etc/sysctl.d/10-site.conf"
	late  = "/etc/sysctl.d/99-site.conf"
)

func arguments(list string) string { return "kernel_arguments: {should_exist: [" + list + "]}\n" }

func TestIPv6TurnedOffInTheClusterFile(t *testing.T) {
	const argument = "host: {kernelArguments: [quiet, ▸ipv6.disable=1]}\n"
	expectInClusterFile(t, diag.Error, dualStack+argument, "host.kernelArguments[1]: ipv6.disable=1 turns IPv6 off")
	expectInClusterFile(t, diag.Warning, withIPv6+argument, "cannot have its address 2001:db8::11")
	expectInClusterFile(t, diag.Error,
		dualStack+"host: {sysctls: {net.ipv6.conf.default.disable_ipv6: ▸1}}\n", "ipv6-disabled")
}

func TestIPv6TurnedOffInASnippet(t *testing.T) {
	const off = "net.ipv6.conf.all.disable_ipv6 = 1\n"
	verifytest.ExpectRows(t, diag.Error, rows{
		"for each link": row(dualStack, arguments("▸ipv6.disable_ipv6=1"), "ipv6-disabled"),
		"with slashes":  row(dualStack, file(early, "▸-net/ipv6/conf/default/disable_ipv6=1"), "ipv6-disabled"),
	})
	verifytest.PassRows(t, rows{
		"unused":  passes(dhcp, arguments("ipv6.disable=1")+file(late, off)),
		"left on": passes(dualStack, arguments("ipv6.disable=0")),
		"on again, later": passes(dualStack,
			both(file(early, off), file(late, "net.ipv6.conf.all.disable_ipv6=0"))),
		"off for another NIC": passes(dualStack, file(late, "net.ipv6.conf.eth1.disable_ipv6 = 1")),
	})
}

func TestSysctls(t *testing.T) {
	const off = "net.ipv4.ip_forward = 0\n"
	verifytest.ExpectRows(t, diag.Warning, rows{
		"before ours":    row(flatcar, file(early, "▸"+off), "remove the line, since containers need"),
		"the old file":   row(flatcar, file("/etc/sysctl.conf", "▸"+off), "sysctl-breaks-overlay"),
		"no number":      row(flatcar, file("/etc/sysctl.d/k8s.conf", "▸net.ipv4.conf.all.forwarding=0\r\n"), "unless"),
		"bridge filters": row(fcos, file(late, "▸net.bridge.bridge-nf-call-iptables=0"), "sysctl-breaks-overlay"),
	})
	verifytest.PassRows(t, rows{
		"comments":       passes(flatcar, file(late, "# "+off+";"+off)),
		"the same value": passes(flatcar, file(early, "net.ipv4.ip_forward=1")),
		"a remark":       passes(flatcar, file(late, "net.ipv4.ip_forward = 1 # for pods")),
		"on again":       passes(flatcar, file(late, off+"net.ipv4.ip_forward = 1")),
		"not read":       passes(flatcar, file(late+".off", off)),
		"ours replaced":  passes(flatcar, file(late, "fs.inotify.max_user_instances = 1024")),
	})
}

func TestBlockedModules(t *testing.T) {
	const hardening = "/etc/modprobe.d/hardening.conf"
	expectInClusterFile(t, diag.Warning, "host: {kernelArguments: [▸'module_blacklist=nouveau,vxlan']}\n", "vxlan")
	verifytest.ExpectRows(t, diag.Warning, rows{
		"both lines": row(fcos, file(hardening, "▸install overlay /bin/false\nblacklist overlay"), "module overlay"),
		"a hyphen":   row(fcos, arguments("▸modprobe.blacklist=br-netfilter"), "module-blocked"),
	})
	verifytest.PassRows(t, rows{
		"others":          passes(fcos, file(hardening, "blacklist nouveau\n# blacklist overlay")),
		"another backend": passes("flannel: {backend: host-gw}\n", file(hardening, "blacklist vxlan")),
		"a wrapper":       passes(fcos, file(hardening, "install overlay /sbin/modprobe --ignore-install overlay")),
	})
}
