package main

import (
	"cmp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/part/catalog"
)

const kubernetesRepository = "kubernetes/kubernetes"

func nameOf(k catalog.KubernetesMinor) string { return "Kubernetes " + minorOf(k.Default) }

func (a *audit) newestKubernetes() catalog.Version { return a.kubernetes[len(a.kubernetes)-1].Default }

func (a *audit) checkKubernetes() error {
	released, err := a.upstream.releases(kubernetesRepository)
	if err != nil {
		return err
	}
	a.compare("the newest minor of Kubernetes", minorOf(a.newestKubernetes()), minorOf(released.newest()))
	for _, k := range a.kubernetes {
		a.compare(nameOf(k), k.Default.String(), released.newestUpToMinorOf(k.Default).String())
		if slices.Contains(released, k.Default) {
			err = cmp.Or(err, a.checkKubeadmConstants(k), a.checkKubeadmAPI(k))
		}
	}
	return err
}

func (a *audit) checkKubeadmConstants(k catalog.KubernetesMinor) error {
	constants, err := a.upstream.file(kubernetesRepository, k.Default.Tag(), "cmd/kubeadm/app/constants/constants.go")
	if err != nil {
		return err
	}
	pause, pauseErr := constants.find(`\bPauseVersion += "(.+)"`)
	coreDNS, coreDNSErr := constants.find(`\bCoreDNSVersion += "(.+)"`)
	etcdMinor, etcdErr := constants.find(`\bDefaultEtcdVersion += "(\d+\.\d+)\.`)
	if err := cmp.Or(pauseErr, coreDNSErr, etcdErr); err != nil {
		return err
	}
	a.compare("pause for "+nameOf(k), k.Pause, pause)
	a.compare("CoreDNS for "+nameOf(k), k.CoreDNS, coreDNS)
	// A new minor of etcd counts once kubeadm has taken it up.
	if k.Default == a.newestKubernetes() {
		a.compare("the minor of etcd for "+nameOf(k), minorOf(a.etcd[len(a.etcd)-1]), etcdMinor)
	}
	return nil
}

// checkKubeadmAPI looks for the version that kubeadm prefers. A newer one that it knows may be experimental.
func (a *audit) checkKubeadmAPI(k catalog.KubernetesMinor) error {
	const path = "cmd/kubeadm/app/apis/kubeadm/scheme/scheme.go"
	scheme, err := a.upstream.file(kubernetesRepository, k.Default.Tag(), path)
	if err != nil {
		return err
	}
	version, err := scheme.find(`SetVersionPriority\(\s*(\w+)\.SchemeGroupVersion`)
	if err != nil {
		return err
	}
	a.compare("kubeadm's config API for "+nameOf(k), k.KubeadmAPI, "kubeadm.k8s.io/"+version)
	return nil
}

func (a *audit) checkCrictl() error {
	released, err := a.upstream.releases("kubernetes-sigs/cri-tools")
	if err != nil {
		return err
	}
	for _, k := range a.kubernetes {
		a.compare("crictl for "+nameOf(k), k.Crictl.String(), released.newestUpToMinorOf(k.Default).String())
	}
	return nil
}

func (a *audit) checkSupport() error {
	// A build notes an end of support up to three months after that date, and would miss a later one.
	if a.today.After(a.checked.AddDate(0, 3, 0)) {
		a.stalef("catalog.Checked: %s is more than three months ago", a.checked.Format(time.DateOnly))
	}
	ends, err := a.upstream.endsOfSupport()
	if err != nil {
		return err
	}
	for _, k := range a.kubernetes {
		ours := k.EndOfSupport.Format(time.DateOnly)
		a.compare("the end of support for "+nameOf(k), ours, cmp.Or(ends[minorOf(k.Default)], "none"))
	}
	return nil
}

// endsOfSupport returns a date for each minor. A minor moves from the first file to the second when its time is up.
func (u upstream) endsOfSupport() (map[string]string, error) {
	type branch struct {
		Release       string
		EndOfLifeDate string `yaml:"endOfLifeDate"`
	}
	ends := map[string]string{}
	for _, name := range []string{"schedule.yaml", "eol.yaml"} {
		file, err := u.file("kubernetes/website", "main", "data/releases/"+name)
		if err != nil {
			return nil, err
		}
		var lists struct{ Schedules, Branches []branch }
		if err := yaml.Unmarshal([]byte(file.text), &lists); err != nil {
			return nil, file.errorf("%w", err)
		}
		branches := slices.Concat(lists.Schedules, lists.Branches)
		if len(branches) == 0 {
			return nil, file.errorf("it lists no release")
		}
		for _, b := range branches {
			ends[b.Release] = b.EndOfLifeDate
		}
	}
	return ends, nil
}
