// Package platform is the one table of what differs between Flatcar and Fedora
// CoreOS. Each fact names the public source that it was read from.
package platform

// NetworkManager is the service that configures a system's links.
type NetworkManager int

// The network managers.
const (
	Networkd NetworkManager = iota
	NM
)

// TimeService is a service that sets the clock.
type TimeService string

// The time services.
const (
	Timesyncd TimeService = "systemd-timesyncd"
	Chrony    TimeService = "chronyd"
	NTPD      TimeService = "ntpd"
)

// TimeConfig is the file from which a time service takes its servers.
type TimeConfig struct {
	Service TimeService
	Path    string
}

// HostsLinker is a unit that, on some platform, replaces /etc/hosts with a link to Target at each boot.
type HostsLinker struct{ Unit, Target string }

// File is a file with fixed contents.
type File struct{ Path, Contents string }

// Logins is how sshd and sudo are set up.
type Logins struct {
	// MergesKeys tells that a unit makes authorized_keys anew from authorized_keys.d. Otherwise sshd reads both.
	MergesKeys bool
	// Mended are the directories that get their owner and mode back at each boot.
	Mended []string
	// Sudoers is the file that sudo starts with. AdminSudoers is the one that lets Admin in with no password.
	Sudoers, AdminSudoers string
}

// Facts describes one operating system.
type Facts struct {
	Title string
	// ButaneVariant and ButaneVersion give Ignition spec 3.4.0.
	ButaneVariant, ButaneVersion string

	// BinDir is writable, and may hold programs that units run.
	BinDir string
	// ReadOnly lists the trees that cannot be written, once Aliases are followed.
	ReadOnly []string
	// WritableRoot tells whether new top-level directories can be made.
	WritableRoot bool
	// Aliases are the shipped symlinks to directories.
	Aliases map[string]string
	// Shipped lists files that already exist when Ignition runs; ShippedLinks those that are symlinks.
	Shipped, ShippedLinks []string
	// PristineEtc is the read-only tree that holds /etc as the running release ships it.
	PristineEtc string
	// FullDirectories and EmptyDirectories exist too, besides the parents of those files and links.
	FullDirectories, EmptyDirectories []string
	// Mounts are the file systems that are mounted on the root while Ignition writes.
	Mounts []string
	// Units lists the shipped units that a config may enable or disable, besides those of every systemd.
	Units []string
	// FullPreset tells whether the first boot also deletes the links to each unit that no preset enables.
	FullPreset bool
	Accounts   Accounts
	Logins     Logins

	Network NetworkManager
	// DHCPNetworks names the shipped networkd files that run DHCP on any card.
	DHCPNetworks []string
	HostsLinker  HostsLinker
	// TimeConfigs has an entry for each time service that one of the system's images runs.
	TimeConfigs []TimeConfig
	// SELinuxMode and SELinuxPolicy are the system's defaults.
	SELinuxMode   string
	SELinuxPolicy string
	// CADir holds extra authorities, which UpdateCA adds to the trust store.
	CADir, UpdateCA string
	// NoUpdates stops the system from updating and rebooting by itself.
	NoUpdates File
	// UpdateAgents are the units that read that file when they start.
	UpdateAgents []string
	// LiveMark exists only on a system that runs from memory.
	LiveMark string
	// KernelArguments are those that every image has, and that a config can remove.
	KernelArguments []string
	// Updaters are the units that reach the vendor's servers.
	Updaters []string

	// Dockerd is the shipped unit's command, without any option of the default bridge.
	Dockerd []string
	// DockerdEnvironment is what the shipped unit gives the variables in that command, as NAME=VALUE.
	DockerdEnvironment []string
	// RootGrowthUnit, if set, grows the root file system only after the initramfs, and no other unit waits for it.
	RootGrowthUnit string
	// ContainerdConfigVariable, if set, is how the shipped unit is told of /etc/containerd/config.toml.
	ContainerdConfigVariable string
}

// SSHKeysUnit merges the keys that Ignition wrote into authorized_keys, the only file that Flatcar's sshd reads.
// Its two ExecCondition lines ask for a user config and for the first boot. Source: github.com/flatcar/init.
const SSHKeysUnit = "update-ssh-keys-after-ignition.service"

// All holds the facts of each system.
var All = []*Facts{&flatcar, &fedoraCoreOS}

// Of returns the facts of the system that a cluster file calls flatcar or fcos.
func Of[OS ~string](os OS) *Facts {
	if os == "fcos" {
		return &fedoraCoreOS
	}
	return &flatcar
}
