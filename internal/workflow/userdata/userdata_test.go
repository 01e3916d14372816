package userdata

import (
	"bytes"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"
)

func platformNamed(name string) Platform {
	return Platforms[slices.IndexFunc(Platforms, func(p Platform) bool { return p.Name == name })]
}

// configOf compresses each file by itself, as Butane does.
func configOf(files map[string]string) []byte {
	var list []any
	for _, name := range slices.Sorted(maps.Keys(files)) {
		source := "data:;base64," + base64.StdEncoding.EncodeToString(compress([]byte(files[name])))
		contents := map[string]any{"compression": "gzip", "source": source}
		list = append(list, map[string]any{"path": name, "mode": 0o600, "contents": contents})
	}
	return marshal(map[string]any{
		"ignition": map[string]any{"version": "3.4.0"},
		"storage":  map[string]any{"files": list},
	})
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func parse(t *testing.T, raw []byte) types.Config {
	config, report, err := v3_4.Parse(raw)
	if err != nil || len(report.Entries) > 0 {
		t.Fatal(err, report)
	}
	return config
}

func contentsOf(t *testing.T, r types.Resource) []byte {
	data, err := decode(*r.Source, *r.Compression == "gzip")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestWhatFitsIsLeftAlone(t *testing.T) {
	config := configOf(map[string]string{"/a": "b"})
	for _, p := range Platforms {
		data, form, err := p.Fit(config, "https://example.com/a.ign")
		if p.Name == "vmware" {
			data, err = decode("data:;base64,"+string(data), true)
		}
		if err != nil || form != Plain || !bytes.Equal(data, config) {
			t.Errorf("%s: %s, %v", p.Name, form, err)
		}
	}
}

func TestLimitsToTheByte(t *testing.T) {
	config := configOf(map[string]string{"/a": "b"})
	for name, limit := range map[string]int{
		"aws":          16384,
		"azure":        65535,
		"gcp":          262144,
		"openstack":    49149,
		"digitalocean": 65536,
		"hetzner":      32768,
	} {
		for size, want := range map[int]Form{limit: Plain, limit + 1: Compressed} {
			padded := append(bytes.Repeat([]byte(" "), size-len(config)), config...)
			if _, form, err := platformNamed(name).Fit(padded, ""); form != want {
				t.Errorf("%s, %d bytes: %s, %v", name, size, form, err)
			}
		}
	}
}

func TestCompressionKeepsEveryFile(t *testing.T) {
	// Each file is too random to shrink by itself, but they are nearly the same.
	common := base64.StdEncoding.EncodeToString([]byte(noise(3000)))
	files := map[string]string{"/binary": noise(100), "/empty": "", "/odd": "100% a+b #?&\"\\ é\r\n\x00"}
	for i := range 12 {
		files[fmt.Sprint("/similar", i)] = strings.Repeat("x", i) + common
	}
	data, form, err := platformNamed("aws").Fit(configOf(files), "")
	if form != Compressed || len(data) > 16384 {
		t.Fatalf("%s, %d bytes, %v", form, len(data), err)
	}
	got := map[string]string{}
	for _, f := range parse(t, contentsOf(t, parse(t, data).Ignition.Config.Replace)).Storage.Files {
		got[f.Path] = string(contentsOf(t, f.Contents))
		if *f.Mode != 0o600 {
			t.Errorf("%s has mode %o", f.Path, *f.Mode)
		}
	}
	if !maps.Equal(got, files) {
		t.Error("the files changed")
	}
}

func TestTooLarge(t *testing.T) {
	config := configOf(map[string]string{"/small": "a", "/etc/big": noise(30000)})
	_, _, err := platformNamed("aws").Fit(config, "")
	const want = "aws accepts 16384; its largest files are /etc/big (40"
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v", err)
	}

	const url = "https://example.com/w1.ign?a=1&b=2"
	data, form, err := platformNamed("aws").Fit(config, url)
	if form != Pointer {
		t.Fatal(form, err)
	}
	replace := parse(t, data).Ignition.Config.Replace
	if *replace.Source != url || *replace.Verification.Hash != fmt.Sprintf("sha512-%x", sha512.Sum512(config)) {
		t.Errorf("got %s", data)
	}
}

func TestParseURL(t *testing.T) {
	for url, ok := range map[string]bool{
		"https://a/b":   true,
		"s3://bucket/b": true,
		"a/b":           false,
		"ftp://a/b":     false,
	} {
		if _, err := ParseURL(url); (err == nil) != ok {
			t.Errorf("%s: %v", url, err)
		}
	}
}
