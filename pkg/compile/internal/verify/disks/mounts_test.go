package disks_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func at(path string) string { return "device: /dev/sdb, format: ext4, path: " + path }

func mounted(path string) string { return storage(filesystem(at(path) + ", with_mount_unit: true")) }

// mountUnit returns a snippet with a unit of the user's own. The path may have the mark, which goes to its line.
func mountUnit(path string) string {
	path, marked := strings.CutPrefix(path, "▸")
	line := "Where=" + path
	if marked {
		line = "▸" + line
	}
	name := strings.ReplaceAll(strings.Trim(path, "/"), "/", "-") + ".mount"
	return verifytest.Unit(name, "contents: |\n        [Mount]\n        What=tmpfs\n        Type=tmpfs\n        "+line)
}

func TestRefusesMountPoints(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, rows{
		"the link itself":  row(fcos, mounted("▸/opt"), "write /var/opt"),
		"a link in /usr":   row(fcos, mounted("▸/usr/local/data"), "write /var/usrlocal/data"),
		"a link to /run":   row(fcos, mounted("▸/media/data"), "write a path below /var"),
		"a link to /usr":   row(flatcar, mounted("▸/lib/data"), "mount-point-through-link"),
		"with no unit":     row(fcos, storage(filesystem(at("▸/data"))), "mount-point-read-only"),
		"like /var":        row(fcos, mounted("▸/various"), "mount-point-read-only"),
		"in a new version": row(fcos, "variant: fcos\nversion: 1.7.0\n"+mounted("▸/data"), "mount-point-read-only"),
	})
	verifytest.ExpectRows(t, diag.Warning, rows{
		"/etc":              row(fcos, mounted("▸/etc"), "mount-point-hides-system"),
		"OEM's old place":   row(flatcar, mounted("▸/usr/share/oem"), "write /oem"),
		"a trailing slash":  row(fcos, mountUnit("▸/srv/"), "mount-point-through-link"),
		"/var with no unit": row(fcos, storage(filesystem(at("▸/var"))), "filesystem-not-mounted"),
	})
}

func TestPassesMountPoints(t *testing.T) {
	const mountsIt = `contents: "[Service]\nType=oneshot\nExecStart=/usr/bin/mount /dev/sdb /var/data"`
	unmounted := storage(filesystem(at("/var/data")))
	verifytest.PassRows(t, rows{
		"/var":               ok(fcos, mounted("/var")),
		"below /etc":         ok(fcos, mounted("/etc/data")),
		"/tmp":               ok(fcos, mounted("/tmp")),
		"Flatcar's top":      ok(flatcar, mounted("/data")),
		"Flatcar's /mnt":     ok(flatcar, mounted("/mnt/data")),
		"no path":            ok(fcos, storage(filesystem("device: /dev/sdb, format: ext4"))),
		"only for Ignition":  ok(flatcar, storage(filesystem(at("/tmp/seed")))),
		"a unit of its own":  ok(fcos, unmounted+"\n"+mountUnit("/var/data")),
		"a service":          ok(fcos, unmounted+"\n"+verifytest.Unit("data.service", mountsIt)),
		"a config to merge":  ok(fcos, unmounted+merges),
		"a unit in /sys":     ok(fcos, mountUnit("/sys/fs/bpf")),
		"a unit over /usr's": ok(flatcar, mountUnit("/usr/lib/modules")),
		"fstab": ok(fcos, storage(filesystem(at("/var/data")),
			`files: [{path: /etc/fstab, append: [{inline: "LABEL=x\t/var/data ext4 defaults\n"}]}]`)),
		"swap unmasked": ok(flatcar, storage(filesystem("device: /dev/sdb, format: swap, with_mount_unit: true"))+
			"\n"+verifytest.Unit("swap.target", "mask: false")),
	})
}

func TestFindsTwoSnippetsOnOnePath(t *testing.T) {
	verifytest.Expect(t, rulecase.Files{
		rulecase.ClusterFile: "butane: [a.bu, b.bu]\n",
		"a.bu":               mounted("/var/data"),
		"b.bu":               strings.Replace(mounted("▸/var/data"), "sdb", "sdc", 1),
	}, diag.Warning, "mount-point-twice")
}
