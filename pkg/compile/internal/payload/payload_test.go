package payload_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/vincent-petithory/dataurl"

	"github.com/parbake/parbake/pkg/compile/internal/butane"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
)

func TestEncodeChoosesAsButaneDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	source := []byte("variant: flatcar\nversion: 1.1.0\nstorage:\n  files:\n")
	var all [][]byte
	// Every length, from alphabets that escape little and much, passes the points at which two forms tie.
	for i := range 300 {
		alphabet := []string{"ab", "abcdefghijklmnopqrstuvwxyz0123456789-", "abcdefghijkl /\n", "\x00\xff\x80%+=é"}[i%4]
		contents := make([]byte, 1+i/4)
		for j := range contents {
			contents[j] = alphabet[r.IntN(len(alphabet))]
		}
		all = append(all, contents)
		encoded := base64.StdEncoding.EncodeToString(contents)
		source = fmt.Appendf(source, "    - {path: /f%d, contents: {inline: !!binary %q}}\n", i, encoded)
	}
	translated, err := butane.Strict(source)
	if err != nil {
		t.Fatal(err)
	}
	config, _, err := v3_4.Parse(translated)
	if err != nil {
		t.Fatal(err)
	}
	for i, contents := range all {
		got, want := payload.Encode(contents), config.Storage.Files[i].Contents
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %s, want %s", contents, *got.Source, *want.Source)
		}
		if decoded, err := payload.Decode(got); err != nil || !bytes.Equal(decoded, contents) {
			t.Errorf("%q decodes to %q, %v", contents, decoded, err)
		}
		plain := types.Resource{Source: new(dataurl.EncodeBytes(contents)), Compression: new("")}
		if payload.Compress(&plain); !reflect.DeepEqual(plain, want) {
			t.Errorf("%q is compressed to %s, want %s", contents, *plain.Source, *want.Source)
		}
	}
}

func TestAnEndingFollowsAnyStartInOneGzipStream(t *testing.T) {
	text := bytes.Repeat([]byte("the same on every node\n"), 100)
	ending := payload.NewEnding(text)
	// A stored block holds at most 65,535 bytes.
	for _, length := range []int{0, 1, 100, 65535, 65536, 200000} {
		start := bytes.Repeat([]byte("e"), length)
		url, err := dataurl.DecodeString(*ending.After(start).Source)
		if err != nil {
			t.Fatal(err)
		}
		stream, err := gzip.NewReader(bytes.NewReader(url.Data))
		if err != nil {
			t.Fatal(err)
		}
		stream.Multistream(false)
		if got, err := io.ReadAll(stream); err != nil || !bytes.Equal(got, append(start, text...)) {
			t.Errorf("after %d bytes: read %d, %v", length, len(got), err)
		}
	}
}
