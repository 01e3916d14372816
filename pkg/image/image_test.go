package image_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/initrd"
	"github.com/parbake/parbake/pkg/image"
)

func configWith(text string) []byte {
	const format = `{"ignition":{"version":"3.4.0"},` +
		`"storage":{"files":[{"path":"/etc/motd","contents":{"source":"data:;base64,%s"}}]}}`
	return fmt.Appendf(nil, format, base64.StdEncoding.EncodeToString([]byte(text)))
}

// bake returns the name of the output, whose folder holds nothing else.
func bake(t *testing.T, in string, config []byte, opts image.Options) (string, image.Result, error) {
	dir := t.TempDir()
	out := filepath.Join(dir, "out")
	im, err := image.Open(t.Context(), in, image.OpenOptions{TempDir: dir})
	var result image.Result
	if err == nil {
		defer im.Close()
		result, err = im.Bake(t.Context(), out, config, opts)
	}
	left := must(os.ReadDir(dir))
	if (err == nil && len(left) != 1) || (err != nil && len(left) != 0) {
		t.Errorf("after error %v the output folder holds %v", err, left)
	}
	return out, result, err
}

func mustBake(t *testing.T, in string, config []byte, opts image.Options) (string, image.Result) {
	out, result, err := bake(t, in, config, opts)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := image.Read(t.Context(), out); err != nil || !bytes.Equal(got, config) {
		t.Fatalf("read back %q, %v", got, err)
	}
	return out, result
}

func TestBakeAndReplace(t *testing.T) {
	iso := fcosISO(t)
	for name, test := range map[string]struct {
		stock []byte
		want  string
	}{
		"Flatcar initrd":  {flatcarInitrd(), "Flatcar initrd"},
		"FCOS initrd":     {fcosInitrd(), "Fedora CoreOS initrd"},
		"FCOS ISO":        {iso, "Fedora CoreOS ISO"},
		"compressed ISO":  {gzipped(iso), "Fedora CoreOS ISO"},
		"padded archives": {append(flatcarInitrd(), make([]byte, 509)...), "Flatcar initrd"},
	} {
		t.Run(name, func(t *testing.T) {
			stock := writeFile(t, test.stock)
			if _, err := image.Read(t.Context(), stock); !errors.Is(err, image.ErrNoConfig) || !image.Is(stock) {
				t.Errorf("stock image: Is = %v, Read = %v", image.Is(stock), err)
			}
			withArgument := image.Options{KernelArguments: []string{"first=1"}}
			first, result := mustBake(t, stock, configWith("first"), withArgument)
			if result.String() != test.want {
				t.Errorf("found a %s", result)
			}
			if mode := must(os.Stat(first)).Mode(); mode != 0o600 {
				t.Errorf("mode %v", mode)
			}
			if _, _, err := bake(t, first, configWith("second"), image.Options{}); !errors.Is(err, image.ErrHasConfig) {
				t.Errorf("baking again: %v", err)
			}
			replaced, _ := mustBake(t, first, configWith("second"), image.Options{Force: true})
			direct, _ := mustBake(t, stock, configWith("second"), image.Options{})
			if !bytes.Equal(must(os.ReadFile(replaced)), must(os.ReadFile(direct))) {
				t.Error("the replaced config left a trace")
			}
			if !bytes.Equal(must(os.ReadFile(stock)), test.stock) {
				t.Error("the input changed")
			}
		})
	}
}

func TestISOChangesOnlyInItsEmbedAreas(t *testing.T) {
	stock := fcosISO(t)
	config := configWith("hello")
	opts := image.Options{KernelArguments: []string{"console=ttyS0", "ignition.firstboot"}}
	out, _ := mustBake(t, writeFile(t, stock), config, opts)
	got := must(os.ReadFile(out))
	archive := must(initrd.XZ("config.ign", config))
	got = bytes.Replace(got, archive, make([]byte, len(archive)), 1)
	before := argumentsArea(stockArguments)
	after := argumentsArea(stockArguments + " console=ttyS0")
	want := bytes.ReplaceAll(stock, []byte(before), []byte(after))
	if bytes.Equal(want, stock) || !bytes.Equal(got, want) {
		t.Error("the output is not the input plus the archive and the argument")
	}
}

