package network

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// underscored gives the kernel's own spelling of a module or a parameter.
func underscored(name string) string { return strings.ReplaceAll(name, "-", "_") }

// firstNeeded returns the first of the modules that the node's containers need, or "".
func firstNeeded(c *merged.Config, modules []string) string {
	if !runsContainers(c) {
		return ""
	}
	needed := []string{"overlay"}
	if c.Node.RunsFlannel() {
		needed = append(needed, "br_netfilter", "bridge", "veth", string(c.Cluster.Flannel.Backend))
	}
	for _, module := range modules {
		if slices.Contains(needed, underscored(module)) {
			return module
		}
	}
	return ""
}

func reportModule(c *merged.Config, at merged.Place, blocker, module string) {
	c.Report(rule.ModuleBlocked, at,
		"%s keeps the module %s from being loaded, and containers need it to start or to reach other nodes; "+
			"leave the module out", blocker, module)
}

// A block is a line of modprobe.d that keeps a module from being loaded.
type block struct {
	module string
	line   int
}

var readModprobe = entry.Reader(func(contents string) (blocks []block) {
	for i, line := range strings.Split(contents, "\n") {
		words := strings.Fields(line)
		isBlacklist := len(words) > 1 && words[0] == "blacklist"
		loadsNothing := len(words) == 3 && words[0] == "install" &&
			slices.Contains([]string{"true", "false"}, path.Base(words[2]))
		// A guide to hardening has both lines for each module.
		isRepeat := len(blocks) > 0 && len(words) > 1 && blocks[len(blocks)-1].module == words[1]
		if (isBlacklist || loadsNothing) && !isRepeat {
			blocks = append(blocks, block{words[1], i + 1})
		}
	}
	return blocks
})

func checkModprobe(c *merged.Config) {
	for _, f := range filesUnder(c, "/etc/modprobe.d/") {
		if path.Ext(f.Path) != ".conf" {
			continue
		}
		for _, b := range readModprobe(f.Text) {
			if firstNeeded(c, []string{b.module}) != "" {
				reportModule(c, c.AtLine(f.Text, b.line), f.Path, b.module)
			}
		}
	}
}
