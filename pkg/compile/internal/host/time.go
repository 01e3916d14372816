package host

import (
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

func addTime(p *plan.Plan) {
	if p.Node.Skips(cluster.ConcernTime) {
		return
	}
	if zone := p.Node.Host.Timezone; zone != "" {
		p.Link("/etc/localtime", "../usr/share/zoneinfo/"+zone).
			Because("The time zone.", "host.timezone").
			OnChange(plan.Live)
	}
	servers := p.Node.Host.NTP
	if len(servers) == 0 {
		return
	}
	// One config may boot on any platform, so each service that an image may run gets the servers.
	for _, config := range p.OS.TimeConfigs {
		why := "The site's time servers in place of the system's own, where " + string(config.Service) + " runs."
		p.File(config.Path, timeConfig(config.Service, servers)).
			Because(why, "host.ntp").
			OnChange(plan.Restart)
	}
}

const chronySettings = `driftfile /var/lib/chrony/drift
makestep 1.0 3
rtcsync
logdir /var/log/chrony
`

const ntpdSettings = `driftfile /var/lib/ntp/ntp.drift
restrict default kod limited nomodify nopeer noquery notrap
restrict 127.0.0.1
restrict ::1
`

func timeConfig(service platform.TimeService, servers []string) string {
	serverLines := "server " + strings.Join(servers, " iburst\nserver ") + " iburst\n"
	switch service {
	case platform.Chrony:
		return serverLines + chronySettings
	case platform.NTPD:
		return serverLines + ntpdSettings
	default:
		return "[Time]\nNTP=" + strings.Join(servers, " ") + "\nFallbackNTP=\n"
	}
}
