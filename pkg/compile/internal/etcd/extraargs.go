package etcd

import (
	"errors"
	"maps"
	"net/netip"
	neturl "net/url"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// ExtraArgsKey is the setting that holds the user's flags.
const ExtraArgsKey = "etcd.extraArgs"

// withExtraArgs lays the user's flags over an environment's names and values.
// They cannot go on the command line, since etcd exits at a flag that it also has as a variable.
// Source: SetFlagsFromEnv in go.etcd.io/etcd/pkg/v3/flags.
func withExtraArgs(c *cluster.Cluster, pairs []string) []string {
	flags := c.Etcd.ExtraArgs.Map()
	for _, flag := range slices.Sorted(maps.Keys(flags)) {
		variable := "ETCD_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
		if i := slices.Index(pairs, variable); i >= 0 && i%2 == 0 {
			pairs[i+1] = flags[flag]
		} else {
			pairs = append(pairs, variable, flags[flag])
		}
	}
	return pairs
}

// ListeningFlags are the user's flags that open ports.
var ListeningFlags = []string{"listen-client-http-urls", "listen-metrics-urls"}

// Listeners returns where the value of such a flag has etcd listen.
// Source: NewURLs in go.etcd.io/etcd/client/pkg/v3/types, and checkBindURLs in go.etcd.io/etcd/server/v3/embed.
func Listeners(urls string) (listeners []netip.AddrPort, err error) {
	if urls == "" {
		return nil, nil
	}
	for text := range strings.SplitSeq(urls, ",") {
		u, err := neturl.Parse(strings.TrimSpace(text))
		if err == nil && (u.Scheme == "unix" || u.Scheme == "unixs") {
			continue
		}
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Path != "" {
			return nil, errors.New("write URLs with no path, like http://0.0.0.0:2381")
		}
		listener, err := netip.ParseAddrPort(strings.Replace(u.Host, "localhost:", loopback.String()+":", 1))
		if err != nil {
			return nil, errors.New("write an IP address and a port, like http://0.0.0.0:2381")
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

func addExtraPorts(p *plan.Plan) {
	var declared []uint16
	for _, flag := range ListeningFlags {
		listeners, _ := Listeners(p.Cluster.Etcd.ExtraArgs.Map()[flag]) // a bad value is reported at its line
		for _, listener := range listeners {
			if port := listener.Port(); !listener.Addr().IsLoopback() && !slices.Contains(declared, port) {
				p.TCP(port).Because("etcd listens here for --"+flag+".", ExtraArgsKey)
				declared = append(declared, port)
			}
		}
	}
}
