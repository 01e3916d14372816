package cluster

import "github.com/parbake/parbake/internal/part/rule"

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

func (l *loader) checkHardening() {
	if l.Kubernetes.Hardening != HardeningCIS {
		return
	}
	const key = "kubernetes.hardening"
	switch {
	case l.Flannel.Mode == FlannelDocker:
		l.errorf(l.doc, key, "cis hardens Kubernetes, and with flannel.mode docker there is none; remove it")
	case l.Kubernetes.Bootstrap == BootstrapNone:
		l.errorf(l.doc, key, "with kubernetes.bootstrap none another tool sets up the cluster, "+
			"so cis could not harden it; remove it, and harden the cluster with that tool")
	default:
		l.checkAuditRetention()
		l.checkServerRotation()
	}
}

func (l *loader) checkServerRotation() {
	const gate = "RotateKubeletServerCertificate"
	if enabled, isSet := l.Kubernetes.FeatureGates[gate]; isSet && !enabled {
		l.advisef(rule.HardeningUndone, l.doc, "kubernetes.featureGates."+gate,
			"this undoes control 4.2.11 of the CIS benchmark, and a kubelet that requests its certificate "+
				"would exit; remove it")
	}
}

func (l *loader) checkAuditRetention() {
	audit := l.Kubernetes.Audit
	for _, limit := range []struct {
		key          string
		value, least int
		control      string
	}{
		{"kubernetes.audit.maxAge", audit.MaxAge, 30, "1.2.17"},
		{"kubernetes.audit.maxBackups", audit.MaxBackups, 10, "1.2.18"},
		{"kubernetes.audit.maxSize", audit.MaxSize, 100, "1.2.19"},
	} {
		if limit.value < limit.least && l.doc.Get(limit.key).IsSet() {
			l.advisef(rule.HardeningUndone, l.doc, limit.key,
				"%d undoes control %s of the CIS benchmark; use %d or more", limit.value, limit.control, limit.least)
		}
	}
}
