// Package hostkey gives a named node the SSH host key by which status and apply know it.
package hostkey

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/secrets"
)

// Path is where sshd looks by default. Each system makes a key there only if there is none: Flatcar with ssh-keygen -A
// (scripts/sshd_keygen in flatcar/init), and Fedora CoreOS under the condition in sshd-keygen@.service.
const Path = "/etc/ssh/ssh_host_ed25519_key"

const publicPath = Path + ".pub"

var hasSeed = plan.PerCluster(secrets.Needed)

// Add adds the key, unless the machines of a pool would share it, or the user sees to it.
func Add(p *plan.Plan) {
	if p.Node.Pool || p.Node.Skips(cluster.ConcernUsers) || p.BringsHostKey || !hasSeed(p) {
		return
	}
	p.HoldsKey = true
	files := p.Keys.HostKeyFiles(p.Node.Name, p.Node.KeyGeneration)
	p.Private(Path, files.Key).
		Because("The key by which status and apply know this node. It is the same after a re-image.",
			"name", "keyGeneration", "skip").
		OnChange(plan.Live)
	// sshd does without it (sshd.c), but no generator would write or renew it.
	p.File(publicPath, files.Cert).
		Because("The host key's public half. One of an earlier key would give a wrong fingerprint.",
			"name", "keyGeneration", "skip").
		OnChange(plan.Live)
}

// IsIn reports whether the snippets write either half of the key, make a link of its folder,
// or have sshd read other keys instead.
func IsIn(snippets []*snippet.Snippet) bool {
	return slices.ContainsFunc(snippets, func(s *snippet.Snippet) bool {
		return slices.ContainsFunc(s.Entries, replacesKey)
	})
}

func replacesKey(e *entry.Entry) bool {
	if strings.HasPrefix(e.Name, "/etc/ssh/sshd_config") {
		return slices.ContainsFunc(e.Texts, namesOnlyOtherKeys)
	}
	if e.Name == path.Dir(Path) {
		_, isLink := e.Element.(types.Link)
		return isLink
	}
	return e.Name == Path || e.Name == publicPath
}

// With any HostKey line, sshd reads none of its default keys.
var namesOnlyOtherKeys = entry.Reader(func(sshdConfig string) bool {
	var keys []string
	for line := range strings.Lines(sshdConfig) {
		words := strings.Fields(strings.Replace(line, "=", " ", 1))
		if len(words) > 1 && strings.EqualFold(words[0], "HostKey") {
			keys = append(keys, strings.Trim(words[1], `"`))
		}
	}
	return len(keys) > 0 && !slices.Contains(keys, Path)
})