func TestOtherArchivesInTheEmbedAreaStay(t *testing.T) {
	out, _ := mustBake(t, writeFile(t, fcosISO(t)), configWith("old"), image.Options{})
	old := must(initrd.XZ("config.ign", configWith("old")))
	keyfile := must(initrd.XZ("etc/coreos-firstboot-network/a", []byte("[connection]")))
	iso := must(os.ReadFile(out))
	copy(iso[bytes.Index(iso, old)+len(old):], keyfile)

	out, _ = mustBake(t, writeFile(t, iso), configWith("new"), image.Options{Force: true})
	if got := must(os.ReadFile(out)); !bytes.Contains(got, keyfile) || bytes.Contains(got, old) {
		t.Error("want the network settings kept and the old config gone")
	}
}

func TestInitrdTellsItsKernelArguments(t *testing.T) {
	config := []byte(`{"ignition":{"version":"3.4.0"},"kernelArguments":{"shouldExist":["nosmt"]}}`)
	out, result := mustBake(t, writeFile(t, fcosInitrd()), config, image.Options{KernelArguments: []string{"quiet"}})
	want := []string{"ignition.firstboot", "ignition.platform.id=metal", "quiet", "nosmt"}
	if !slices.Equal(result.KernelArguments, want) {
		t.Errorf("got %q", result.KernelArguments)
	}
	if !bytes.HasPrefix(must(os.ReadFile(out)), fcosInitrd()) {
		t.Error("the stock archives changed")
	}
}

func TestBaseConfig(t *testing.T) {
	base, _ := mustBake(t, writeFile(t, flatcarInitrd()), configWith("base"), image.Options{Base: true})
	both, result := mustBake(t, base, configWith("user"), image.Options{})
	if len(result.Warnings) != 1 {
		t.Errorf("warnings: %q", result.Warnings)
	}
	if _, _, err := bake(t, both, configWith("base"), image.Options{Base: true}); !errors.Is(err, image.ErrHasConfig) {
		t.Errorf("base under a user config: %v", err)
	}
	// Reading back prefers a user config, so this shows that it is gone.
	mustBake(t, both, configWith("new base"), image.Options{Base: true, Force: true})
}

