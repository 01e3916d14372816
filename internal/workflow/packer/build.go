package packer

import (
	"crypto/x509"
	_ "embed"
	"encoding/json"
	"encoding/pem"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/vincent-petithory/dataurl"
	"golang.org/x/crypto/ssh"
)

const (
	buildUser = "packer" // rearm.sh removes it by name
	rearmPath = "/etc/parbake-build/rearm.sh"
)

var (
	//go:embed rearm.sh
	rearmScript string
	//go:embed wait.sh
	waitScript []byte
)

// User is the account that Packer logs in to.
func (Export) User() string { return buildUser }

// Rearm is the command that ends a build.
func (Export) Rearm() string { return "sudo bash " + rearmPath }

// addBuildFiles adds the config of a machine while it builds, and its key. The
// config has nothing of the cluster in it.
func (e Export) addBuildFiles(files map[string][]byte) error {
	private, err := x509.MarshalECPrivateKey(e.BuildKey)
	if err != nil {
		return err
	}
	public, err := ssh.NewPublicKey(&e.BuildKey.PublicKey)
	if err != nil {
		return err
	}
	authorizedKey := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	file := func(path string, mode int, text string) types.File {
		contents := types.Resource{Source: new("data:," + dataurl.EscapeString(text))}
		return types.File{
			Node:          types.Node{Path: path, Overwrite: new(true)},
			FileEmbedded1: types.FileEmbedded1{Mode: &mode, Contents: contents},
		}
	}
	config, err := json.Marshal(types.Config{
		Ignition: types.Ignition{Version: types.MaxVersion.String()},
		Passwd: types.Passwd{Users: []types.PasswdUser{{
			Name:              buildUser,
			SSHAuthorizedKeys: []types.SSHAuthorizedKey{types.SSHAuthorizedKey(authorizedKey)},
		}}},
		Storage: types.Storage{Files: []types.File{
			file("/etc/sudoers.d/"+buildUser, 0o440, buildUser+" ALL=(ALL) NOPASSWD: ALL\n"),
			file(rearmPath, 0o644, rearmScript),
		}},
		// An update could otherwise start, or reboot the machine, in mid-build.
		Systemd: types.Systemd{Units: []types.Unit{
			{Name: "update-engine.service", Mask: new(true)},
			{Name: "locksmithd.service", Mask: new(true)},
		}},
	})
	files["build/build.ign"] = config
	files["build/key.pem"] = pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})
	files["build/wait.sh"] = waitScript
	return err
}
