package cluster

// Hardening is a set of stricter defaults.
type Hardening string

// The sets.
const (
	HardeningNone Hardening = "none"
	HardeningCIS  Hardening = "cis"
)

// Values lists the valid values.
func (Hardening) Values() []string { return names(HardeningNone, HardeningCIS) }

func (l *loader) completeHardening() {
	// The benchmark asks for an audit log.
	if k := &l.Kubernetes; k.Hardening == HardeningCIS && k.Audit == nil {
		k.Audit = &Audit{}
	}
}

func (l *loader) checkHardening() {}
