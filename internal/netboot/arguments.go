package netboot

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxKernelLine is COMMAND_LINE_SIZE on amd64 and arm64, less the final zero.
// The kernel drops the rest without a word.
const maxKernelLine = 2047

// generated lists the arguments that Boot writes, and their older names.
var generated = []string{
	"initrd",
	"ignition.config.url", "flatcar.config.url", "coreos.config.url",
	"ignition.firstboot", "flatcar.first_boot", "coreos.first_boot",
	"ignition.platform.id",
	"coreos.live.rootfs_url",
}

var (
	// iPXE expands ${...} and has no way to quote it. GRUB puts a backslash
	// before every quote and backslash that it passes on.
	notInArgument = regexp.MustCompile(`[^ -~]|['\\]|\$\{`)
	// iPXE splits a line at blanks and joins it again with single ones.
	argumentShape = regexp.MustCompile(`^([^ "]+|[^ "=]+="[^ "]+( [^ "]+)*")$`)
)

// CheckArgument refuses a kernel argument that would replace a generated one,
// or that some boot loader would not hand to the kernel as it was written.
func CheckArgument(arg string) error {
	if bad := notInArgument.FindString(arg); bad != "" {
		return fmt.Errorf("kernel argument %q holds %q, which boot loaders do not pass on unchanged", arg, bad)
	}
	if !argumentShape.MatchString(arg) {
		return fmt.Errorf(`kernel argument %q is not one argument: write key, key=value or key="some words"`, arg)
	}
	for word := range strings.FieldsSeq(arg) {
		if word == "||" || word == "&&" || word == ";" || word[0] == '#' {
			return fmt.Errorf("kernel argument %q: iPXE would end the kernel line at %q", arg, word)
		}
	}
	// To the kernel, - and _ in a name are the same.
	key, _, _ := strings.Cut(arg, "=")
	if slices.Contains(generated, strings.ReplaceAll(key, "-", "_")) {
		return fmt.Errorf("kernel argument %s is generated and cannot be overridden: remove it", key)
	}
	return nil
}

// Check refuses a kernel line that the kernel would cut short.
func (b Boot) Check() error {
	// PXELINUX makes the longest line: it adds the kernel's and the initrds' addresses.
	length := len("BOOT_IMAGE="+b.Kernel+" ") + len(b.pxelinuxArguments())
	if length > maxKernelLine {
		return fmt.Errorf("the kernel line has %d characters and the kernel reads %d: use fewer kernel arguments or a shorter URL",
			length, maxKernelLine)
	}
	return nil
}
