package image

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const (
	isoBlockSize        = 2048
	isoDescriptorOffset = 16 * isoBlockSize
	maxISOTextFile      = 1 << 20
)

// iso is an ISO 9660 image.
type iso struct {
	file *os.File
	size int64
	root span
}

func openISO(ctx context.Context, f *os.File) (layout, Info, error) {
	i, err := readISO(f)
	switch {
	case err != nil:
		return nil, Info{}, err
	case i.has(flatcarISOInitrd) && i.has(flatcarISOMenu):
		l, err := openFlatcarISO(ctx, i)
		return l, Info{OS: Flatcar, Kind: ISO, Arch: i.kernelArch("flatcar/vmlinuz")}, err
	case i.has(fcosISOEmbedInfo) || i.has(fcosISOEmbedFile):
		l, err := openFCOSISO(ctx, i)
		return l, Info{OS: FCOS, Kind: ISO, Arch: i.kernelArch("images/pxeboot/vmlinuz")}, err
	}
	return nil, Info{}, fmt.Errorf("%w: this ISO has neither %s nor %s",
		ErrUnrecognized, flatcarISOInitrd, fcosISOEmbedFile)
}

func readISO(f *os.File) (*iso, error) {
	size, err := fileSize(f)
	if err != nil {
		return nil, err
	}
	descriptor := make([]byte, isoBlockSize)
	if _, err := f.ReadAt(descriptor, isoDescriptorOffset); err != nil {
		return nil, fmt.Errorf("%w: it ends inside its volume descriptor", ErrTruncated)
	}
	if want := int64(binary.LittleEndian.Uint32(descriptor[80:])) * isoBlockSize; size < want {
		return nil, fmt.Errorf("%w: it has %d bytes, and its volume descriptor describes %d; download it again",
			ErrTruncated, size, want)
	}
	return &iso{file: f, size: size, root: extentOf(descriptor[156:])}, nil
}

// extentOf reads a directory record (ECMA-119, 9.1).
func extentOf(record []byte) span {
	block := int64(binary.LittleEndian.Uint32(record[2:]))
	size := int64(binary.LittleEndian.Uint32(record[10:]))
	return span{start: block * isoBlockSize, size: size}
}

// locate returns where a file's bytes lie. Like coreos-installer, it walks the
// primary tree, which every ISO has.
func (i *iso) locate(name string) (span, error) {
	at := i.root
	for element := range strings.SplitSeq(strings.TrimPrefix(name, "/"), "/") {
		records, err := io.ReadAll(io.LimitReader(at.in(i.file), maxISOTextFile))
		if err != nil {
			return span{}, err
		}
		var found bool
		at, found = findRecord(records, element)
		if !found {
			return span{}, fmt.Errorf("the ISO has no %s", name)
		}
	}
	if at.end() > i.size {
		return span{}, fmt.Errorf("%w: %s lies past its end", ErrTruncated, name)
	}
	return at, nil
}

// findRecord looks in a directory for a name, whole or cut to 8.3 letters.
func findRecord(records []byte, name string) (span, bool) {
	const fixed = 33
	stem, ext, _ := strings.Cut(name, ".")
	short := strings.TrimSuffix(stem[:min(len(stem), 8)]+"."+ext[:min(len(ext), 3)], ".")
	for at := 0; at+fixed <= len(records); {
		size := int(records[at])
		nameEnd := at + fixed + int(records[at+fixed-1])
		if size == 0 { // a record never crosses into the next block
			at += isoBlockSize - at%isoBlockSize
			continue
		}
		got, _, _ := strings.Cut(string(records[at+fixed:min(nameEnd, len(records))]), ";")
		got = strings.TrimSuffix(got, ".")
		if strings.EqualFold(got, name) || strings.EqualFold(got, short) {
			return extentOf(records[at:]), true
		}
		at += size
	}
	return span{}, false
}

func (i *iso) has(name string) bool {
	_, err := i.locate(name)
	return err == nil
}

func (i *iso) readText(name string) ([]byte, error) {
	s, err := i.locate(name)
	if err != nil {
		return nil, err
	}
	if s.size > maxISOTextFile {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxISOTextFile>>20)
	}
	return io.ReadAll(s.in(i.file))
}

// kernelArch tells a kernel's architecture from the machine type in its PE
// header, which every kernel that UEFI can start has.
func (i *iso) kernelArch(name string) string {
	s, _ := i.locate(name)
	head, _ := readHead(s.in(i.file))
	if len(head) < 0x40 || !hasAt(head, 0, "MZ") {
		return ""
	}
	pe := int(binary.LittleEndian.Uint32(head[0x3c:]))
	switch {
	case hasAt(head, pe, "PE\x00\x00\x64\x86"):
		return "amd64"
	case hasAt(head, pe, "PE\x00\x00\x64\xaa"):
		return "arm64"
	}
	return ""
}

// checkBootArguments refuses what GRUB or ISOLINUX would not pass on as written.
func checkBootArguments(args []string) error {
	special := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"'\$;&|<>{}#`, r) }
	for _, arg := range args {
		if arg == "" || strings.ContainsFunc(arg, special) {
			return fmt.Errorf("the kernel argument %q cannot go into an ISO: "+
				"its boot loader would read a space, quote or one of \\$;&|<>{}# as syntax", arg)
		}
	}
	return nil
}

// withArguments appends to a kernel command line the arguments that it lacks.
func withArguments(line string, args ...string) string {
	fields := strings.Fields(line)
	present := len(fields)
	for _, arg := range args {
		if !slices.Contains(fields[:present], arg) {
			fields = append(fields, arg)
		}
	}
	return strings.Join(fields, " ")
}
