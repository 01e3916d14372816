package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// servers is how many nodes are not workers. They come first.
const servers = 3

var serverRole = map[string]string{"docker": "etcd", "cni": "control-plane"}

// A fleet is one size of cluster in one flannel mode.
type fleet struct {
	mode      string
	nodes     int
	withPeers bool
	programs  string // the folder of parbake and its peers
	// dir holds the cluster files. The fleets of one mode share it, and so their secrets:
	// other keys would compress to other sizes.
	dir string
}

const (
	plainFile   = "plain.yaml"
	changedFile = "changed.yaml" // the plain fleet, with one sysctl changed
	variedFile  = "varied.yaml"  // every node differs
)

const settings = `version: 1
name: bench
os: flatcar
sshKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f]
flannel: {mode: %s}
network: {pods: 10.128.0.0/11}
link: {gateway: 10.1.0.1}
dns: {nameservers: [10.1.0.2]}
host: {sysctls: {vm.swappiness: %d}}
`

const sharedSnippet = `storage:
  files:
    - path: /etc/site/contact
      mode: 0644
      contents: {inline: "Call the operations desk before you switch this machine off."}
systemd:
  units:
    - name: site-contact.service
      enabled: true
      contents: |
        [Service]
        Type=oneshot
        ExecStart=/usr/bin/cat /etc/site/contact
        [Install]
        WantedBy=multi-user.target
`

const ownSnippet = `storage:
  files:
    - path: /etc/site/asset-%[1]s
      mode: 0644
      contents: {inline: "This machine is %[1]s."}
systemd:
  units:
    - name: asset-%[1]s.service
      enabled: true
      contents: |
        [Service]
        Type=oneshot
        ExecStart=/usr/bin/cat /etc/site/asset-%[1]s
        [Install]
        WantedBy=multi-user.target
`

func nodeName(i int) string {
	return fmt.Sprintf("n%05d", i)
}

// identity returns the keys that give a node its own name, static address and MAC address.
func (f fleet) identity(i int) string {
	role := "worker"
	if i < servers {
		role = serverRole[f.mode]
	}
	ip := fmt.Sprintf("10.1.%d.%d/16", 1+i/250, 1+i%250)
	mac := fmt.Sprintf("52:54:00:00:%02x:%02x", i/256, i%256)
	return fmt.Sprintf("name: %s, roles: [%s], ip: %s, mac: %q", nodeName(i), role, ip, mac)
}

func (f fleet) plain(swappiness int) []byte {
	text := fmt.Appendf(nil, settings+"nodes:\n", f.mode, swappiness)
	for i := range f.nodes {
		text = fmt.Appendf(text, "  - {%s}\n", f.identity(i))
	}
	return text
}

// varied gives every node its own kernel argument, sysctl, label and snippet, on top of a shared snippet.
func (f fleet) varied() []byte {
	text := fmt.Appendf(nil, settings+"butane: [snippets/shared.bu]\nnodes:\n", f.mode, 1)
	for i := range f.nodes {
		name := nodeName(i)
		host := fmt.Sprintf("host: {kernelArguments: [asset=%s], sysctls: {net.core.somaxconn: %d}}", name, 4096+i)
		label := fmt.Sprintf("labels: {example.com/asset: %s}", name)
		text = fmt.Appendf(text, "  - {%s, %s, %s, butane: [snippets/%s.bu]}\n", f.identity(i), host, label, name)
	}
	return text
}

func (f fleet) write() error {
	files := map[string][]byte{
		plainFile:            f.plain(1),
		changedFile:          f.plain(2),
		variedFile:           f.varied(),
		"snippets/shared.bu": []byte(sharedSnippet),
	}
	for i := range f.nodes {
		files["snippets/"+nodeName(i)+".bu"] = fmt.Appendf(nil, ownSnippet, nodeName(i))
	}
	if err := os.MkdirAll(filepath.Join(f.dir, "snippets"), 0o700); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(f.dir, name), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// config reads a node's config from an output folder.
func (f fleet) config(output string, i int) ([]byte, error) {
	return os.ReadFile(filepath.Join(f.dir, output, nodeName(i)+".ign"))
}

// checkVaried makes sure that each config in a build of the varied fleet has its kernel argument and both snippets.
func (f fleet) checkVaried(output string) error {
	for i := range f.nodes {
		config, err := f.config(output, i)
		if err != nil {
			return err
		}
		name := nodeName(i)
		for _, want := range []string{"asset=" + name, "asset-" + name + ".service", "site-contact.service"} {
			if !bytes.Contains(config, []byte(want)) {
				return fmt.Errorf("the config of %s lacks %s", name, want)
			}
		}
	}
	return nil
}
