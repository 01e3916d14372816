package kubernetes_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// shop is an application that is set up to outlast a drain: two pods, a budget, and a pause before each one stops.
const shop = `apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      terminationGracePeriodSeconds: 4
      containers:
        - name: shop
          image: docker.io/library/busybox:latest
          imagePullPolicy: IfNotPresent
          command: [sh, -c, 'trap exit TERM; mkdir -p /www; echo open >/www/index.html; httpd -f -h /www & wait']
          readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 2, timeoutSeconds: 5}
          lifecycle: {preStop: {sleep: {seconds: 3}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec: {minAvailable: 1, selector: {matchLabels: {app: shop}}}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  type: NodePort
  selector: {app: shop}
  ports: [{port: 80, nodePort: 30080}]
`

// A load is steady writes to the API, and steady requests to the Service shop, from outside the cluster.
// Like a load balancer, it tries the next node when one does not answer. A request fails if none does.
type load struct {
	site      *site
	addresses []string
	apiClient atomic.Pointer[http.Client]
	stop      func()

	writes, requests tally
}

type tally struct {
	answered []int
	failed   []error
}

func (s *site) startLoad(t *testing.T) *load {
	l := &load{site: s}
	for _, name := range planes {
		l.addresses = append(l.addresses, s.nodes[name].IP)
	}
	l.useKubeconfig(t)
	s.kubectl(t, "rollout", "status", "--timeout=5s", "deployment/shop")
	for _, address := range l.addresses {
		s.network.Page(t, patience, lab.Services, "http://"+address+":30080/")
	}

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { l.repeat(ctx, &l.writes, l.write) })
	running.Go(func() { l.repeat(ctx, &l.requests, l.request) })
	l.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(l.stop)
	return l
}

// useKubeconfig has the writes go on with the credentials in the administrator's kubeconfig.
func (l *load) useKubeconfig(t *testing.T) {
	var file struct {
		Clusters []struct {
			Cluster struct {
				CA []byte `json:"certificate-authority-data"`
			}
		}
		Users []struct {
			User struct {
				Cert []byte `json:"client-certificate-data"`
				Key  []byte `json:"client-key-data"`
			}
		}
	}
	text := l.site.kubectl(t, "config", "view", "--raw", "--output=json")
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		t.Fatal(err)
	}
	pair, err := tls.X509KeyPair(file.Users[0].User.Cert, file.Users[0].User.Key)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(file.Clusters[0].Cluster.CA)
	l.apiClient.Store(l.client(&tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}}))
}

// client connects anew for each request, so that no connection outlives the credentials that it was made with.
func (l *load) client(config *tls.Config) *http.Client {
	return &http.Client{
		Timeout: 5 * time.Second,
		Transport: &http.Transport{
			DialContext: l.site.network.DialContext, TLSClientConfig: config, DisableKeepAlives: true,
		},
	}
}

func (l *load) repeat(ctx context.Context, count *tally, try func(address string, serial int) error) {
	for serial := 0; ctx.Err() == nil; serial++ {
		var failures []error
		for i := range l.addresses {
			err := try(l.addresses[(serial+i)%len(l.addresses)], serial)
			if err == nil {
				break
			}
			failures = append(failures, err)
		}
		if len(failures) == len(l.addresses) {
			when := errors.New(time.Now().Format(time.TimeOnly))
			count.failed = append(count.failed, errors.Join(append(failures, when)...))
		} else {
			count.answered = append(count.answered, serial)
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func (l *load) write(address string, serial int) error {
	object, _ := json.Marshal(map[string]any{"metadata": map[string]string{"name": writeName(serial)}})
	url := "https://" + address + ":6443/api/v1/namespaces/default/configmaps"
	response, err := l.apiClient.Load().Post(url, "application/json", strings.NewReader(string(object)))
	// A conflict tells that the try at another node went through.
	return expectStatus(response, err, http.StatusCreated, http.StatusConflict)
}

func writeName(serial int) string { return fmt.Sprintf("write-%d", serial) }

func (l *load) request(address string, _ int) error {
	response, err := l.client(nil).Get("http://" + address + ":30080/")
	return expectStatus(response, err, http.StatusOK)
}

func expectStatus(response *http.Response, err error, accepted ...int) error {
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if !slices.Contains(accepted, response.StatusCode) {
		return fmt.Errorf("%s: %s", response.Request.URL.Host, response.Status)
	}
	return nil
}

// finish demands that each write and each request was answered, and that the cluster still has each write.
func (l *load) finish(t *testing.T) {
	t.Helper()
	l.stop()
	for what, count := range map[string]tally{"writes": l.writes, "requests to the Service": l.requests} {
		t.Logf("%d %s were answered", len(count.answered), what)
		if len(count.failed) > 0 || len(count.answered) == 0 {
			t.Errorf("%d %s failed:\n%v", len(count.failed), what, errors.Join(count.failed...))
		}
	}
	stored := strings.Fields(l.site.kubectl(t, "get", "configmaps", "-o", "jsonpath={.items[*].metadata.name}"))
	for _, serial := range l.writes.answered {
		if !slices.Contains(stored, writeName(serial)) {
			t.Errorf("%s was acknowledged, and is lost", writeName(serial))
		}
	}
}
