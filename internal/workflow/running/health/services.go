package health

import (
	"cmp"
	"encoding/json"
	"strings"
)

func (r *Report) judgeEtcd(seen *observations) {
	read, asked := seen.answers[Etcd]
	if !asked {
		return
	}
	// Source: StatusResponse in api/etcdserverpb/rpc.proto of etcd. Its gateway writes each ID as text.
	var status struct {
		Header struct {
			MemberID string `json:"member_id"`
		}
		Leader    string
		IsLearner bool
	}
	_ = json.Unmarshal([]byte(seen.answers["etcd-status"].body), &status) // the read tells whether it answers
	r.LeadsEtcd = status.Leader != "" && status.Leader == status.Header.MemberID

	if !read.isOK() {
		var health struct{ Reason string }
		_ = json.Unmarshal([]byte(read.body), &health) // with no body there is curl's error
		r.add(Etcd, "etcd is not healthy: %s", cmp.Or(health.Reason, read.reason()))
	} else if status.IsLearner {
		r.add(Etcd, "etcd is a learner, and has no vote yet")
	}
}

func (r *Report) judgeKubernetes(seen *observations) {
	for _, server := range []struct{ topic, name string }{
		{APIServer, "the API server"},
		{ControllerManager, "the controller manager"},
		{Scheduler, "the scheduler"},
		{Kubelet, "the kubelet"},
	} {
		if a, asked := seen.answers[server.topic]; asked && !a.isOK() && !seen.units.awaitsJoin() {
			r.add(server.topic, "%s is not ready: %s", server.name, a.reason())
		}
	}
	if _, closed := seen.sections["closed-gate"]; closed && seen.answers[APIServer].isOK() {
		r.add(APIServer, "the API server is ready, but parbake-api-gate still turns its clients away")
	}
}

// reason names the checks that a server of Kubernetes lists as failed, as in "[-]etcd failed: reason withheld".
func (a answer) reason() string {
	var failed []string
	for line := range strings.Lines(a.body) {
		if check, hasFailed := strings.CutPrefix(line, "[-]"); hasFailed {
			name, _, _ := strings.Cut(check, " ")
			failed = append(failed, name)
		}
	}
	if failed != nil {
		return "it fails its checks of " + strings.Join(failed, ", ")
	}
	return cmp.Or(a.failure, "it answers with status "+a.status)
}

func (r *Report) judgeNetwork(seen *observations) {
	if subnet, asked := seen.sections[Flannel]; asked && subnet == "" && !seen.units.awaitsJoin() {
		r.add(Flannel, "flannel has no lease in /run/flannel/subnet.env")
	}
	for gateway := range strings.FieldsSeq(seen.sections["silent-gateways"]) {
		r.add(Gateway, "the gateway %s does not answer", gateway)
	}
}
