package kubernetes_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/upstream"
)

// walkthroughMachines are those that docs/getting-started.md asks its reader to have.
var walkthroughMachines = []lab.Spec{
	{Name: "cp1", Shape: standin.Flatcar, MACs: []string{"52:54:00:00:00:11"}},
	{Name: "w1", Shape: standin.Flatcar, MACs: []string{"52:54:00:00:00:21"}},
	{Name: "w2", Shape: standin.FCOS, MACs: []string{"52:54:00:00:00:22"}},
}

// newWalkthrough returns a reader of docs/getting-started.md who has an empty folder and three machines that are off.
// The nodes use no mirror here: they ask the publishers' own hosts, which the test network answers for.
func newWalkthrough(t *testing.T) (*site, *reader) {
	s := newBareSite(t, "{}", "{artifacts: null, host: {caCertificates: [publishers.pem]}}")
	authority := lab.NewAuthority(t)
	s.WriteFile(t, "publishers.pem", authority.CertPEM)
	s.network.ServeDNS(t, s.network.ServePublishers(t, authority)...)
	s.network.ServeMirror(t) // for fetch only
	for _, spec := range walkthroughMachines {
		s.machines[spec.Name] = s.network.NewMachine(t, spec)
	}
	t.Cleanup(func() {
		if t.Failed() {
			s.logState(t)
		}
	})
	return s, newReader(t, s)
}

// TestInitBecomesACluster follows the walk-through, which starts from the file that init writes.
func TestInitBecomesACluster(t *testing.T) {
	s, reader := newWalkthrough(t)
	reader.followUntil(t, "parbake kubeconfig")

	start := time.Now()
	s.install(t, "w2", "cp1", "w1")
	reader.followUntil(t, "kubectl get nodes")
	s.kubectl(t, "apply", "--filename", filepath.Join(s.Dir, "web.yaml"))
	reader.followUntil(t, "kubectl get deployment")
	t.Logf("power-on to all nodes Ready: %s", time.Since(start).Round(time.Second))
	s.checkTraffic(t, "w1", "w2")
	s.checkTraffic(t, "w2", "w1")
	t.Logf("power-on to pods, Services and names working: %s", time.Since(start).Round(time.Second))
	reader.follow(t, len(reader.todo))

	s.checkKubeletAPI(t, "w1")
	s.checkKubeletAPI(t, "w2")
	s.await(t, has(`"minor": "37"`), "get", "--raw=/version")
	s.machines["cp1"].Run(t, onPath+`parbake-etcdctl endpoint status | grep -F ', 3.7.'`)
	for _, m := range s.machines {
		checkUnits(t, m)
		for _, image := range m.CheckRecord(t) {
			m.Run(t, onPath+"crictl inspecti "+image)
		}
	}
	checkCertificatesAreKubeadms(t, s.machines["cp1"])
}

// install stands in for the vendors' installers: each machine boots from an empty disk, with its config from out.
func (s *site) install(t *testing.T, names ...string) {
	for _, name := range names {
		s.machines[name].Wipe(t, readFile(t, filepath.Join(s.Dir, "out", name+".ign")))
		s.machines[name].PowerOn(t)
	}
}

// checkCertificatesAreKubeadms has kubeadm make the certificates that parbake makes in its place, and compares them.
func checkCertificatesAreKubeadms(t *testing.T, m *lab.Machine) {
	t.Helper()
	m.Expect(t, onPath+`
		ours=/etc/kubernetes theirs=$(mktemp -d)
		install -D -t $theirs/ssl $ours/ssl/{,front-proxy-}ca.{crt,key}
		sed "s|^certificatesDir: .*|certificatesDir: $theirs/ssl|" $ours/kubeadm-config.yaml >$theirs/config.yaml
		kubeadm init phase certs all --config $theirs/config.yaml >/dev/null
		for name in admin super-admin controller-manager scheduler; do
			kubeadm init phase kubeconfig $name --config $theirs/config.yaml --kubeconfig-dir $theirs >/dev/null
		done
		identity() { openssl x509 -noout -subject -issuer -ext subjectAltName | tr -d ' ' | tr , '\n' | sort -u; }
		identities() {
			for name in apiserver apiserver-kubelet-client front-proxy-client; do identity <$1/ssl/$name.crt; done
			for name in admin super-admin controller-manager scheduler; do
				awk '/client-certificate-data/ { print $2 }' $1/$name.conf | base64 -d | identity
			done
		}
		diff <(identities $theirs) <(identities $ours)
		identities $ours | grep -c ^subject=`, "7")
}

// listImages asks a parbake which images a cluster file needs.
func listImages(t *testing.T, program, override string) []string {
	cluster := parbake.NewCluster(t, parbake.Profile(t, "kubernetes"), override)
	cluster.Program = program
	var result struct{ Images []string }
	out := cluster.Run(t, "fetch", parbake.File, "--list-images", "--format", "json")
	if err := json.Unmarshal([]byte(out), &result); err != nil || len(result.Images) == 0 {
		t.Fatalf("%v in:\n%s", err, out)
	}
	return result.Images
}

func TestEveryImageHasItsPublishersName(t *testing.T) {
	published := upstream.Images(t)
	madeUp := func(program, override string) []string {
		return slices.DeleteFunc(listImages(t, program, override), func(name string) bool {
			return slices.Contains(published, name)
		})
	}
	var overrides []string
	for key, folder := range map[string]string{"kubernetes": "releases/kubernetes", "flannel": "upstream/flannel"} {
		tags, err := os.ReadDir(cache.Path(folder))
		if err != nil {
			t.Fatal(err)
		}
		for _, tag := range tags {
			overrides = append(overrides, key+": {version: "+tag.Name()+"}")
		}
	}
	for _, override := range append(overrides, "{}") {
		if names := madeUp("", override); len(names) > 0 {
			t.Errorf("with %s, no publisher has %v", override, names)
		}
	}

	// The bench can disagree: the last release asked for a tag that was never pushed.
	names := madeUp(parbake.Released(t), "{}")
	if !slices.Equal(names, []string{"docker.io/flannel/flannel:v0.28.9"}) {
		t.Errorf("of the last release's images, the bench lacks %v", names)
	}
}
