package image_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// The real Ignition is given AWS's user-data, but never runs as that platform,
// which would ask a metadata service.
func TestCompressedUserDataConfiguresTheNode(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.cluster(t, standin.Flatcar)
	// Files that shrink only when they are compressed together.
	u.run(t, `
		text=$(head -c 1500 /dev/urandom | base64 -w0)
		echo "$text" >text
		echo 'storage: {files: [' >>report.bu
		for i in {1..12}; do echo "  {path: /etc/copy$i, contents: {inline: '$text'}}," >>report.bu; done
		echo '  ]}' >>report.bu`)
	out := u.run(t, `
		parbake export userdata cluster.yaml --platform aws --node w1 -o out
		(($(stat -c %s out/w1.ign) <= 16384))`)
	if !strings.Contains(out, "compressed") {
		t.Fatal(out)
	}
	spec := lab.Spec{Name: "w1", Shape: standin.Flatcar, MACs: []string{nodeMAC}, Ignition: u.read(t, "out/w1.ign")}
	m := lab.NewNetwork(t).NewMachine(t, spec)
	m.PowerOn(t)
	m.Await(t, time.Minute, "test $(uname -n) = w1")
	m.Expect(t, "cat /etc/copy12", u.run(t, "cat text"))
}

func TestPointerUserDataIsPinned(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.cluster(t, standin.Flatcar)
	u.run(t, `
		text=$(head -c 20000 /dev/urandom | base64 -w0)
		echo "storage: {files: [{path: /etc/large, contents: {inline: '$text'}}]}" >>report.bu
		parbake export userdata cluster.yaml --platform aws --node w1 --url http://`+lab.Services+`/publish -o out`)
	n := lab.NewNetwork(t)
	n.Serve(t, lab.Services+":80", nil, http.FileServer(http.Dir(u.path("out"))))
	fetch := func() error {
		_, err := n.Try("bash", "-ec", `
			cd "$0"
			cp out/w1.ign user.ign
			rm -f fetched state
			mkdir -p root
			IGNITION_SYSTEM_CONFIG_DIR=. ignition -platform metal -root root -stage fetch \
				-config-cache fetched -state-file state -neednet neednet -log-to-stdout
			grep -q /etc/large fetched`, u.dir)
		return err
	}
	if err := fetch(); err != nil {
		t.Fatal(err)
	}
	u.run(t, "echo >>out/publish/w1.ign")
	if err := fetch(); err == nil || !strings.Contains(err.Error(), "hash verification failed") {
		t.Errorf("a changed config gave %v", err)
	}
}
