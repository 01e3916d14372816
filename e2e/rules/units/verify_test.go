package units_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/mistake"
)

// verifyScript first adds what the rest of the boot would: Flatcar's extensions, the presets, and something in the
// place of the kubelet. UNIT may be a pattern, for a unit whose name is the mistake.
const verifyScript = `
mount -t tmpfs tmp /tmp
if [[ -d /usr/lib/standin/merged-units ]]; then mount --bind /usr/lib/standin/merged-units /usr/lib/systemd/system; fi
systemctl --root=/ preset-all --preset-mode=enable-only &>/dev/null || true # It fails for a mask, as at boot.
for folder in /opt/bin /usr/local/bin; do
	if [[ -e $folder/parbake-download ]]; then ln -s /usr/bin/true $folder/kubelet; fi
done
unit=$(cd /etc/systemd/system && compgen -G "$UNIT" || echo "$UNIT")
systemd-analyze verify --man=no --generators=no -- "$unit" || echo "exit status $?"
`

// verify has Ignition write the node, and gives the unit of the case to the stand-in's systemd-analyze verify.
// That exits with 0 for a line that it ignores, so whatever it says counts as a failure.
func verify(t *testing.T, f mistake.Form) error {
	said, err := f.Provision(t, verifyScript, "UNIT="+f.Case.With["unit"])
	if err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	if len(said) > 0 {
		return errors.New(strings.TrimSpace(said))
	}
	return nil
}
