// Package userdata fits an Ignition config into what a cloud or hypervisor
// accepts as user-data.
package userdata

import "encoding/base64"

// Platform is a way of handing a config to a stock image.
type Platform struct {
	Name string
	// Limit is the size of the largest file that it accepts, or 0 if none is known.
	Limit int
	// Usage shows how to pass the file, whose name replaces FILE.
	Usage string
	// Metadata is true if any process on the machine can ask for the user-data.
	Metadata bool

	gzipBase64 bool
}

// Platforms lists them all. Each file is as the platform's own command takes it;
// where the API wants base64, that command adds it.
var Platforms = []Platform{
	{
		Name:     "aws",
		Limit:    16 << 10,
		Metadata: true,
		Usage:    "aws ec2 run-instances --user-data file://FILE",
	},
	{
		Name:  "azure",
		Limit: 65535,
		Usage: "az vm create --custom-data FILE",
	},
	{
		Name:     "gcp",
		Limit:    256 << 10,
		Metadata: true,
		Usage:    "gcloud compute instances create --metadata-from-file user-data=FILE",
	},
	{
		Name:     "openstack",
		Limit:    65535 / 4 * 3, // Nova's limit counts the base64
		Metadata: true,
		Usage:    "openstack server create --user-data FILE",
	},
	{
		Name:     "digitalocean",
		Limit:    64 << 10,
		Metadata: true,
		Usage:    "doctl compute droplet create --user-data-file FILE",
	},
	{
		Name:     "hetzner",
		Limit:    32 << 10,
		Metadata: true,
		Usage:    "hcloud server create --user-data-from-file FILE",
	},
	{
		Name: "vmware",
		// The limit is that of one argument on Linux, which the value shares with its key.
		Limit: 128<<10 - len("guestinfo.ignition.config.data=") - 1,
		Usage: `govc vm.change -e guestinfo.ignition.config.data.encoding=gzip+base64 ` +
			`-e "guestinfo.ignition.config.data=$(cat FILE)"`,
		gzipBase64: true,
	},
	{
		Name:  "proxmox",
		Usage: "copy FILE to a snippets storage, then qm set VMID --cicustom user=STORAGE:snippets/NAME",
	},
	{
		Name:  "qemu",
		Usage: "qemu-system-x86_64 -fw_cfg name=opt/com.coreos/config,file=FILE",
	},
}

// Extension ends the names of the platform's files.
func (p Platform) Extension() string {
	if p.gzipBase64 {
		return ".ign.gz.b64"
	}
	return ".ign"
}

func (p Platform) encode(config []byte) []byte {
	if p.gzipBase64 {
		return base64.StdEncoding.AppendEncode(nil, compress(config))
	}
	return config
}

func (p Platform) accepts(data []byte) bool { return p.Limit == 0 || len(data) <= p.Limit }
