package artifact

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/parbake/parbake/internal/workflow/osrelease"
)

// The shapes below are those of github.com/coreos/stream-metadata-go.

// fcosFormats maps a format such as "raw.xz" to its files.
type fcosFormats map[string]map[osrelease.Role]struct{ SHA256 string }

type fcosStream struct {
	Architectures map[string]struct {
		Artifacts map[string]fcosBuild
	}
}

type fcosBuild struct {
	Release string
	Formats fcosFormats
}

type fcosRelease struct {
	Architectures map[string]struct {
		Media map[string]struct{ Artifacts fcosFormats }
	}
}

// fcosPlaces says under which platform and format the metadata lists each kind.
var fcosPlaces = map[osrelease.Kind]struct{ platform, format string }{
	osrelease.Metal:     {"metal", "raw.xz"},
	osrelease.Metal4K:   {"metal", "4k.raw.xz"},
	osrelease.QEMU:      {"qemu", "qcow2.xz"},
	osrelease.OpenStack: {"openstack", "qcow2.xz"},
	osrelease.ISO:       {"metal", "iso"},
	osrelease.PXE:       {"metal", "pxe"},
}

// currentFCOS returns what the release's stream offers for a platform today.
func (f *Fetcher) currentFCOS(ctx context.Context, r osrelease.Release, platform string) (fcosBuild, error) {
	var stream fcosStream
	err := f.indexJSON(ctx, "https://"+osrelease.FCOSHost+"/streams/"+r.Channel+".json", &stream)
	return stream.Architectures[r.FCOSArch()].Artifacts[platform], err
}

// checkInStream compares a digest with the stream's metadata or, for any
// release but the current one, with that release's own.
func (f *Fetcher) checkInStream(ctx context.Context, o osrelease.File, digest string) error {
	r := o.Release
	place := fcosPlaces[o.Kind]
	build, err := f.currentFCOS(ctx, r, place.platform)
	if err != nil {
		return err
	}
	if build.Release != r.Version {
		var release fcosRelease
		if err := f.indexJSON(ctx, "https://"+r.ChannelPath()+"/"+r.Version+"/release.json", &release); err != nil {
			return err
		}
		build.Formats = release.Architectures[r.FCOSArch()].Media[place.platform].Artifacts
	}
	want := build.Formats[place.format][o.Role].SHA256
	if want == "" {
		return fmt.Errorf("the metadata of %s holds no SHA-256 for %s", r, o.Path)
	}
	return comparePublished(o.Path, digest, want)
}

func (f *Fetcher) indexJSON(ctx context.Context, url string, into any) error {
	data, err := f.index(ctx, url)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	return nil
}
