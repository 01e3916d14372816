package image_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/stock"
)

func serveAnyFile(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, r.URL.Path) }

func TestInstallerISO(t *testing.T) {
	const config = "/etc/parbake/install/node.ign"
	for shape, test := range map[standin.Shape]struct {
		layout     stock.Layout
		read, call string
	}{
		standin.Flatcar: {
			layout: stock.FlatcarISO,
			read:   "gzip -d <iso/flatcar/config.gz",
			call: "flatcar-install -d /dev/null -i " + config + " -C stable -V current -B amd64-usr" +
				" -b " + lab.MirrorURL + "/stable.release.flatcar-linux.net/amd64-usr",
		},
		standin.FCOS: {
			layout: stock.FCOSISO,
			read:   "xz -d <iso/images/ignition.img",
			call:   "coreos-installer install /dev/null --ignition-file " + config,
		},
	} {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.cluster(t, shape,
				"installDisk: /dev/null",
				"install: {butane: [installer.bu], kernelArguments: [installing=1]}")
			u.snippet(t, "installer.bu", shape, stock.InstallerSnippet)
			// No proxy answers there, and the mirror is exempt only as a part of the nodes' network.
			u.run(t, `sed -i 's|^host: {|&proxy: {http: "http://`+lab.Services+`:3128"}, |' cluster.yaml`)
			u.stock(t, "stock", stock.Image{Layout: test.layout})
			u.run(t, `
				parbake bake cluster.yaml w1 --install --image stock -o w1.iso
				parbake build cluster.yaml -o built
				xorriso -osirrox on -indev w1.iso -extract / iso
				grep -r '^ *append .* installing=1' iso/*linux
				`+test.read+" | cpio -i --to-stdout '*config.ign' >live.ign")
			if shown := u.run(t, "parbake show w1.iso "+config); strings.Contains(shown, "data:") {
				t.Errorf("show gave away the node's config: %.200s", shown)
			}

			network := lab.NewNetwork(t)
			network.Serve(t, lab.Services+":8080", nil, http.HandlerFunc(serveAnyFile))
			spec := lab.Spec{Name: "w1", Shape: shape, MACs: []string{nodeMAC}, Ignition: u.read(t, "live.ign")}
			m := network.NewMachine(t, spec)
			m.PowerOn(t)
			m.Await(t, time.Minute, "systemctl is-active parbake-install")
			m.Expect(t, "cat /run/installed /run/systemctl", test.call+"\n--no-block reboot")
			m.Expect(t, "sha256sum <"+config+"; stat -c %a "+config, u.run(t, "sha256sum <built/w1.ign")+"\n600")
			m.Expect(t, "ip -4 -o address show scope global | grep -o '192[0-9./]*' | head -n1", nodeIP+"/24")
			m.Expect(t, "test -e /etc/kubernetes || echo not a node", "not a node")
		})
	}
}
