package containers_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// oddPassword has what a careless writer would trim, or quote wrongly.
const oddPassword = " p\"a\\s's #é\u00a0] "

// robots are the logins of a mirror's projects.
var robots = map[string][2]string{
	"hub": {"hub-robot", oddPassword},
	"k8s": {"k8s-robot", "second"},
}

// serveMirrors runs an open mirror at port 5000, and two that keep each registry in a project with its own
// login, as Harbor does. That at 5001 takes a login or a token, and that at 5002 only a token.
// The login all-robot opens every project.
func serveMirrors(t *testing.T, network *lab.Network) {
	t.Helper()
	open, err := url.Parse(network.ServeRegistry(t, lab.RegistryOptions{}).URL)
	if err != nil {
		t.Fatal(err)
	}
	images := httputil.NewSingleHostReverseProxy(open)
	images.Transport = network.HTTPClient().Transport
	network.Serve(t, lab.Services+":5001", nil, projects{images: images, takesLogins: true})
	network.Serve(t, lab.Services+":5002", nil, projects{images: images})
}

type projects struct {
	images      http.Handler
	takesLogins bool
}

func (p projects) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/token" {
		if r.Method != http.MethodGet {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"token": "for-%s"}`, projectOfLogin(r))
		return
	}
	project, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v2/"), "/")
	granted, hasToken := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer for-")
	if !hasToken && p.takesLogins {
		granted = projectOfLogin(r)
	}
	if granted != project && granted != "all" {
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="lab"`)
		http.Error(w, "no access to "+project, http.StatusUnauthorized)
		return
	}
	r.URL.Path = "/v2/" + rest
	r.Header.Del("Authorization")
	p.images.ServeHTTP(w, r)
}

func projectOfLogin(r *http.Request) string {
	username, password, _ := r.BasicAuth()
	if username == "all-robot" && password == "all" {
		return "all"
	}
	for project, login := range robots {
		if login == [2]string{username, password} {
			return project
		}
	}
	return "nobody"
}
