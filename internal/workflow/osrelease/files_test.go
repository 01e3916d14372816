package osrelease

import (
	"fmt"
	"testing"
)

func TestFiles(t *testing.T) {
	const fcos = "builds.coreos.fedoraproject.org/prod/streams/stable/builds/"
	for _, test := range []struct {
		release Release
		kind    Kind
		want    string
	}{
		{
			release: Release{OS: "flatcar", Channel: "lts", Version: "4081.3.10", Arch: "amd64"},
			kind:    Metal,
			want:    "lts.release.flatcar-linux.net/amd64-usr/4081.3.10/flatcar_production_image.bin.bz2",
		},
		{
			release: Release{OS: "flatcar", Channel: "stable", Arch: "arm64"},
			kind:    QEMU,
			want:    "stable.release.flatcar-linux.net/arm64-usr/current/flatcar_production_qemu_uefi_image.img",
		},
		{
			release: Release{OS: "flatcar", Channel: "stable", Arch: "arm64"},
			kind:    ISO,
			want:    "flatcar stable current (arm64) is not published as iso",
		},
		{
			release: Release{OS: "fcos", Channel: "stable", Version: "44.1.3.1", Arch: "arm64"},
			kind:    Metal4K,
			want:    fcos + "44.1.3.1/aarch64/fedora-coreos-44.1.3.1-metal4k.aarch64.raw.xz",
		},
		{
			release: Release{OS: "fcos", Channel: "stable", Version: "42.1.3.0", Arch: "amd64"},
			kind:    PXE,
			want:    fcos + "42.1.3.0/x86_64/fedora-coreos-42.1.3.0-live-kernel.x86_64",
		},
		{
			release: Release{OS: "fcos", Channel: "stable", Version: "41.1.3.0", Arch: "amd64"},
			kind:    PXE,
			want:    fcos + "41.1.3.0/x86_64/fedora-coreos-41.1.3.0-live-kernel-x86_64",
		},
		{
			release: Release{OS: "fcos", Channel: "stable", Version: "41.1.3.0", Arch: "amd64"},
			kind:    ISO,
			want:    fcos + "41.1.3.0/x86_64/fedora-coreos-41.1.3.0-live.x86_64.iso",
		},
		{
			release: Release{OS: "fcos", Channel: "next", Arch: "amd64"},
			kind:    PXE,
			want: "the version of fcos next current (amd64) is not known; " +
				"set osVersion, or run parbake fetch --os-image pxe to pin the current one",
		},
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
