package network

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// runsContainers is false for the installer of a node that does.
func runsContainers(c *merged.Config) bool { return c.Node.RunsContainers() && c.Has(ownSysctls) }

// kernelArguments returns those that the config or the boot loader's line adds.
func kernelArguments(c *merged.Config) (arguments []string) {
	if c.BootLine != nil {
		return c.BootLine.Arguments
	}
	for _, argument := range c.Config.KernelArguments.ShouldExist {
		arguments = append(arguments, string(argument))
	}
	return arguments
}

func hasIPArgument(c *merged.Config) bool {
	return slices.ContainsFunc(kernelArguments(c), func(argument string) bool {
		return strings.HasPrefix(argument, "ip=")
	})
}

func atArgument(c *merged.Config, argument string) merged.Place {
	setting, listed := "host.kernelArguments", c.Node.Host.KernelArguments
	if c.BootLine != nil {
		setting, listed = c.BootLine.Setting, c.BootLine.Arguments
	}
	if i := slices.Index(listed, argument); i >= 0 {
		return c.AtSetting(fmt.Sprint(setting, ".", i))
	}
	for _, s := range c.Snippets {
		if i := slices.Index(s.Entries.Config().KernelArguments.ShouldExist, types.KernelArgument(argument)); i >= 0 {
			return s.AtKey(fmt.Sprint("kernel_arguments.should_exist.", i))
		}
	}
	return merged.Place{}
}

func checkKernelArguments(c *merged.Config) {
	for _, argument := range kernelArguments(c) {
		for word := range strings.FieldsSeq(argument) {
			name, value, _ := strings.Cut(word, "=")
			switch underscored(name) {
			case "ipv6.disable":
				checkIPv6Argument(c, argument, value, true)
			case "ipv6.disable_ipv6":
				checkIPv6Argument(c, argument, value, false)
			case "module_blacklist", "modprobe.blacklist":
				if module := firstNeeded(c, strings.Split(value, ",")); module != "" {
					reportModule(c, atArgument(c, argument), word, module)
				}
			}
		}
	}
}

// checkIPv6Argument takes one that removes IPv6 from the kernel, or that only turns it off for each new link.
// The network daemon turns it on again for the node's own.
func checkIPv6Argument(c *merged.Config, argument, value string, removes bool) {
	hasIPv6Pods := c.Cluster.Network.DualStack() && runsContainers(c)
	switch address := anyIPv6(c.Node); {
	case value != "1":
	case hasIPv6Overlay(c), removes && hasIPv6Pods:
		c.Report(rule.IPv6Disabled.WarningIf(!c.Node.RunsFlannel()), atArgument(c, argument),
			"%s turns IPv6 off, %s", argument, podsLoseIPv6)
	case removes && address.IsValid():
		c.Report(rule.IPv6Disabled.WarningIf(true), atArgument(c, argument),
			"%s turns IPv6 off, so %s cannot have its address %s; remove one of the two",
			argument, c.Node.Name, address)
	}
}

// anyIPv6 returns an IPv6 address of any of the node's links. It is invalid if there is none.
func anyIPv6(n *cluster.Node) netip.Addr {
	for _, c := range n.Connections() {
		for _, ip := range c.IP {
			if ip.Addr.Is6() {
				return ip.Addr
			}
		}
	}
	return netip.Addr{}
}

const podsLoseIPv6 = "so the pod network cannot have its addresses in network.podsV6; remove one of the two"

// hasIPv6Overlay reports whether flanneld makes a link, and gives it an IPv6 address.
func hasIPv6Overlay(c *merged.Config) bool {
	isTunnel := c.Cluster.Flannel.Backend != cluster.HostGW
	return c.Cluster.Network.DualStack() && c.Node.RunsFlannel() && isTunnel && runsContainers(c)
}
