package hardening

import (
	"slices"

	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const (
	// etcdAccount is a user and a group that both systems ship. Source: the accounts in part/platform.
	etcdAccount = "etcd"
	etcdDropIn  = "parbake-hardening.conf"
	etcdKey     = "/etc/ssl/etcd/ssl/member-key.pem"
)

// confineEtcd takes root away from the member.
func confineEtcd(p *plan.Plan) {
	account := sources.Text(p, "etcd-account.conf")
	p.DropIn("etcd.service", etcdDropIn, account+sources.Text(p, "etcd-files.conf")).
		Because("Runs etcd as the user etcd, who owns its data.", key).
		OnChange(plan.Restart)
	p.DropIn("parbake-etcd-answer.service", etcdDropIn, account).
		Because("The answer is in etcd's data, which only the user etcd reads.", key).
		OnChange(plan.Restart)
	for _, item := range p.Items {
		if item.Path == etcdKey {
			item.OwnedBy("", etcdAccount).WithMode(0o640)
			item.Settings = append(slices.Clip(item.Settings), key)
		}
	}
}