func TestRefusals(t *testing.T) {
	noise := make([]byte, 300<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	iso := fcosISO(t)
	flatcar := flatcarInitrd()
	fcos := fcosInitrd()
	good := configWith("")
	gpt := make([]byte, 8192)
	copy(gpt[512:], "EFI PART")
	gpt[512+34] = 1 // the last sector is number 65536

	for name, test := range map[string]struct {
		stock, config []byte
		opts          image.Options
		is            error
		says          string
	}{
		"empty file":    {stock: nil, is: image.ErrUnrecognized},
		"web page":      {stock: []byte("<html>404</html>"), is: image.ErrUnrecognized},
		"other archive": {stock: gzipped(noise), is: image.ErrUnrecognized},
		"other ISO":     {stock: makeISO(t, map[string]string{"a": "b"}), is: image.ErrUnrecognized},
		"other initrd":  {stock: must(initrd.Gzip("init", nil)), is: image.ErrUnrecognized},
		"live rootfs":   {stock: must(initrd.Gzip("etc/coreos-live-rootfs", nil)), says: "bake its live initramfs"},
		"cut ISO":       {stock: iso[:len(iso)-4096], is: image.ErrTruncated},
		"cut download":  {stock: gzipped(iso)[:len(gzipped(iso))-20], is: image.ErrTruncated},
		"cut initrd":    {stock: fcos[:len(fcos)-20], is: image.ErrTruncated},
		"cut disk": {
			stock: gpt,
			is:    image.ErrTruncated,
			says:  "it has 8192 bytes, and its partition table describes 33554944",
		},
		"backing file": {
			stock: append([]byte("QFI\xfb\x00\x00\x00\x03\x01"), make([]byte, 100)...),
			says:  "flatten it",
		},
		"wrong OS": {
			stock: iso,
			opts:  image.Options{OS: image.Flatcar},
			is:    image.ErrWrongSystem,
			says:  "this is Fedora CoreOS, and the config is for Flatcar",
		},
		"base on FCOS": {stock: iso, opts: image.Options{Base: true}, says: "no place for a base config"},
		"ISO as qcow2": {stock: iso, opts: image.Options{Format: image.QCOW2}, says: "only a disk"},
		"large config": {
			stock:  iso,
			config: configWith(string(noise)),
			is:     image.ErrTooLarge,
			says:   "there is room for 262144",
		},
		"long arguments": {
			stock: iso,
			opts:  image.Options{KernelArguments: []string{strings.Repeat("a", 100)}},
			says:  "has room for 128",
		},
		"menu syntax": {
			stock: iso,
			opts:  image.Options{KernelArguments: []string{"a;reboot"}},
			says:  `"a;reboot" cannot go into an ISO`,
		},
		"Butane": {
			stock:  iso,
			config: []byte("variant: fcos\nversion: 1.5.0\n"),
			is:     image.ErrNotIgnition,
			says:   "translate it",
		},
		"UTF-16":       {stock: iso, config: []byte("\xff\xfe{\x00}\x00"), says: "save it as UTF-8"},
		"empty config": {stock: iso, config: []byte{}, is: image.ErrNotIgnition},
		"invalid config": {
			stock:  iso,
			config: bytes.Replace(good, []byte("/etc/"), nil, 1),
			says:   "path not absolute",
		},
		"spec 2 on FCOS": {
			stock:  iso,
			config: []byte(`{"ignition":{"version":"2.3.0"}}`),
			says:   "its spec version is 2.3.0",
		},
		"live arguments": {
			stock:  flatcar,
			config: []byte(`{"ignition":{"version":"3.4.0"},"kernelArguments":{"shouldExist":["a"]}}`),
			says:   "stop the boot",
		},
		"merge in a base": {
			stock:  flatcar,
			opts:   image.Options{Base: true},
			config: []byte(`{"ignition":{"version":"3.4.0","config":{"merge":[{"source":"data:,"}]}}}`),
			says:   "does not follow",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if test.config == nil {
				test.config = good
			}
			_, _, err := bake(t, writeFile(t, test.stock), test.config, test.opts)
			if err == nil || test.is != nil && !errors.Is(err, test.is) || !strings.Contains(err.Error(), test.says) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestConfigsAsPeopleHaveThem(t *testing.T) {
	stock := writeFile(t, flatcarInitrd())
	out, _, err := bake(t, stock, append([]byte("\uFEFF"), configWith("")...), image.Options{})
	if err != nil || !bytes.Equal(must(image.Read(t.Context(), out)), configWith("")) {
		t.Errorf("with a byte order mark: %v", err)
	}
	for _, version := range []string{"2.3.0", "3.99.0"} {
		_, result := mustBake(t, stock, []byte(`{"ignition":{"version":"`+version+`"}}`), image.Options{})
		if len(result.Warnings) != 1 {
			t.Errorf("spec %s: warnings %q", version, result.Warnings)
		}
	}
}

func TestOutputs(t *testing.T) {
	stock, dir := writeFile(t, fcosISO(t)), t.TempDir()
	im := must(image.Open(t.Context(), stock, image.OpenOptions{}))
	defer im.Close()
	link, out := filepath.Join(dir, "link"), filepath.Join(dir, "out")
	if err := errors.Join(os.Symlink(stock, link), os.WriteFile(out, []byte("old"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		stock:           "is the input",
		link:            "is the input",
		dir:             "not a regular file",
		dir + "/no/out": "no such file",
	} {
		_, err := im.Bake(t.Context(), name, configWith(""), image.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}

	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := im.Bake(interrupted, out, configWith(""), image.Options{})
	if !errors.Is(err, context.Canceled) || string(must(os.ReadFile(out))) != "old" {
		t.Errorf("an interrupted bake must keep the old output: %v", err)
	}
}

func TestDamageNeverPanics(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	stock, name := fcosISO(t), filepath.Join(t.TempDir(), "damaged")
	refused := 0
	for range 150 {
		iso := slices.Clone(stock)
		for range 40 {
			iso[(16+random.IntN(12))*2048+random.IntN(400)] ^= 1 << random.IntN(8)
		}
		if err := os.WriteFile(name, iso, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := image.Read(t.Context(), name); !errors.Is(err, image.ErrNoConfig) {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

// The kernel looks for a plain archive, such as the rootfs of Fedora CoreOS, only on a four-byte boundary.
func TestAnArchiveCanBeAppendedToABakedInitrd(t *testing.T) {
	stock := writeFile(t, fcosInitrd())
	for length := range 12 {
		out, _ := mustBake(t, stock, configWith("the quick fox"[:length]), image.Options{})
		if size := must(os.Stat(out)).Size(); size%4 != 0 {
			t.Errorf("the initrd has %d bytes", size)
		}
	}
}
