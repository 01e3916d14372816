package disks

import (
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkKernelArguments says what a system that runs from memory loses of its snippets' kernel arguments.
func checkKernelArguments(c *merged.Config) {
	if c.BootLine == nil {
		return
	}
	const why = "a system that runs from memory cannot change its kernel arguments"
	for _, s := range c.Snippets {
		arguments := s.Entries.Config().KernelArguments
		for i, argument := range arguments.ShouldExist {
			if !slices.Contains(c.BootLine.Arguments, string(argument)) {
				c.Report(rule.KernelArgumentInMemory, s.AtKey(fmt.Sprintf("kernel_arguments.should_exist.%d", i)),
					"%s, so %s is left out; add it to %s", why, argument, c.BootLine.Setting)
			}
		}
		for i, argument := range arguments.ShouldNotExist {
			c.Report(rule.KernelArgumentInMemory.AsNote(),
				s.AtKey(fmt.Sprintf("kernel_arguments.should_not_exist.%d", i)),
				"%s, so %s stays if the boot loader passes it", why, argument)
		}
	}
}
