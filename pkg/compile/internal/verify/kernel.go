package verify

import (
	"fmt"
	"slices"
)

// checkKernelArguments says what a system that runs from memory loses of its snippets' kernel arguments.
func (c *checker) checkKernelArguments() {
	if c.BootLine == nil {
		return
	}
	const why = "a system that runs from memory cannot change its kernel arguments"
	for _, s := range c.snippets {
		arguments := s.Entries.Config().KernelArguments
		for i, argument := range arguments.ShouldExist {
			if !slices.Contains(c.BootLine.Arguments, string(argument)) {
				c.warnf(s.Whole(), fmt.Sprintf("kernel_arguments.should_exist.%d", i),
					"%s, so %s is left out; add it to %s", why, argument, c.BootLine.Setting)
			}
		}
		for i, argument := range arguments.ShouldNotExist {
			c.notef(s.Whole(), fmt.Sprintf("kernel_arguments.should_not_exist.%d", i),
				"%s, so %s stays if the boot loader passes it", why, argument)
		}
	}
}
