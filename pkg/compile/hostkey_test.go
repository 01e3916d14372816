package compile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/compile/internal/hostkey"
	"github.com/parbake/parbake/pkg/secrets"
)

func TestOnlyANamedNodeHasItsHostKey(t *testing.T) {
	c := load(t, folder(t, map[string]string{"cluster.yaml": fleet}))
	bundle := secrets.Generate(c, time.Now())
	compiler, _ := compile.New(c, bundle)
	for _, n := range c.Nodes {
		want := bundle.HostKeyFiles(n.Name, n.KeyGeneration)
		if n.Pool {
			want = secrets.Pair{}
		}
		config, _ := compiler.Compile(n)
		files := decode(t, config)
		got := secrets.Pair{Key: files.Get(hostkey.Path).Contents, Cert: files.Get(hostkey.Path + ".pub").Contents}
		if got != want || config.HasDerivedHostKey() == n.Pool {
			t.Errorf("%s has the key %q, want %q", n.Name, got.Cert, want.Cert)
		}
		if installer, _ := compiler.Installer(n); decode(t, installer).Has(hostkey.Path) {
			t.Errorf("the installer of %s has a host key", n.Name)
		}
	}
}

func TestASnippetsHostKeyWins(t *testing.T) {
	const sshdConfig = "/etc/ssh/sshd_config.d/10-site.conf"
	for _, c := range []struct {
		path, text string
		keepsOurs  bool
	}{
		{hostkey.Path, "mine", false},
		{hostkey.Path + ".pub", "mine", false},
		{sshdConfig, "hostkey=/etc/ssh/mine", false},
		{sshdConfig, `HostKey /etc/ssh/mine\nHostKey ` + hostkey.Path, true},
		{sshdConfig, `# HostKey /etc/ssh/mine\nHostKeyAgent none`, true},
		{hostkey.Path + "-cert.pub", "signed", true},
		{"/etc/ssh/ssh_host_rsa_key", "mine", true},
	} {
		cluster := load(t, folder(t, map[string]string{
			"cluster.yaml": "version: 1\nname: demo\nos: flatcar\nbutane: [site.bu]\n" +
				"nodes: [{name: cp1, roles: [control-plane, etcd], ip: 192.0.2.11}]\n",
			"site.bu": "variant: flatcar\nversion: 1.1.0\nstorage:\n  files:\n" +
				"    - {path: " + c.path + `, mode: 0600, contents: {inline: "` + c.text + `"}}` + "\n",
		}))
		config := compileAll(t, cluster, nil)["cp1"]
		files := decode(t, config)
		for _, half := range []string{hostkey.Path, hostkey.Path + ".pub"} {
			isOurs := strings.Contains(files.Get(half).Contents, "of the host cp1, generation 1")
			if isOurs != c.keepsOurs || config.HasDerivedHostKey() != c.keepsOurs {
				t.Errorf("with %q in %s, %s is parbake's: %t", c.text, c.path, half, isOurs)
			}
		}
	}
}
