// Package installer makes the config of a live system that installs a node to
// its disk. A config given to an ISO or to PXE sets up only the system in
// memory, so the node's own config travels inside this one.
package installer

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/klauspost/compress/gzip"

	"github.com/parbake/parbake/internal/part/envfile"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

const dir = "/etc/parbake/install/"

var (
	//go:embed install.sh
	script []byte
	//go:embed parbake-install.service
	unit string
)

// Options say where to install from, and whom to tell. The hosts of the URLs are
// reached without host.proxy.
type Options struct {
	// Mirror replaces artifacts.mirror as the source of Flatcar's disk image.
	// Fedora CoreOS installs from what its live system holds.
	Mirror string
	// DoneURL gets a POST once the disk is written. The reboot waits for success.
	DoneURL string
	// FailedURL gets a POST of the last lines of the log if the install fails.
	FailedURL string
	// ExtraCA is a PEM certificate that signed the servers of those URLs.
	ExtraCA []byte
}

// Config returns the Ignition config of the live system that installs n, with the config of the installed node.
func Config(
	compiler *compile.Compiler, c *cluster.Cluster, n *cluster.Node, installed []byte, opts Options,
) ([]byte, diag.List) {
	var problems diag.List
	if n.InstallDisk == "" {
		problems.Errorf(n.Source("name"), "installDisk",
			"%s has no disk to install to; set one, such as installDisk: /dev/sda", n.Name)
		return nil, problems
	}
	live, problems := compiler.Installer(n)
	if problems.HasErrors() {
		return nil, problems
	}
	config, err := withInstallStep(live, c, n, installed, opts)
	if err != nil {
		problems.Errorf(n.Source("name"), "install", "installer of %s: %v", n.Name, err)
	}
	return config, problems
}

func withInstallStep(
	live *compile.Config, c *cluster.Cluster, n *cluster.Node, installed []byte, opts Options,
) ([]byte, error) {
	var site types.Config
	if err := json.Unmarshal(live.Ignition, &site); err != nil {
		return nil, err
	}
	direct := directHosts(live.NoProxy(), c, n, opts)
	step := installStep(installed, settings(c, n, opts, direct), opts)
	// The live config ends with install.butane, which has the last word here too.
	return json.Marshal(v3_4.Merge(step, site))
}

func installStep(installed, settings []byte, opts Options) types.Config {
	files := []types.File{
		file("install.sh", 0o644, script),
		file("node.ign", 0o600, installed),
		file("settings.env", 0o600, settings), // a URL may hold a token
	}
	if opts.ExtraCA != nil {
		files = append(files, file("ca.pem", 0o644, opts.ExtraCA))
	}
	service := types.Unit{Name: "parbake-install.service", Enabled: new(true), Contents: &unit}
	return types.Config{
		Ignition: types.Ignition{Version: types.MaxVersion.String()},
		Storage:  types.Storage{Files: files},
		Systemd:  types.Systemd{Units: []types.Unit{service}},
	}
}

// configLabel is that of the file system on which each system's first boot looks for its config.
// Sources: ignition-setup.sh in flatcar/bootengine, and "Destination drive" in the manual of Fedora CoreOS.
var configLabel = map[cluster.OS]string{cluster.Flatcar: "OEM", cluster.FedoraCoreOS: "boot"}

// flatcarLoader is on the first partition, by architecture. Source: flatcar-install in flatcar/init.
var flatcarLoader = map[string]string{"amd64": `\efi\boot\bootx64.efi`, "arm64": `\efi\boot\bootaa64.efi`}

// flatcarBase returns the folder of a Flatcar node's channel in a mirror, or nothing if there is none.
func flatcarBase(c *cluster.Cluster, n *cluster.Node, opts Options) string {
	mirror := cmp.Or(opts.Mirror, c.Artifacts.Mirror)
	if mirror == "" {
		return ""
	}
	return strings.TrimSuffix(mirror, "/") + "/" + osrelease.Of(c, n).ChannelPath()
}

// settings returns the environment of install.sh.
func settings(c *cluster.Cluster, n *cluster.Node, opts Options, directHosts []string) []byte {
	var env []byte
	set := func(name, value string) {
		if value != "" {
			env = append(env, envfile.Line(name, value)...)
		}
	}
	set("SYSTEM", string(n.OS))
	set("DISK", n.InstallDisk)
	set("CONFIG", dir+"node.ign")
	set("CONFIG_LABEL", configLabel[n.OS])
	if n.OS == cluster.Flatcar {
		release := osrelease.Of(c, n)
		set("CHANNEL", release.Channel)
		set("VERSION", cmp.Or(release.Version, "current"))
		set("BOARD", release.Arch+"-usr")
		set("BASE_URL", flatcarBase(c, n, opts))
		set("EFI_LOADER", flatcarLoader[release.Arch])
	}
	set("DONE_URL", opts.DoneURL)
	set("FAILED_URL", opts.FailedURL)
	if opts.ExtraCA != nil {
		set("EXTRA_CA", dir+"ca.pem")
	}
	set("DIRECT_HOSTS", strings.Join(directHosts, ","))
	return env
}

func file(name string, mode int, data []byte) types.File {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.StatelessCompression) // the level that allocates least
	_, _ = w.Write(data)                                            // a buffer takes everything
	w.Close()
	return types.File{
		Node: types.Node{Path: dir + name, Overwrite: new(true)},
		FileEmbedded1: types.FileEmbedded1{Mode: &mode, Contents: types.Resource{
			Compression: new("gzip"),
			Source:      new("data:;base64," + base64.StdEncoding.EncodeToString(packed.Bytes())),
		}},
	}
}
