package butane_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func fcos(version, body, want string) verifytest.Row {
	header := "variant: fcos\nversion: " + version + "\n"
	return verifytest.Row{Cluster: verifytest.FCOS, Snippet: header + body, Want: want}
}

func flatcar(version, body, want string) verifytest.Row {
	header := "variant: flatcar\nversion: " + version + "\n"
	return verifytest.Row{Cluster: verifytest.Flatcar, Snippet: header + body, Want: want}
}

func luks(keys string) string {
	return "storage: {luks: [{name: data, device: /dev/sdb, " + keys + "}]}"
}

const mirror = "mirror: {devices: [/dev/sda, /dev/sdb]}"

func TestTakesANewerVersionThatNeedsNothingNewer(t *testing.T) {
	file := verifytest.File("/etc/site", "contents: {inline: x}")
	verifytest.PassRows(t, map[string]verifytest.Row{
		"fcos 1.0.0":               fcos("1.0.0", file, ""),
		"fcos 1.6.0":               fcos("1.6.0", file, ""),
		"fcos 1.7.0":               fcos("1.7.0", file, ""),
		"fcos experimental":        fcos("1.8.0-experimental", file, ""),
		"fcos to come":             fcos("1.12.0", file, ""),
		"flatcar 1.2.0":            flatcar("1.2.0", file, ""),
		"Clevis on Flatcar":        flatcar("1.2.0-experimental", luks("clevis: {tpm2: true}"), ""),
		"no Clevis on old Flatcar": flatcar("1.1.0", luks("clevis: {}"), ""),
		"Clevis with no version":   {Cluster: verifytest.Flatcar, Snippet: luks("clevis: {tpm2: true}")},
		"an old pin":               fcos("1.7.0", luks("clevis: {custom: {pin: sss, config: '{}'}}"), ""),
		"mirror with a layout":     fcos("1.7.0", "boot_device: {layout: x86_64, "+mirror+"}", ""),
		"older mirror without":     fcos("1.6.0", "boot_device: {"+mirror+"}", ""),
		"mirror with no version":   {Cluster: verifytest.FCOS, Snippet: "boot_device: {" + mirror + "}"},
	})
}

func TestNamesWhatNeedsANewerSpec(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"cex": fcos("1.6.0", luks("▸cex: {enabled: true}"),
			"cex came with fcos 1.6.0, and needs Ignition spec 3.5.0"),
		"cex for the root": fcos("1.7.0", "boot_device: {luks: {▸cex: {enabled: true}}}", "spec 3.5.0"),
		"s390x": fcos("1.7.0", "boot_device: {layout: ▸s390x-virt}",
			"layout s390x-virt came with fcos 1.6.0"),
		"s390x's device": fcos("1.7.0", "boot_device: {luks: {tpm2: true, ▸device: /dev/sda}}", "only for s390x"),
		"setuid": fcos("1.7.0", verifytest.File("/etc/x", "mode: ▸04755"),
			"mode 04755 came with fcos 1.7.0, and needs Ignition spec 3.6.0"),
		"sticky": flatcar("1.2.0-experimental", "storage: {directories: [{path: /var/x, mode: ▸0o1777}]}",
			"came with flatcar 1.2.0-experimental"),
		"a new pin": fcos("1.7.0", luks("clevis: {custom: {pin: ▸pkcs11, config: '{}'}}"), "pin pkcs11 came with"),
		"virtiofs": fcos("1.8.0-experimental", "storage: {filesystems: [{device: /share, format: ▸virtiofs}]}",
			"needs Ignition spec 3.7.0"),
		"quadlets": fcos("1.8.0-experimental", "systemd: {▸quadlets: [{name: a.container}]}",
			"/etc/containers/systemd"),
		"merged config": fcos("1.7.0", `ignition: {config: {merge: [▸{inline: '{"ignition":{"version":"3.6.0"}}'}]}}`,
			"at most 3.4.0"),
		"a key to come": fcos("1.9.0", "▸firmware: {}", "knows the keys of fcos up to 1.8.0"),
	})
}

func TestHoldsASnippetToItsOwnVersion(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"Clevis":            flatcar("1.1.0", luks("▸clevis: {tpm2: true}"), `write "version: 1.2.0-experimental"`),
		"owner of a tree":   fcos("1.6.0", "storage: {trees: [{local: ., path: /etc/x, ▸user: {id: 1}}]}", "1.7.0"),
		"mirror":            fcos("1.7.0", "boot_device: {▸"+mirror+"}", "needs boot_device.layout"),
		"short":             fcos("▸1.7", "", "is not a version"),
		"another major":     fcos("▸2.0.0", "", "is not a version"),
		"Ignition's":        flatcar("▸3.4.0", "", "is not a version"),
		"past experiment":   fcos("▸1.5.0-experimental", "", "is not a version"),
		"no version at all": {Cluster: verifytest.FCOS, Snippet: "▸variant: fcos\n", Want: "needs a version"},
	})
}
