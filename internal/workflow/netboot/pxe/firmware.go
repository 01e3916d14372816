package pxe

import (
	"bytes"
	"debug/pe"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/insomniacslk/dhcp/iana"
)

// SystemDirs are where distributions put iPXE.
var SystemDirs = []string{"/usr/lib/ipxe", "/usr/share/ipxe", "/usr/local/share/ipxe"}

// A firmware is a kind of PXE client. Each needs its own build of iPXE.
type firmware struct {
	name    string
	arch    string // as in the cluster file
	file    string // the name that we give its iPXE
	machine uint16 // in the header of a UEFI program; 0 for BIOS
	// candidates are the names that packages give it, best first. Builds that
	// use the firmware's own network driver work on more cards.
	candidates []string
}

var (
	bios = &firmware{
		name:       "BIOS",
		arch:       "amd64",
		file:       "undionly.kpxe",
		candidates: []string{"undionly.kpxe", "ipxe.pxe"},
	}
	uefiAMD64 = &firmware{
		name:    "amd64 UEFI",
		arch:    "amd64",
		file:    "amd64.efi",
		machine: pe.IMAGE_FILE_MACHINE_AMD64,
		candidates: []string{
			"snponly.efi",
			"ipxe-snponly-x86_64.efi",
			"ipxe.efi",
			"ipxe-amd64.efi",
			"ipxe-x86_64.efi",
			"x86_64/ipxe.efi",
		},
	}
	uefiARM64 = &firmware{
		name:    "arm64 UEFI",
		arch:    "arm64",
		file:    "arm64.efi",
		machine: pe.IMAGE_FILE_MACHINE_ARM64,
		candidates: []string{
			"snponly.efi",
			"arm64-efi/snponly.efi",
			"snp-arm64.efi",
			"ipxe.efi",
			"ipxe-arm64.efi",
			"arm64/ipxe.efi",
		},
	}

	allFirmware = []*firmware{bios, uefiAMD64, uefiARM64}

	// By DHCP option 93. RFC 4578 and IANA disagree on 7 and 9; firmware uses both for amd64.
	firmwareByType = map[iana.Arch]*firmware{
		iana.INTEL_X86PC: bios,
		iana.EFI_X86_64:  uefiAMD64,
		iana.EFI_BC:      uefiAMD64,
		iana.EFI_ARM64:   uefiARM64,
	}
)

// maxProgramSize is well above any build of iPXE.
const maxProgramSize = 16 << 20

// Programs holds builds of iPXE in memory, so no TFTP request touches a path.
type Programs map[*firmware][]byte

// LoadPrograms finds iPXE in some folders. It fails if no machine of one of
// the architectures could boot, and warns if only some firmware could.
func LoadPrograms(dirs, arches []string) (programs Programs, warnings []string, err error) {
	programs = Programs{}
	searched := strings.Join(dirs, ", ")
	for _, arch := range arches {
		var missing []string
		found := false
		for _, f := range allFirmware {
			if f.arch != arch {
				continue
			}
			program, err := f.find(dirs)
			if err != nil {
				return nil, nil, err
			}
			if program == nil {
				missing = append(missing, fmt.Sprintf("no iPXE for %s (%s) in %s", f.name, f.candidates[0], searched))
				continue
			}
			programs[f] = program
			found = true
		}
		if !found {
			const remedy = "install the ipxe package, or name a folder with --ipxe-dir"
			return nil, nil, fmt.Errorf("%s: %s", strings.Join(missing, ", and "), remedy)
		}
		warnings = append(warnings, missing...)
	}
	return programs, warnings, nil
}

func (f *firmware) find(dirs []string) ([]byte, error) {
	for _, dir := range dirs {
		for _, name := range f.candidates {
			path := filepath.Join(dir, name)
			info, err := os.Stat(path)
			switch {
			case errors.Is(err, fs.ErrNotExist):
				continue
			case err != nil:
				return nil, err
			case !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > maxProgramSize:
				return nil, fmt.Errorf("%s is not a build of iPXE: it is empty, over %d MiB or not a file",
					path, maxProgramSize>>20)
			}
			program, err := os.ReadFile(path)
			if err != nil || f.runs(program) {
				return program, err
			}
		}
	}
	return nil, nil
}

// runs looks inside a UEFI program, because packages give different
// architectures the same file name.
func (f *firmware) runs(program []byte) bool {
	if f.machine == 0 {
		return true
	}
	file, err := pe.NewFile(bytes.NewReader(program))
	return err == nil && file.Machine == f.machine
}
