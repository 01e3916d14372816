package hardening

import "github.com/parbake/parbake/pkg/compile/internal/plan"

const (
	// etcdAccount is a user and a group that both systems ship. Source: the accounts in part/platform.
	etcdAccount = "etcd"
	etcdKey     = "/etc/ssl/etcd/ssl/member-key.pem"
	etcdEnv     = "/etc/etcd/etcd.env"
	// etcdConf is where an audit looks for the settings of an etcd that systemd runs.
	etcdConf = "/etc/etcd/etcd.conf"
)

// confineEtcd takes root away from the member.
func confineEtcd(p *plan.Plan) {
	const dropIn = "parbake-hardening.conf"
	account := sources.Text(p, "etcd-account.conf")
	p.DropIn("etcd.service", dropIn, account+sources.Text(p, "etcd-data.conf")).
		Because("Runs etcd as the user etcd, who owns its data.", key).
		OnChange(plan.Restart)
	p.DropIn("parbake-etcd-answer.service", dropIn, account).
		Because("The answer is in etcd's data, which only the user etcd reads.", key).
		OnChange(plan.Restart)
	tighten(p, etcdKey).OwnedBy("", etcdAccount).WithMode(0o640)

	tighten(p, etcdEnv).Path = etcdConf
	p.Link(etcdEnv, etcdConf).
		Because("The name under which units and scripts read etcd's settings.", key).
		OnChange(plan.Restart)
}
