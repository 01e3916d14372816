// Package disks formats and mounts data disks.
//
// Units on the node do that, and not Ignition, which would end in an emergency shell if a disk were missing.
package disks

import (
	"embed"
	"path"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// The scripts use util-linux, e2fsprogs, xfsprogs, findutils, policycoreutils, jq, mdadm and dmsetup.
// Sources: coreos-base/coreos in flatcar/scripts, and manifest-lock.x86_64.json in coreos/fedora-coreos-config.
//
//go:embed *.service *.mount *.sh
var files embed.FS

var sources = plan.Embedded(files)

const settingsDir = "/etc/parbake/disks"

// A Disk is a data disk, with the mount point that the system's links lead to. systemd takes no other.
type Disk struct{ cluster.Disk }

// Of returns the node's data disks, in the order of the cluster file.
func Of(p *plan.Plan) []Disk {
	var all []Disk
	for _, disk := range p.Node.Disks {
		disk.Mount = p.OS.RealDirectory(disk.Mount)
		all = append(all, Disk{disk})
	}
	return all
}

// AreAdded reports whether a plan has data disks. That of an installer has none.
func AreAdded(p *plan.Plan) bool { return len(p.Node.Disks) > 0 && p.Has(p.OS.BinDir+"/parbake-disk") }

// MountUnit is the name of the unit that mounts the disk.
func (d Disk) MountUnit() string { return unit.UnitNamePathEscape(d.Mount) + ".mount" }

// Service is the name of the unit that waits for the disk, and formats it.
func (d Disk) Service() string {
	return "parbake-disk-" + unit.UnitNamePathEscape(d.Mount) + ".service"
}

// DeviceUnit is systemd's name for the device.
func (d Disk) DeviceUnit() string { return unit.UnitNamePathEscape(d.Device) + ".device" }

func (d Disk) settingsPath() string { return settingsDir + d.Mount + ".env" }

// Add sets up the node's data disks.
func Add(p *plan.Plan) {
	all := Of(p)
	if len(all) == 0 {
		return
	}
	script := func(name, why string) { sources.Script(p, name).Because(why, "disks").OnChange(plan.Live) }
	script("parbake-disk", "Waits for a data disk and formats it, while nothing can write to the folder beneath.")
	script("parbake-disk-check", "Decides whether a data disk is kept, formatted, erased or left alone.")
	script("parbake-disk-adopt", "Brings a data disk up to date with this config, once for each re-image.")

	for _, disk := range all {
		if p.Has(disk.settingsPath()) {
			continue // the checks refuse a second disk at one mount point
		}
		addSettings(p, disk, all)
		addUnits(p, disk)
	}
	holdServices(p, all)
}

func addSettings(p *plan.Plan, disk Disk, all []Disk) {
	var others []string
	for _, other := range all {
		if other.Mount != disk.Mount {
			others = append(others, other.Device)
		}
	}
	var member string
	if p.Node.Has(cluster.RoleEtcd) && platform.InTree(cluster.EtcdDataDir, disk.Mount) {
		member = p.Node.Name + " of " + p.Cluster.Name
	}
	p.File(disk.settingsPath(), plan.Env(
		"DEVICE", disk.Device,
		"MOUNT", disk.Mount,
		"FORMAT", string(disk.Format),
		"OPTIONS", strings.Join(disk.Options, ","),
		"WIPE", plan.Flag(disk.Wipe),
		"OTHER_DEVICES", strings.Join(others, " "),
		"ETCD_MEMBER", member,
		// In /etc, since /var may outlive a re-image.
		"ADOPTED", settingsDir+disk.Mount+".adopted",
	)).Because("Which disk belongs at "+disk.Mount+", and whether a re-image erases it.", "disks").
		OnChange(plan.Reimage)
}

func addUnits(p *plan.Plan, disk Disk) {
	var beforeBoot, afterDelay string
	if disk.holdsEarlyLogs() {
		// The boot cannot pass these logs while the mount is pending, so the mount gives up, and comes back later.
		beforeBoot = "Before=local-fs.target\nJobTimeoutSec=45\n"
		late := slices.Concat([]string{disk.MountUnit(), "systemd-journal-flush.service"}, disk.services(p))
		afterDelay = "ExecStartPost=-/usr/bin/systemctl start --no-block"
		for _, name := range late {
			afterDelay += " " + plan.Argument(name)
		}
		afterDelay += "\n"
	}
	if platform.InTree(journalDir, disk.Mount) {
		p.Directory(journalDir).Because("Without this folder on the disk, the journal would stay in memory.", "disks").
			OnChange(plan.Reimage)
	}

	p.Unit(disk.Service(), sources.Fill(p, "parbake-disk.service",
		"@MOUNT@", disk.Mount,
		"@PARENT@", path.Dir(disk.Mount),
		"@SETTINGS@", disk.settingsPath(),
		"@LATE@\n", afterDelay,
	)).Because("Waits for the disk of "+disk.Mount+", and formats it if it is empty.", "disks").OnChange(plan.Reimage)

	p.Unit(disk.MountUnit(), sources.Fill(p, "data.mount",
		"@MOUNT@", disk.Mount,
		"@DEVICE@", disk.Device,
		"@FORMAT@", string(disk.Format),
		"@OPTIONS@", strings.Join(append([]string{"nofail"}, disk.Options...), ","),
		"@SERVICE@", disk.Service(),
		"@EARLY@\n", beforeBoot,
	)).Enable().Because("Mounts the data disk. The machine boots without it.", "disks").OnChange(plan.Reimage)

	// systemd's own generators lift a device's limit in this way. Source: src/cryptsetup/cryptsetup-generator.c.
	p.DropIn(disk.DeviceUnit(), "parbake.conf", "[Unit]\nJobRunningTimeoutSec=infinity\n").
		Because("Lets the disk appear at any time, and not only within 90 seconds.", "disks").
		OnChange(plan.Reimage)
}
