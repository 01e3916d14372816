package entry

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/butane"
)

// A section that the list lacks would be dropped from every snippet without a word.
func TestTheSectionsCoverTheSpec(t *testing.T) {
	key := func(f reflect.StructField) string {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		return name
	}
	var want, got []string
	for top := range reflect.TypeFor[types.Config]().Fields() {
		if top.Name == "Ignition" || top.Name == "KernelArguments" {
			want = append(want, "."+key(top))
			continue
		}
		for field := range top.Type.Fields() {
			want = append(want, key(top)+"."+key(field))
		}
	}
	for _, s := range sections {
		got = append(got, s.parent+"."+s.field)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the sections are %v, and the spec has %v", got, want)
	}
}

func TestAConfigComesBackAsButaneWroteIt(t *testing.T) {
	const head = "variant: fcos\nversion: 1.5.0\n"
	parts := []string{
		"ignition: {timeouts: {http_total: 60}}\n",
		"kernel_arguments: {should_exist: [quiet]}\n",
		"passwd: {users: [{name: a}, {name: b}], groups: [{name: c}]}\n",
		"storage: {files: [{path: /a}, {path: /b}], links: [{path: /c, target: a}], disks: [{device: /dev/sdb}]}\n",
		"systemd: {units: [{name: a.service, mask: true}]}\n",
	}
	for choice := range 1 << len(parts) {
		source := head
		for i, part := range parts {
			if choice&(1<<i) != 0 {
				source += part
			}
		}
		want, err := butane.Strict([]byte(source))
		if err != nil {
			t.Fatal(err)
		}
		config, _, err := v3_4.Parse(want)
		if err != nil {
			t.Fatal(err)
		}
		entries := Split(config)
		slices.SortStableFunc(entries, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
		if got := bytes.TrimSpace(entries.JSON()); !bytes.Equal(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}
