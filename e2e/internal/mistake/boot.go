package mistake

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

// Boot is the judge that starts the node alone, with DHCP and no mirror. It fails if Ignition stops, or the probe
// fails. The probe runs as soon as systemd has started, so it waits for whatever it looks at.
func Boot(t *testing.T, f Form) error {
	node := f.Node(t)
	network := lab.NewNetwork(t)
	network.ServeDNS(t, lab.DHCP(parbake.Leases([]parbake.Node{node}))...)
	m := network.NewMachine(t, node.Spec)
	if err := m.TryPowerOn(t); err != nil {
		return err
	}
	_, err := m.Try(f.Case.Probe)
	return err
}
