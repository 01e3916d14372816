package kubernetes_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// door has a hostPort that the firewall allows, one that it does not, and a NodePort.
// Pod Security lets only kube-system have hostPorts.
const door = `apiVersion: v1
kind: Pod
metadata: {name: door, namespace: kube-system, labels: {app: door}}
spec:
  nodeName: b1
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  containers:
    - name: door
      image: docker.io/library/busybox:latest
      imagePullPolicy: IfNotPresent
      command: [sh, -c, 'mkdir -p /www && echo door >/www/index.html && exec httpd -f -h /www']
      ports: [{containerPort: 80, hostPort: 80}, {containerPort: 80, hostPort: 8081}]
---
apiVersion: v1
kind: Service
metadata: {name: door, namespace: kube-system}
spec:
  type: NodePort
  selector: {app: door}
  ports: [{port: 80, nodePort: 30080}]
`

func firewallFeature() feature {
	return feature{
		name:  "firewall",
		check: func(t *testing.T, s *site) { checkFirewall(t, s, "192.0.2.10:6443") },
	}
}

// checkFirewall needs cp1 and b1 of the production profile, and its trusted and allow.
func checkFirewall(t *testing.T, s *site, api string) {
	const (
		cp1, b1   = "192.0.2.11", "192.0.2.21"
		operator  = lab.Gateway
		neighbour = lab.Nameserver
		outsider  = lab.Remote
	)
	manifest := s.WriteFile(t, "door.yaml", []byte(door))
	s.kubectl(t, "apply", "--filename", manifest)
	defer s.kubectl(t, "delete", "--wait=false", "--filename", manifest)
	s.checkKubeletAPI(t, "b1")

	// cp1 has no such pod, so its NodePort leads over the overlay.
	for _, d := range []lab.Dial{{From: outsider, To: b1 + ":80"}, {From: operator, To: cp1 + ":30080"}} {
		if page := s.network.Page(t, patience, d.From, "http://"+d.To); page != "door" {
			t.Errorf("%s got %q from %s", d.From, page, d.To)
		}
	}
	scraper := s.webPod(t, "b1", ".metadata.name")
	for _, node := range []string{b1, cp1} {
		url := "http://" + node + ":10256/healthz"
		s.await(t, has("lastUpdated"), "exec", scraper, "--", "timeout", "3", "wget", "-qO-", url)
	}

	pod := s.kubectl(t, "get", "pod/door", "--namespace=kube-system", "-o", "jsonpath={.status.podIP}")
	service := s.kubectl(t, "get", "service/door", "--namespace=kube-system", "-o", "jsonpath={.spec.clusterIP}")
	for _, address := range []string{pod, service} {
		s.network.Run(t, "ip", "route", "add", address, "via", b1)
		defer s.network.Run(t, "ip", "route", "delete", address)
	}
	// An address that the cluster file does not know, as a router's advertisement would give.
	const b1v6, outsiderV6 = "2001:db8:ffff::21", "2001:db8:ffff::2"
	s.machines["b1"].Run(t, "ip address add "+b1v6+"/64 dev eth0 nodad")
	defer s.machines["b1"].Run(t, "ip address delete "+b1v6+"/64 dev eth0")
	s.network.Run(t, "ip", "address", "add", outsiderV6+"/64", "dev", lab.Bridge, "nodad")
	defer s.network.Run(t, "ip", "address", "delete", outsiderV6+"/64", "dev", lab.Bridge)

	s.machines["b1"].Run(t, "ping -c 1 -w 5 "+cp1)
	s.network.ExpectAnswered(t,
		lab.Dial{From: outsider, To: cp1 + ":443"},
		lab.Dial{From: outsiderV6, To: "[" + b1v6 + "]:443"},
		lab.Dial{From: operator, To: b1 + ":22"},
		lab.Dial{From: operator, To: cp1 + ":2379"},
		lab.Dial{From: neighbour, To: api},
		lab.Dial{From: neighbour, To: b1 + ":10250"},
	)
	closed := []lab.Dial{
		{From: outsider, To: api},
		{From: outsider, To: cp1 + ":2379"},
		{From: outsider, To: b1 + ":22"},
		{From: outsider, To: b1 + ":10250"},
		{From: outsider, To: b1 + ":30080"},
		{From: outsider, To: b1 + ":8081"},
		{From: outsider, To: pod + ":80"},
		{From: outsider, To: service + ":80"},
		{From: outsiderV6, To: "[" + b1v6 + "]:22"},
		{From: outsiderV6, To: "[" + b1v6 + "]:10250"},
		{From: neighbour, To: b1 + ":22"},
		{From: neighbour, To: cp1 + ":2379"},
		{From: neighbour, To: cp1 + ":2380"},
		{From: neighbour, To: cp1 + ":2382"},
		{From: operator, To: b1 + ":8081"},
	}
	s.network.ExpectDropped(t, closed...)

	// Nothing but the firewall stopped them.
	for _, m := range s.machines {
		m.Run(t, "nft delete table inet parbake-firewall")
		defer m.Run(t, "systemctl reload parbake-firewall")
	}
	s.network.ExpectAnswered(t, closed...)
}
