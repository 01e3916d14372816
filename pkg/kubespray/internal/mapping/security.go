package mapping

import (
	"path"
	"slices"

	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

func (m *Mapper) security() {
	m.hardening()
	m.audit()
	m.oidc()
}

// hardening recognises an inventory that follows Kubespray's docs/operations/hardening.md, which has no one switch.
func (m *Mapper) hardening() {
	marks := []*vars.Value{m.get("kube_pod_security_use_default"), m.get("kubelet_rotate_server_certificates")}
	if slices.ContainsFunc(marks, func(v *vars.Value) bool { return !m.flag(v) }) {
		return
	}
	m.set("kubernetes.hardening", "cis", marks...).Optional = true
	m.note("The inventory follows Kubespray's hardening guide, so the cluster has kubernetes.hardening: cis.")
}

var auditOptions = []option{
	{"audit_log_maxage", "kubernetes.audit.maxAge", asNumber},
	{"audit_log_maxbackups", "kubernetes.audit.maxBackups", asNumber},
	{"audit_log_maxsize", "kubernetes.audit.maxSize", asNumber},
}

func (m *Mapper) audit() {
	enabled := m.get("kubernetes_audit")
	if !m.flag(enabled) {
		return
	}
	// audit_log_path is as the API server's pod sees it. Log collectors know the file by its place on the host.
	file, folder := m.get("audit_log_path"), m.get("audit_log_hostpath")
	onHost := m.text(file)
	if onHost != "-" {
		onHost = path.Join(m.text(folder), path.Base(onHost))
	}
	m.set("kubernetes.audit.path", onHost, enabled, file, folder).Optional = true
	for _, o := range auditOptions {
		m.add(m.optionSetting(o, m.get(o.variable)))
	}
	m.auditRules()
}

func (m *Mapper) auditRules() {
	custom := m.get("audit_policy_custom_rules")
	if isEmpty(custom.Data) {
		m.note("The audit log follows parbake's policy, which is not Kubespray's.")
		return
	}
	parsed, err := inventory.ParseVars(custom.Name, "rules:\n"+m.text(custom))
	if err != nil || len(parsed) != 1 {
		m.unsupported(custom, "it is not a YAML list of rules; write them in kubernetes.audit.rules")
		return
	}
	m.set("kubernetes.audit.rules", parsed[0].Value, custom).Optional = true
}
