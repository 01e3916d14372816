package artifact

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/parbake/parbake/internal/workflow/osrelease"
)

// signer is a key that was made, and signs, ten years ago.
type signer struct {
	entity *openpgp.Entity
	config *packet.Config
}

func newSigner(t *testing.T, lifetime time.Duration) signer {
	then := time.Now().AddDate(-10, 0, 0)
	config := &packet.Config{
		Algorithm:       packet.PubKeyAlgoEdDSA,
		KeyLifetimeSecs: uint32(lifetime.Seconds()),
		Time:            func() time.Time { return then },
	}
	entity, err := openpgp.NewEntity("test", "", "", config)
	if err != nil {
		t.Fatal(err)
	}
	return signer{entity, config}
}

func (s signer) sign(t *testing.T, text string) string {
	var signature strings.Builder
	if err := openpgp.DetachSign(&signature, s.entity, strings.NewReader(text), s.config); err != nil {
		t.Fatal(err)
	}
	return signature.String()
}

func (s signer) publicKey(t *testing.T) []byte {
	var key bytes.Buffer
	w, err := armor.Encode(&key, openpgp.PublicKeyType, nil)
	if err = errors.Join(err, s.entity.Serialize(w), w.Close()); err != nil {
		t.Fatal(err)
	}
	return key.Bytes()
}

func TestFlatcarSignatures(t *testing.T) {
	const dir = "stable.release.flatcar-linux.net/amd64-usr/"
	const path = dir + "4593.2.5/flatcar_production_image.bin.bz2"
	const versions = "FLATCAR_BUILD=4593\r\nFLATCAR_VERSION=4593.2.5\r\nFLATCAR_VERSION_ID=0\r\n"
	good, expired, revoked := newSigner(t, 0), newSigner(t, time.Hour), newSigner(t, time.Hour)
	revokedSignature := revoked.sign(t, "disk")
	if err := revoked.entity.RevokeKey(packet.KeyCompromised, "", revoked.config); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		key             []byte
		signature, says string
	}{
		"good":            {good.publicKey(t), good.sign(t, "disk"), ""},
		"expired since":   {expired.publicKey(t), expired.sign(t, "disk"), ""},
		"expired, forged": {expired.publicKey(t), expired.sign(t, "other"), "does not match its signature"},
		"revoked":         {revoked.publicKey(t), revokedSignature, "revoked"},
		"other contents":  {good.publicKey(t), good.sign(t, "other"), "does not match its signature"},
		"other signer":    {good.publicKey(t), expired.sign(t, "disk"), "unknown entity"},
		"empty signature": {good.publicKey(t), "", "the answer is empty"},
		"served key":      {nil, good.sign(t, "disk"), "does not hold the key " + flatcarFingerprint},
	} {
		t.Run(name, func(t *testing.T) {
			f, _ := newFetcher(t, map[string]string{
				dir + "current/version.txt": versions,
				path:                        "disk",
				path + ".sig":               test.signature,
				mirrorPathOf(flatcarKeyURL): string(good.publicKey(t)),
			})
			f.FlatcarKey = test.key
			stable := osrelease.Release{OS: "flatcar", Channel: "stable", Arch: "amd64"}
			got, err := fetchOS(t, f, stable, osrelease.Metal)
			expect(t, err, test.says)
			accepted := test.says == ""
			if f.Cache.Has(path) != accepted {
				t.Errorf("in the cache: %v", f.Cache.Has(path))
			}
			if accepted && (got.Proof != ProofSignature || !f.Cache.Has(path+".sig")) {
				t.Errorf("want the signature as the proof, and in the cache: %+v", got)
			}
		})
	}
}

func TestFCOSMetadata(t *testing.T) {
	const builds = osrelease.FCOSHost + "/prod/streams/stable/builds/"
	formats := func(text string) string { return `{"raw.xz": {"disk": {"sha256": "` + sum(text) + `"}}}` }
	disk := func(v string) string { return builds + v + "/x86_64/fedora-coreos-" + v + "-metal.x86_64.raw.xz" }
	release := func(text string) string {
		return `{"architectures": {"x86_64": {"media": {"metal": {"artifacts": ` + formats(text) + `}}}}}`
	}
	stream := func(metal string) string {
		return `{"architectures": {"x86_64": {"artifacts": {"metal": {` + metal + `}}}}}`
	}
	f, _ := newFetcher(t, map[string]string{
		osrelease.FCOSHost + "/streams/stable.json": stream(`"release": "44.2.3.0", "formats": ` + formats("new")),
		osrelease.FCOSHost + "/streams/next.json":   stream(`"release": "../../x"`),
		disk("44.2.3.0"):                 "new",
		disk("44.1.3.0"):                 "old",
		builds + "44.1.3.0/release.json": release("old"),
		disk("44.0.3.0"):                 "tampered",
		builds + "44.0.3.0/release.json": release("older"),
	})
	for version, says := range map[string]string{
		"":         "",
		"44.1.3.0": "",
		"44.0.3.0": "its publisher says " + sum("older"),
		"43.0.3.0": "404 Not Found",
	} {
		r := osrelease.Release{OS: "fcos", Channel: "stable", Version: version, Arch: "amd64"}
		_, err := fetchOS(t, f, r, osrelease.Metal)
		expect(t, err, says)
	}
	if !f.Cache.Has(disk("44.2.3.0")) || !f.Cache.Has(disk("44.1.3.0")) || f.Cache.Has(disk("44.0.3.0")) {
		t.Error("want exactly the verified disks in the cache")
	}
	_, err := f.current(t.Context(), osrelease.Release{OS: "fcos", Channel: "next", Arch: "amd64"})
	expect(t, err, "not a version")
}

func fetchOS(t *testing.T, f *Fetcher, r osrelease.Release, kind osrelease.Kind) (_ Fetched, err error) {
	if r.Version == "" {
		if r.Version, err = f.current(t.Context(), r); err != nil {
			t.Fatal(err)
		}
	}
	files, err := r.Files(kind)
	if err != nil {
		t.Fatal(err)
	}
	return f.fetch(t.Context(), f.osFile(files[0]))
}
