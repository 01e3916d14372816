package network

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// A download is something that Ignition needs the network for.
type download struct {
	what   string
	source string
	// key leads to it from its entry.
	key string
	// early is set for what Ignition fetches before it applies the config's kernel arguments.
	early bool
	// tang is set for a Tang server, which Clevis asks without Ignition's proxy.
	tang bool
}

// checkDownloads finds what Ignition fetches in the initramfs, where neither the node's link nor its proxy is set up.
// It takes each snippet by itself, since a merge changes the places in a list.
func checkDownloads(c *merged.Config) {
	if missingLink(c.Node) == "" && !c.Node.Host.Proxy.IsSet() {
		return
	}
	for _, s := range c.Snippets {
		for _, e := range s.Entries {
			for _, d := range downloadsOf(e.Element) {
				if r, message := obstacle(c, d); message != "" && isMerged(c, e.Name, d) {
					at, _ := s.At(e.Name, d.key)
					c.Report(r, at, "%s", message)
				}
			}
		}
	}
}

// isMerged reports whether no later snippet has replaced the download.
func isMerged(c *merged.Config, name string, d download) bool {
	isSame := func(other download) bool { return other.source == d.source }
	for _, e := range c.Entries {
		if e.Name == name && slices.ContainsFunc(downloadsOf(e.Element), isSame) {
			return true
		}
	}
	return false
}

// downloadsOf follows configNeedsNet in Ignition's stage fetch-offline.
func downloadsOf(element any) (downloads []download) {
	add := func(r types.Resource, what, key string, early bool) {
		if payload.IsRemote(r) && *r.Source != "" {
			downloads = append(downloads, download{what: what, source: *r.Source, key: key + ".source", early: early})
		}
	}
	switch element := element.(type) {
	case types.File:
		add(element.Contents, element.Path, "contents", false)
		for i, part := range element.Append {
			add(part, "a part of "+element.Path, fmt.Sprint("append.", i), false)
		}
	case types.Ignition:
		for i, config := range element.Config.Merge {
			add(config, "a config", fmt.Sprint("config.merge.", i), true)
		}
		for i, authority := range element.Security.TLS.CertificateAuthorities {
			add(authority, "a CA", fmt.Sprint("security.tls.certificate_authorities.", i), true)
		}
	case types.Luks:
		add(element.KeyFile, "the key of "+element.Name, "key_file", false)
		for i, tang := range element.Clevis.Tang {
			if util.NilOrEmpty(tang.Advertisement) {
				key := fmt.Sprintf("clevis.tang.%d.url", i)
				downloads = append(downloads,
					download{what: "Tang's advertisement", source: tang.URL, key: key, tang: true})
			}
		}
	}
	return downloads
}

// obstacle says what stands in the way of a download, if anything does. It names only the host: a URL may hold a token.
func obstacle(c *merged.Config, d download) (r rule.Rule, message string) {
	source, err := url.Parse(d.source)
	if err != nil {
		return r, "" // Ignition's validator reports it
	}
	fetches := fmt.Sprintf("Ignition fetches %s from %s", d.what, source.Hostname())
	remedy := "bake it in with local"
	if d.tang {
		remedy = "give it in advertisement"
	}
	// On a disk, the config's own kernel arguments apply only from the second boot on.
	tooEarly := d.early && c.BootLine == nil && c.Node.InstallDisk != ""
	if missing := missingLink(c.Node); missing != "" && (tooEarly || !hasIPArgument(c)) {
		if !tooEarly {
			remedy += ", or add an ip= kernel argument"
		}
		return rule.RemoteWithoutNetwork, fmt.Sprintf(
			"%s before the node's %s exists, so without DHCP on a plain port the boot never ends; %s",
			fetches, missing, remedy)
	}
	if !d.tang && needsProxy(c, source) {
		return rule.RemoteWithoutProxy, fmt.Sprintf(
			"%s without host.proxy, so unless the site allows that the boot never ends; "+
				"set ignition.proxy.%s_proxy in the snippet, list the host in host.proxy.noProxy, or %s",
			fetches, source.Scheme, remedy)
	}
	return r, ""
}

// missingLink names what the node's link has that DHCP on a plain port does not give, or returns "".
func missingLink(n *cluster.Node) string {
	switch {
	case n.Skips(cluster.ConcernNetwork):
		return ""
	case n.Link.VLAN != 0:
		return "VLAN"
	case n.Link.Bond != nil && n.Link.Bond.Mode == cluster.BondLACP:
		return "bond"
	case slices.ContainsFunc(n.IP, func(ip cluster.Address) bool { return !ip.IsStatic() }), len(n.IP) == 0:
		return ""
	}
	return "static address"
}
