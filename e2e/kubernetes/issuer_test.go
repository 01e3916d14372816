package kubernetes_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
)

const issuerAddress = lab.Services + ":8443"

// An issuer is as much of an OpenID Connect provider as an API server needs.
type issuer struct {
	url string
	key *rsa.PrivateKey
}

type claims map[string]any

var inBase64 = base64.RawURLEncoding.EncodeToString

func newIssuer(t *testing.T, host string) issuer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	return issuer{url: "https://" + host + ":8443", key: key}
}

func (i issuer) serve(t *testing.T, network *lab.Network, credential lab.Credential) {
	mux := http.NewServeMux()
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": "%[1]s/keys"}`, i.url)
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys": [{"kty": "RSA", "e": "AQAB", "n": %q}]}`, inBase64(i.key.N.Bytes()))
	})
	network.Serve(t, issuerAddress, credential.TLS, mux)
}

// token returns one for the user ada of the group ops, with some claims changed.
func (i issuer) token(t *testing.T, changes claims) string {
	all := claims{
		"iss": i.url, "aud": "kubernetes", "exp": time.Now().Add(time.Hour).Unix(),
		"sub": "ada", "groups": []string{"ops"}, "site": "lab",
	}
	maps.Copy(all, changes)
	payload, err := json.Marshal(all)
	if err != nil {
		t.Fatal(err)
	}
	signed := inBase64([]byte(`{"alg": "RS256"}`)) + "." + inBase64(payload)
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, i.key, crypto.SHA256, digest[:])
	if err != nil {
		t.Fatal(err)
	}
	return signed + "." + inBase64(signature)
}
