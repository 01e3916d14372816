package parbake

import (
	"crypto/rand"
	"encoding/base64"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// UseIntermediateAuthorities writes a secrets file in which the named authorities are the user's own,
// each given with its chain. It returns the root that they share.
func (c *Cluster) UseIntermediateAuthorities(tb testing.TB, names ...string) lab.Credential {
	tb.Helper()
	root := lab.NewAuthority(tb)
	authorities := map[string]map[string]string{}
	for _, name := range names {
		own := root.IssueAuthority(tb, name)
		authorities[name] = map[string]string{
			"cert": string(own.CertPEM) + string(root.CertPEM),
			"key":  string(own.KeyPEM),
		}
	}
	seed := make([]byte, 32)
	rand.Read(seed)
	text, err := yaml.Marshal(map[string]any{
		"version":     1,
		"issued":      time.Now().UTC().Format(time.DateOnly),
		"seed":        base64.StdEncoding.EncodeToString(seed),
		"authorities": authorities,
	})
	if err != nil {
		tb.Fatal(err)
	}
	c.WriteFile(tb, "cluster.secrets.yaml", text)
	return root
}
