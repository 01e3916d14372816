package netboot

import (
	"bytes"
	"fmt"
	"strings"
)

// EntryPath is where machines start, below the address of a server or a tree.
const EntryPath = "boot.ipxe"

// MACPath is where the entry script looks for a machine's own script.
func MACPath(mac MAC) string { return "mac/" + mac.Hyphens() + ".ipxe" }

// EntryScript returns the iPXE script that all machines start with. ${mac} is
// the address of the card that is booting, which need not be net0.
func EntryScript(base URL) []byte {
	return fmt.Appendf(nil, "#!ipxe\nchain --autofree %s ||\n%s",
		base.Join("mac/${mac:hexhyp}.ipxe?uuid=${uuid}"), leave("${mac} goes on to its next boot device"))
}

// ChainScript returns an iPXE script that runs another.
func ChainScript(url string) []byte {
	return fmt.Appendf(nil, "#!ipxe\nchain --autofree %s\n", url)
}

// LeaveScript returns an iPXE script that prints a reason and boots nothing.
func LeaveScript(reason string) []byte { return []byte("#!ipxe\n" + leave(reason)) }

// leave ends with a failure because UEFI firmware tries the next boot device
// only then. After a success it opens its menu and waits.
func leave(reason string) string { return "echo parbake: " + reason + "\nexit 1\n" }

// IPXE returns the boot as an iPXE script.
func (b Boot) IPXE() []byte {
	var script bytes.Buffer
	// imgfree, because iPXE gives the kernel every image it holds as an initrd.
	fmt.Fprintf(&script, "#!ipxe\necho parbake: %s\nimgfree\n", b.Title)
	fmt.Fprintf(&script, "kernel %s %s\n", b.Kernel, strings.Join(b.IPXEArguments(), " "))
	for _, initrd := range b.Initrds {
		fmt.Fprintf(&script, "initrd %s\n", initrd)
	}
	script.WriteString("boot\n")
	return script.Bytes()
}

// PXELINUXDefault sends a machine that has no file of its own to its next boot device.
const PXELINUXDefault = "DEFAULT next\nLABEL next\n  LOCALBOOT -1\n"

// PXELINUX returns the boot as a config for lpxelinux.0. It needs http addresses.
func (b Boot) PXELINUX() []byte {
	return fmt.Appendf(nil, "SAY parbake: %s\nDEFAULT parbake\nLABEL parbake\n  LINUX %s\n  APPEND %s\n",
		b.Title, b.Kernel, b.pxelinuxArguments())
}

func (b Boot) pxelinuxArguments() string {
	return "initrd=" + strings.Join(b.Initrds, ",") + " " + strings.Join(b.Arguments, " ")
}

// GRUBDefault sends a machine that has no file of its own to its next boot device.
const GRUBDefault = "exit 1\n"

// GRUB returns the boot as a config for GRUB 2. It needs http addresses.
func (b Boot) GRUB() []byte {
	var config bytes.Buffer
	fmt.Fprintf(&config, "echo 'parbake: %s'\n", b.Title)
	fmt.Fprintf(&config, "linux %s '%s'\ninitrd", grubPath(b.Kernel), strings.Join(b.Arguments, "' '"))
	for _, initrd := range b.Initrds {
		config.WriteString(" " + grubPath(initrd))
	}
	config.WriteString("\nboot\n")
	return config.Bytes()
}

// grubPath turns http://host/file into '(http,host)/file'.
func grubPath(url string) string {
	host, file, _ := strings.Cut(strings.TrimPrefix(url, "http://"), "/")
	return "'(http," + host + ")/" + file + "'"
}
