package netboot_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/netboottest"
)

var source = netboot.Source{Mirror: "http://192.0.2.2:8080/m", Config: "http://192.0.2.2:8080/w1.ign"}

func TestEachLoaderGetsTheWholeKernelLine(t *testing.T) {
	flatcar := netboottest.Live("w1", 1)
	flatcar.Arguments = []string{"console=ttyS0,115200", "ip=[2001:db8::1]::"}
	fcos := netboottest.Installing("w2", 2)
	fcos.OS = "fcos"
	fcos.Files = netboot.Files{Kernel: "f/kernel", Initrd: "f/initramfs.img", Rootfs: "f/rootfs.img"}
	inInitrd := netboot.Source{
		Mirror:         "https://boot.example",
		Config:         "https://boot.example/c/config.cpio.gz",
		ConfigInInitrd: true,
	}
	const (
		arguments = "flatcar.first_boot=1 ignition.config.url=http://192.0.2.2:8080/w1.ign " +
			"console=ttyS0,115200 ip=[2001:db8::1]::"
		quotedArguments = "'flatcar.first_boot=1' 'ignition.config.url=http://192.0.2.2:8080/w1.ign' " +
			"'console=ttyS0,115200' 'ip=[2001:db8::1]::'"
		fcosArguments = "ignition.firstboot ignition.platform.id=metal " +
			"coreos.live.rootfs_url=https://boot.example/f/rootfs.img"
	)

	for name, test := range map[string]struct {
		got  []byte
		want string
	}{
		"Flatcar, iPXE": {flatcar.Boot(source).IPXE(), `#!ipxe
echo parbake: w1, running from memory
imgfree
kernel http://192.0.2.2:8080/m/os.example/vmlinuz initrd=image.cpio.gz ` + arguments + `
initrd http://192.0.2.2:8080/m/os.example/image.cpio.gz
boot
`},
		"Flatcar, PXELINUX": {flatcar.Boot(source).PXELINUX(), `SAY parbake: w1, running from memory
DEFAULT parbake
LABEL parbake
  LINUX http://192.0.2.2:8080/m/os.example/vmlinuz
  APPEND initrd=http://192.0.2.2:8080/m/os.example/image.cpio.gz ` + arguments + `
`},
		"Flatcar, GRUB": {flatcar.Boot(source).GRUB(), `echo 'parbake: w1, running from memory'
linux '(http,192.0.2.2:8080)/m/os.example/vmlinuz' ` + quotedArguments + `
initrd '(http,192.0.2.2:8080)/m/os.example/image.cpio.gz'
boot
`},
		"Fedora CoreOS, config in an initrd": {fcos.Boot(inInitrd).IPXE(), `#!ipxe
echo parbake: w2, installing to disk
imgfree
kernel https://boot.example/f/kernel initrd=initramfs.img initrd=config.cpio.gz ` + fcosArguments + `
initrd https://boot.example/f/initramfs.img
initrd https://boot.example/c/config.cpio.gz
boot
`},
	} {
		if string(test.got) != test.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, test.got, test.want)
		}
	}
}

func TestALineThatTheKernelWouldCutIsRefused(t *testing.T) {
	node := netboottest.Live("w1", 1)
	node.Arguments = []string{strings.Repeat("a", 1800)}
	if err := node.Boot(source).Check(); err != nil {
		t.Error(err)
	}
	node.Arguments = []string{strings.Repeat("a", 1950)}
	if node.Boot(source).Check() == nil {
		t.Error("a line of over 2047 characters was accepted")
	}
}

func TestParseURL(t *testing.T) {
	for text, want := range map[string]netboot.URL{
		"http://192.0.2.2:8080/":   "http://192.0.2.2:8080",
		"HTTPS://boot.example/a/b": "https://boot.example/a/b",
		"http://[2001:db8::2]:80":  "http://[2001:db8::2]:80",
		"192.0.2.2:8080":           "",
		"tftp://192.0.2.2":         "",
		"http://":                  "",
		"http://0.0.0.0:8080":      "",
		"http://a/b c":             "",
		"http://a/b,c":             "",
		"http://a/${x}":            "",
		"http://a/?q":              "",
		"http://me:hunter2@a":      "",
	} {
		got, err := netboot.ParseURL(text)
		if got != want || (err == nil) != (want != "") {
			t.Errorf("ParseURL(%q) = %q, %v; want %q", text, got, err, want)
		}
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error shows the password: %v", err)
		}
	}
}
