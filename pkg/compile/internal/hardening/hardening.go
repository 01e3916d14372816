// Package hardening holds the settings with which a cluster meets the CIS Kubernetes Benchmark.
package hardening

import (
	"embed"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.conf *.jq *.service *.sh *.yaml
var files embed.FS

var sources = plan.Embedded(files)

const key = "kubernetes.hardening"

// Concern is the hardening. It tightens what the other concerns have planned, so it comes after them.
var Concern = plan.Concern{Add: Add, Handle: Handle, Invariants: []*plan.Invariant{level}}

// Add hardens a node of a cluster that asks for it.
func Add(p *plan.Plan) {
	if !IsOn(p.Cluster) {
		return
	}
	p.Uses(level)
	if p.Node.Has(cluster.RoleEtcd) {
		confineEtcd(p)
	}
	if p.Node.InKubernetes() {
		addServingCertificate(p)
		giveDirectoriesToRoot(p)
	}
	if p.Node.Has(cluster.RoleControlPlane) {
		addAdmission(p)
		addApprover(p)
	}
	addModes(p)
}
