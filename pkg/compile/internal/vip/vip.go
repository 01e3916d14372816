// Package vip keeps a floating address on a control-plane node whose API server is healthy.
//
// The nodes elect its holder in etcd. Neither system ships keepalived, and its makers publish only source.
package vip

import (
	"embed"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.service *.sh
var files embed.FS

var sources = plan.Embedded(files)

const (
	setting = "kubernetes.vip"
	envPath = "/etc/parbake/vip.env"
)

// Add lets a control-plane node hold kubernetes.vip.
func Add(p *plan.Plan) {
	c := p.Cluster
	if !c.Kubernetes.VIP.IsValid() || !p.Node.Has(cluster.RoleControlPlane) {
		return
	}
	const why = "Takes part in the election for the floating address, and holds the address if it wins."
	sources.Unit(p, "parbake-vip.service").Enable().Because(why, setting).OnChange(plan.Restart)
	sources.Script(p, "parbake-vip").Because(why, setting).OnChange(plan.Restart)

	etcd.DownloadClient(p)
	env := plan.Env(
		"VIP", c.Kubernetes.VIP.String(),
		"NODE_ADDRESS", p.Node.Address().String(),
		// Clusters may share an external etcd. While the address is changed, old and new nodes each hold theirs.
		"CLAIM_KEY", "/parbake/"+c.Name+"/vip/"+c.Kubernetes.VIP.String(),
	)
	p.File(envPath, env).
		Because("The floating address, and where its holder is elected.", setting, "name", "ip").
		OnChange(plan.Restart)
}
