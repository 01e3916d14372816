package health_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
)

var now = time.Date(2030, time.March, 1, 0, 0, 0, 0, time.UTC)

func section(name, text string) string { return "\n\x1e" + name + "\n" + text }

func answer(name, body, status string) string { return body + "\n" + status + "\n\x1d" + name + "\n" }

// units takes the properties of each unit with spaces between them. They overlay those of a service that works.
func units(each ...string) string {
	const steady = "LoadState=loaded ActiveState=active SubState=running Type=simple Restart=always " +
		"RemainAfterExit=no WantedBy=multi-user.target ActiveEnterTimestampMonotonic=1000000 "
	var text string
	for _, properties := range each {
		text += strings.ReplaceAll(steady+properties, " ", "\n") + "\n\n"
	}
	return section("units", text)
}

// check judges the output of a node that has been up for 100 s.
func check(t *testing.T, output string) *health.Report {
	t.Helper()
	node := remotetest.Func(func(remote.Command) ([]byte, error) {
		return []byte(output + section("boot", fmt.Sprintln("b1 100.00", now.Unix()))), nil
	})
	report, err := health.Check(t.Context(), node, &record.Record{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestProblems(t *testing.T) {
	const (
		down     = " ActiveState=inactive SubState=dead"
		starting = " ActiveState=activating SubState=start"
		skipped  = down + " ConditionResult=no ConditionTimestampMonotonic=5"
		refused  = "000 Connection refused"
	)
	for name, c := range map[string]struct{ output, want string }{
		"a unit that works": {units("Id=a.service"), ""},
		"a failed unit": {
			units("Id=a.mount ActiveState=failed Result=timeout WantedBy="),
			"a.mount has failed (timeout) FINAL",
		},
		"a stopped unit": {units("Id=a.service" + down), "a.service is not running"},
		"a stopped timer": {
			units("Id=a.timer Type= Restart= RemainAfterExit=" + down),
			"a.timer is not running",
		},
		"an unwanted unit": {units("Id=a.service WantedBy=rescue.target" + down), ""},
		"a unit of another": {
			units("Id=a.service", "Id=b.service WantedBy=a.service"+down),
			"b.service is not running",
		},
		"a oneshot that ended": {units("Id=a.service Type=oneshot Restart=no" + down), ""},
		"a oneshot in line": {
			units("Id=a.service Type=oneshot Restart=no Job=7" + down),
			"a.service waits to start or stop",
		},
		"an unmet condition": {units("Id=a.service" + skipped), ""},
		"a unit that starts": {
			units("Id=a.service StatusText=waiting" + starting),
			"a.service is still starting: waiting",
		},
		"add-ons that wait":  {units("Id=parbake-addons.service" + starting), ""},
		"a crash long ago":   {units("Id=a.service NRestarts=4"), ""},
		"a restart by apply": {units("Id=a.service ActiveEnterTimestampMonotonic=99000000"), ""},
		"a moment of a loop": {
			units("Id=a.service NRestarts=3 ActiveEnterTimestampMonotonic=99000000"),
			"a.service has only just restarted after a crash FINAL",
		},
		"a first crash": {
			units("Id=a.service ActiveState=activating SubState=auto-restart Result=signal"),
			"a.service has ended (signal), and is about to restart",
		},
		"no lease": {section("flannel", "\n"), "flannel has no lease in /run/flannel/subnet.env"},
		"a silent gateway": {
			section("silent-gateways", "192.0.2.1\n"),
			"the gateway 192.0.2.1 does not answer",
		},
		"a kubelet that's down": {
			section("answers", answer("kubelet", "", refused)),
			"the kubelet is not ready: Connection refused",
		},
		"a node that nobody has joined": {
			units("Id=kubelet.service"+skipped, "Id=flannel-wait.service ActiveState=failed") +
				section("flannel", "") + section("answers", answer("kubelet", "", refused)),
			"",
		},
		"an API server without etcd": {
			section("answers", answer("api-server", "[+]ping ok\n[-]etcd failed: reason withheld\n", "500 ")+
				answer("scheduler", "ok", "200 ")),
			"the API server is not ready: it fails its checks of etcd",
		},
		"a gate that is still closed": {
			section("closed-gate", "") + section("answers", answer("api-server", "ok", "200 ")),
			"the API server is ready, but parbake-api-gate still turns its clients away",
		},
		"an alarm": {
			section("answers", answer("etcd", `{"health":"false","reason":"ALARM NOSPACE"}`+"\n", "503 ")),
			"etcd is not healthy: ALARM NOSPACE",
		},
		"a learner": {
			section("answers", answer("etcd", "{}", "200 ")+answer("etcd-status", `{"isLearner":true}`, "200 ")),
			"etcd is a learner, and has no vote yet",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, p := range check(t, c.output).Problems {
				if p.Final {
					p.Message += " FINAL"
				}
				got = append(got, p.Message)
			}
			if strings.Join(got, "; ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOnlyTheLeaderLeads(t *testing.T) {
	for status, want := range map[string]bool{
		`{"header":{"member_id":"7"},"leader":"7"}`: true,
		`{"header":{"member_id":"7"},"leader":"8"}`: false,
		"": false,
	} {
		report := check(t, section("answers", answer("etcd", "{}", "200 ")+answer("etcd-status", status, "200 ")))
		if report.LeadsEtcd != want || report.BootID != "b1" {
			t.Errorf("%s gives %+v", status, report)
		}
	}
}

func TestTheFirstCertificateToEndCounts(t *testing.T) {
	endingIn := func(path string, days int) string {
		key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
		template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: now.AddDate(0, 0, days)}
		der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
		if err != nil {
			t.Fatal(err)
		}
		return section("certificate "+path, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	}
	valid := endingIn("/a.crt", 90) + endingIn("/b.crt", 9)
	if r := check(t, valid); r.Certificate != "/b.crt" || !r.Expiry.Equal(now.AddDate(0, 0, 9)) || r.Problems != nil {
		t.Errorf("got %+v", r)
	}
	want := []health.Problem{{Topic: health.Certificate, Message: "/c.crt expired on 2030-02-28"}}
	if r := check(t, valid+endingIn("/c.crt", -1)); !slices.Equal(r.Problems, want) {
		t.Errorf("got %+v", r)
	}
}

func TestTheRecordDecidesWhatIsAsked(t *testing.T) {
	r := &record.Record{Paths: map[string]record.Effect{}}
	for _, path := range []string{
		"/etc/systemd/system/etcd.service", "/etc/systemd/system/etcd.service.d/a.conf",
		"/etc/systemd/system/docker.service.d/a.conf", "/etc/systemd/system/multi-user.target.d/a.conf",
		"/etc/systemd/system/a@.service", "/etc/systemd/system/multi-user.target.wants/b.service",
		"/etc/ssl/etcd/ssl/member.pem", "/etc/ssl/etcd/ssl/member-key.pem", "/etc/ssl/certs/parbake-1.pem",
	} {
		r.Paths[path] = record.Restart
	}
	var got []string
	_, err := health.Check(t.Context(), remotetest.Func(func(c remote.Command) ([]byte, error) {
		got = c.Args
		return nil, remote.ErrLost
	}), r)
	want := []string{
		"certificate:/etc/ssl/etcd/ssl/member.pem", "probe:etcd", "probe:gateway",
		"unit:docker.service", "unit:etcd.service",
	}
	if !slices.Equal(got, want) || !errors.Is(err, remote.ErrLost) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestAnAnswerThatIsCutShortIsNotHealthy(t *testing.T) {
	node := remotetest.Func(func(remote.Command) ([]byte, error) { return []byte(units("Id=a.service")), nil })
	if report, err := health.Check(t.Context(), node, &record.Record{}); err == nil {
		t.Errorf("got %+v", report)
	}
}

func TestLastLinesHideCredentials(t *testing.T) {
	node := remotetest.Func(func(c remote.Command) ([]byte, error) {
		return []byte(c.Args[1] + ": cannot reach http://me:hunter22@proxy.example\n"), nil
	})
	got := health.LastLines(t.Context(), node, health.Problem{Topic: health.Etcd})
	if !strings.HasPrefix(got, "etcd.service: cannot reach") || strings.Contains(got, "hunter22") {
		t.Errorf("got %q", got)
	}
}
