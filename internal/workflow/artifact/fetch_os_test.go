package artifact

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

func TestReleaseFiles(t *testing.T) {
	const fcos = "builds.coreos.fedoraproject.org/prod/streams/stable/builds/"
	for _, test := range []struct {
		release Release
		kind    OSKind
		want    string
	}{
		{Release{"flatcar", "lts", "4081.3.10", "amd64"}, Metal, "lts.release.flatcar-linux.net/amd64-usr/4081.3.10/flatcar_production_image.bin.bz2"},
		{Release{"flatcar", "stable", "", "arm64"}, QEMU, "stable.release.flatcar-linux.net/arm64-usr/current/flatcar_production_qemu_uefi_image.img"},
		{Release{"flatcar", "stable", "", "arm64"}, ISO, "flatcar stable current (arm64) is not published as iso"},
		{Release{"fcos", "stable", "44.1.3.1", "arm64"}, Metal4K, fcos + "44.1.3.1/aarch64/fedora-coreos-44.1.3.1-metal4k.aarch64.raw.xz"},
		{Release{"fcos", "stable", "42.1.3.0", "amd64"}, PXE, fcos + "42.1.3.0/x86_64/fedora-coreos-42.1.3.0-live-kernel.x86_64"},
		{Release{"fcos", "stable", "41.1.3.0", "amd64"}, PXE, fcos + "41.1.3.0/x86_64/fedora-coreos-41.1.3.0-live-kernel-x86_64"},
		{Release{"fcos", "stable", "41.1.3.0", "amd64"}, ISO, fcos + "41.1.3.0/x86_64/fedora-coreos-41.1.3.0-live.x86_64.iso"},
		{Release{"fcos", "next", "", "amd64"}, PXE, "the version of fcos next current (amd64) is not known; set osVersion, or run parbake fetch --os-image pxe to pin the current one"},
	} {
		files, err := test.release.Files(test.kind)
		got := fmt.Sprint(err)
		if err == nil {
			got = files[0].Path
		}
		if got != test.want {
			t.Errorf("%v as %s:\n got %s\nwant %s", test.release, test.kind, got, test.want)
		}
	}
}

// signer is a key that was made, and signs, ten years ago.
type signer struct {
	entity *openpgp.Entity
	config *packet.Config
}

func newSigner(t *testing.T, lifetime time.Duration) signer {
	then := time.Now().AddDate(-10, 0, 0)
	config := &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: uint32(lifetime.Seconds()), Time: func() time.Time { return then }}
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
				dir + "current/version.txt": "FLATCAR_BUILD=4593\r\nFLATCAR_VERSION=4593.2.5\r\nFLATCAR_VERSION_ID=0\r\n",
				path:                        "disk",
				path + ".sig":               test.signature,
				mirrorPathOf(flatcarKeyURL): string(good.publicKey(t)),
			})
			f.FlatcarKey = test.key
			got, err := fetchOS(t, f, Release{"flatcar", "stable", "", "amd64"}, Metal)
			expect(t, err, test.says)
			if ok := test.says == ""; f.Cache.Has(path) != ok || ok && (got.Proof != ProofSignature || !f.Cache.Has(path+".sig")) {
				t.Errorf("in the cache: %v; %+v", f.Cache.Has(path), got)
			}
		})
	}
}

func TestFCOSMetadata(t *testing.T) {
	const builds = fcosHost + "/prod/streams/stable/builds/"
	formats := func(text string) string { return `{"raw.xz": {"disk": {"sha256": "` + sum(text) + `"}}}` }
	disk := func(v string) string { return builds + v + "/x86_64/fedora-coreos-" + v + "-metal.x86_64.raw.xz" }
	release := func(text string) string {
		return `{"architectures": {"x86_64": {"media": {"metal": {"artifacts": ` + formats(text) + `}}}}}`
	}
	f, _ := newFetcher(t, map[string]string{
		fcosHost + "/streams/stable.json": `{"architectures": {"x86_64": {"artifacts": {"metal": {"release": "44.2.3.0", "formats": ` + formats("new") + `}}}}}`,
		fcosHost + "/streams/next.json":   `{"architectures": {"x86_64": {"artifacts": {"metal": {"release": "../../x"}}}}}`,
		disk("44.2.3.0"):                  "new",
		disk("44.1.3.0"):                  "old",
		builds + "44.1.3.0/release.json":  release("old"),
		disk("44.0.3.0"):                  "tampered",
		builds + "44.0.3.0/release.json":  release("older"),
	})
	for version, says := range map[string]string{"": "", "44.1.3.0": "", "44.0.3.0": "its publisher says " + sum("older"), "43.0.3.0": "404 Not Found"} {
		_, err := fetchOS(t, f, Release{"fcos", "stable", version, "amd64"}, Metal)
		expect(t, err, says)
	}
	if !f.Cache.Has(disk("44.2.3.0")) || !f.Cache.Has(disk("44.1.3.0")) || f.Cache.Has(disk("44.0.3.0")) {
		t.Error("want exactly the verified disks in the cache")
	}
	_, err := f.current(t.Context(), Release{"fcos", "next", "", "amd64"})
	expect(t, err, "not a version")
}

func fetchOS(t *testing.T, f *Fetcher, r Release, kind OSKind) (_ Fetched, err error) {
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
