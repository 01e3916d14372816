// Command stale compares internal/part/catalog with the upstreams' own files, and prints what is out of date.
//
// It exits with 0 if the catalogue is current, 1 if it is stale, and 2 if a source cannot be read.
// "go run" prints that code, and itself exits with 1 for both.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/parbake/parbake/internal/part/catalog"
)

const (
	exitCurrent = 0
	exitStale   = 1
	exitTrouble = 2
)

func main() {
	mirror := flag.String("mirror", "", "read https://HOST/PATH from `URL`/HOST/PATH instead")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(exitTrouble)
	}
	a := &audit{
		upstream:   upstream{mirror: *mirror},
		today:      time.Now(),
		checked:    catalog.Checked,
		kubernetes: catalog.Kubernetes,
		etcd:       catalog.Etcd,
		flannel:    catalog.Flannel,
		flannelCNI: catalog.FlannelCNI,
		cniPlugins: catalog.CNIPlugins,
	}
	os.Exit(a.run(os.Stdout, os.Stderr))
}

// An audit is one comparison of the catalogue with its sources.
type audit struct {
	upstream upstream
	today    time.Time

	// These are the catalogue's variables of the same names.
	checked                         time.Time
	kubernetes                      []catalog.KubernetesMinor
	etcd                            []catalog.Version
	flannel, flannelCNI, cniPlugins catalog.Version

	findings []string
}

// run makes every check, so that one unreadable source does not hide what the others say.
func (a *audit) run(stdout, stderr io.Writer) int {
	code := exitCurrent
	checks := []func() error{a.checkKubernetes, a.checkSupport, a.checkCrictl, a.checkEtcd, a.checkFlannel, a.checkCNI}
	for _, check := range checks {
		if err := check(); err != nil {
			fmt.Fprintln(stderr, "cannot read", err)
			code = exitTrouble
		}
	}
	for _, finding := range a.findings {
		fmt.Fprintln(stdout, finding)
		code = max(code, exitStale)
	}
	if code == exitCurrent {
		fmt.Fprintln(stdout, "The catalogue is current.")
	}
	return code
}

func (a *audit) stalef(format string, args ...any) {
	a.findings = append(a.findings, fmt.Sprintf(format, args...))
}

func (a *audit) compare(what, ours, theirs string) {
	if ours != theirs {
		a.stalef("%s: the catalogue has %s, and upstream has %s", what, ours, theirs)
	}
}
