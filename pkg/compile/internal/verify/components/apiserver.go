package components

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
)

// checkController checks what the programs of the control plane have in common.
func checkController(p *program) {
	p.checkValues(map[string]constraint{
		"--cloud-provider":    anExternalProvider,
		"--logging-format":    aLogFormat,
		"--tls-cipher-suites": aCipherSuite,
		"--tls-min-version":   aTLSVersion,
	})
}

func checkAPIServer(p *program) {
	checkController(p)
	p.checkValues(map[string]constraint{
		"--authorization-mode": oneOf("Node", "RBAC", "Webhook", "ABAC", "AlwaysAllow", "AlwaysDeny"),
		"--oidc-issuer-url":    anIssuer,
	})
	checkOIDC(p)
	checkAuthorization(p)
	checkAdmission(p)
	checkAudit(p)
	checkAuditLog(p)

	if anonymous := p.settings["--anonymous-auth"]; anonymous.isFalse() {
		p.report(rule.ProbesRefused, anonymous,
			"the kubelet probes the API server anonymously, and would restart it every few minutes; "+
				"use authentication-config instead, and limit anonymous requests to /livez and /readyz there")
	}
}

func anIssuer(s setting) string {
	return unless(strings.HasPrefix(strings.ToLower(s.text), "https://"), "write a URL that starts with https://")
}

// flagsFrom returns the flags whose names have a prefix, sorted. An empty one counts as set.
func (p *program) flagsFrom(prefix string) (flags []setting) {
	for _, name := range slices.Sorted(maps.Keys(p.settings)) {
		if strings.HasPrefix(name, prefix) && p.settings[name].isSet() {
			flags = append(flags, p.settings[name])
		}
	}
	return flags
}

func checkOIDC(p *program) {
	flags := p.flagsFrom("--oidc-")
	if flags == nil {
		return
	}
	if file := p.settings["--authentication-config"]; file.key == podflags.OIDCKey {
		p.conflict(flags[0], "%s would exit, since it takes either %s or %s; remove the oidc-* flags",
			p.Name, podflags.OIDCKey, flags[0].name)
		return
	} else if file.isGiven() {
		p.conflict(file, "%s would exit, since it takes either %s or %s; move the issuer into the file",
			p.Name, file.name, flags[0].name)
		return
	}
	missing := slices.DeleteFunc([]string{"--oidc-issuer-url", "--oidc-client-id"}, func(name string) bool {
		return !p.lacks(name)
	})
	if len(missing) > 0 {
		p.incomplete(flags[0], "%s would exit, since any --oidc flag needs a value for %s; set that too",
			p.Name, strings.Join(missing, " and "))
	}
}

func checkAuthorization(p *program) {
	modes := p.settings["--authorization-mode"]
	if file := p.settings["--authorization-config"]; file.isGiven() {
		legacy := slices.Concat(p.flagsFrom("--authorization-mode"), p.flagsFrom("--authorization-webhook-"))
		if len(legacy) > 0 {
			p.excludes(file, legacy[0])
		}
		return
	}
	for _, m := range []struct{ mode, flag string }{
		{"ABAC", "--authorization-policy-file"},
		{"Webhook", "--authorization-webhook-config-file"},
	} {
		mode, file := modes.item(m.mode), p.settings[m.flag]
		p.needs(mode, "the authorization mode "+m.mode, m.flag)
		if file.isGiven() && !mode.isSet() && !anyBroken(modes) {
			p.incomplete(file, "%s needs the mode %s, or %s would exit; set authorization-mode to Node,RBAC,%[2]s",
				file.name, m.mode, p.Name)
		}
	}
}

func checkAudit(p *program) {
	const policyFlag, logFlag, webhookFlag = "--audit-policy-file", "--audit-log-path", "--audit-webhook-config-file"
	if policy := p.settings[policyFlag]; policy.isGiven() && p.lacks(logFlag, webhookFlag) {
		p.report(rule.AuditIncomplete, policy, "the audit events have nowhere to go, so none would be recorded; "+
			"set audit-log-path, like /var/log/kubernetes/audit.log")
	}
	for _, backend := range []setting{p.settings[logFlag], p.settings[webhookFlag]} {
		if backend.isGiven() && p.lacks(policyFlag) {
			p.report(rule.AuditIncomplete, backend, "without a policy, %s would record no request; "+
				"set kubernetes.audit, or name a policy in audit-policy-file", p.Name)
			return
		}
	}
}

func checkAuditLog(p *program) {
	const remedy = "put it below /var/log, which parbake then mounts, or write \"-\" for the container's output"
	log := p.settings["--audit-log-path"]
	file := path.Join("/", log.text)
	if !log.isGiven() || log.text == "-" || controlplane.Within(file, "/dev") || controlplane.Within(file, "/proc") {
		return
	}
	switch mounted, writable := controlplane.APIServer(p.cluster).Mount(file); {
	case mounted && !writable:
		p.report(rule.SettingValue, log, "%s is read-only in the pod of %s, which would exit; %s",
			path.Dir(file), p.Name, remedy)
	case !mounted && !p.lacks("--audit-policy-file"):
		p.report(rule.AuditLogLost, log, "%s would be inside the container of %s, and be lost with it; %s",
			log.text, p.Name, remedy)
	}
}
