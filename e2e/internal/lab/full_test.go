//go:build full

package lab_test

import (
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestVMKeepsItsDisk(t *testing.T) {
	network := lab.NewNetwork(t)
	network.ServeDNS(t, lab.DHCP(nil)...)
	vm := network.NewVM(t, lab.VMSpec{Spec: lab.Spec{Name: "vm", Shape: standin.FCOS, Ignition: writing("/opt/hello")}})
	for range 2 {
		start := time.Now()
		vm.PowerOn(t)
		vm.Await(t, 3*time.Minute, "true")
		t.Logf("systemd started after %v", time.Since(start).Round(time.Second))
		vm.Expect(t, "systemctl is-system-running --wait", "running")
		t.Logf("booted after %v", time.Since(start).Round(time.Second))
		vm.Await(t, time.Minute, "getent hosts outside.example")
		vm.Expect(t, "cat /opt/hello; sync", "hello")
		vm.PowerOff(t)
	}
}

func TestImagesRun(t *testing.T) {
	network := lab.NewNetwork(t)
	network.ServeDNS(t, lab.DHCP(nil)...)
	network.ServeRegistry(t, lab.RegistryOptions{})
	m := network.NewMachine(t, lab.Spec{Name: "m", Shape: standin.Flatcar, Ignition: writing("/opt/hello")})
	m.PowerOn(t)
	m.Await(t, 20*time.Second, "getent hosts outside.example && ctr version")
	for image, command := range map[string]string{
		"kube-apiserver:v1.34.3":                     "kube-apiserver --version",
		"kube-proxy:v1.34.3":                         "sh -ec 'kube-proxy --version; iptables -C OUTPUT -m comment --comment x 2>&1 | grep -i permission; nft -v; conntrack -V'",
		"coredns/coredns:v1.12.1":                    "/coredns -version",
		"flannel/flannel:v0.28.9":                    "/opt/bin/flanneld -version",
		"flannel/flannel-cni-plugin:v1.7.1-flannel1": "/flannel",
	} {
		m.Run(t, "image=192.0.2.2:5000/"+image+"; ctr image pull --plain-http $image; ctr run --rm $image test "+command)
	}
}
