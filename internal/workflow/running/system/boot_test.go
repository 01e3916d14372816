package system_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

func arguments(list string) string {
	return `"kernelArguments": {"shouldExist": ["` + strings.ReplaceAll(list, " ", `", "`) + `"]}`
}

func TestTheRelease(t *testing.T) {
	check(t, map[string]testCase{
		"a newer pin": {
			change{os: "flatcar", pin: "4593.2.10"},
			lines("reboot osRelease changed 4593.2.5, not 4593.2.10", "  update 4593.2.10"),
		},
		"an older pin": {change{os: "flatcar", pin: "4459.2.1"}, nil},
		"an older osVersion": {
			change{os: "flatcar", pin: "4593.2.10", settings: "osVersion: 4459.2.1"},
			lines("reboot osRelease changed 4593.2.5, not 4459.2.1", "  update 4459.2.1"),
		},
		"updates turned on": {change{os: "flatcar", pin: "4593.2.10", settings: "host: {updates: reboot}"}, nil},
		"one deployment with a kernel argument": {
			change{os: "fcos", pin: "44.20260816.3.0", to: arguments("quiet")},
			lines("reboot kernelArguments missing quiet",
				"reboot osRelease changed 44.20260802.3.1, not 44.20260816.3.0",
				"  deploy ostree-image-signed:docker://quay.io/fedora/fedora-coreos:44.20260816.3.0 "+
					"--append-if-missing=quiet"),
		},
	})
}

func TestKernelArguments(t *testing.T) {
	const noMitigations = `"kernelArguments": {"shouldNotExist": ["mitigations=auto,nosmt"]}`
	running := func(line string) answers { return answers{"file /proc/cmdline": line} }
	check(t, map[string]testCase{
		"the same":       {change{os: "fcos", from: arguments("a"), to: arguments("a"), node: running("a rw")}, nil},
		"a node of old":  {change{os: "fcos", firstRelease: true, to: arguments("a"), node: running("a rw")}, nil},
		"a longer value": {change{os: "fcos", from: arguments("a=1"), node: running("a=10")}, nil},
		"one that the config has dropped": {
			change{os: "fcos", from: arguments("a"), node: running("rw a")},
			lines("reboot kernelArguments unwanted a", "  deploy  --delete=a"),
		},
		"another order": {
			change{os: "fcos", from: arguments("a b"), to: arguments("b a"), node: running("a b")},
			lines("reboot kernelArguments changed in another order",
				"  deploy  --delete=a --delete=b --append-if-missing=b --append-if-missing=a"),
		},
		"the image's own stays": {change{os: "fcos", from: arguments("mitigations=auto,nosmt")}, nil},
		"the image's own goes": {
			change{os: "fcos", to: noMitigations},
			lines("reboot kernelArguments unwanted mitigations=auto,nosmt",
				"  deploy  --delete=mitigations=auto,nosmt"),
		},
		"the image's own comes back": {
			change{os: "fcos", from: noMitigations, node: running("rw")},
			lines("reboot kernelArguments missing mitigations=auto,nosmt",
				"  deploy  --append-if-missing=mitigations=auto,nosmt"),
		},
		"one that Flatcar's helper cannot remove": {
			change{os: "flatcar", to: `"kernelArguments": {"shouldNotExist": ["console=tty0"]}`},
			nil,
		},
		"one that only grub.cfg has": {
			change{os: "flatcar", to: arguments("a"), node: answers{"file /oem/grub.cfg": `set linux_append="a"`}},
			lines("reboot kernelArguments missing a"),
		},
	})
}

// Each wanted text is what ignition-kargs-helper makes of the image's file with the new config.
func TestGRUBsFileEqualsThatOfAFirstBoot(t *testing.T) {
	const (
		oem  = "set oem_id=\"qemu\"\n"
		line = `set linux_append="$linux_append `
	)
	for _, test := range []struct{ from, to, before, want string }{
		{"", arguments("a"), "", line + "a\"\n"},
		{"", arguments("a"), oem + "set linux_append=\"own\"\n", oem + "\n" + line + "own a\"\n"},
		{arguments("a b"), arguments("c b"), oem + "\n" + line + "own a b\"\n", oem + "\n" + line + "own c b\"\n"},
		{arguments("a"), "", oem + line + "a\"\n", oem},
		{arguments("a"), "", line + "a\"\n", ""},
	} {
		c := change{os: "flatcar", from: test.from, to: test.to, node: answers{"file /oem/grub.cfg": test.before}}
		edit := c.steps(t)[0].Edits[0]
		if string(edit.Contents) != test.want || (edit.Kind == transaction.Absent) != (test.want == "") {
			t.Errorf("%q with %s: got %s %q, want %q", test.before, test.to, edit.Kind, edit.Contents, test.want)
		}
	}
}
