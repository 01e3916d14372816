package cluster

import (
	"fmt"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// advise reports on a component's version where it was chosen: in the cluster file, or else in the lock.
func (l *loader) advise(r rule.Rule, doc *yamldoc.Value, component, problem, better string) {
	advice := diag.Problem{Severity: r.Severity, Rule: r.Name}
	if named := doc.Get(component + ".version"); named.IsSet() {
		advice.Position = named.Pos()
		advice.Key = named.Path
		advice.Message = problem + "; use " + better + " or later"
	} else {
		advice.Key = "versions." + component
		advice.Position = l.Lock.Source(advice.Key)
		advice.Message = problem + "; run parbake upgrade"
	}
	// A default that is not in the lock yet has no line, and is the best that the other settings allow.
	if advice.Line > 0 {
		l.problems = append(l.problems, advice)
	}
}

func (l *loader) adviseOnEtcd() {
	v := l.Etcd.Version
	say := func(r rule.Rule, problem string) {
		l.advise(r, l.doc, "etcd", "etcd "+v.String()+" "+problem, catalog.EtcdReadyFor36.String())
	}
	switch {
	case v.Before(catalog.EtcdBumpsRevision):
		say(rule.ReleaseHasBug, "cannot restore a snapshot with parbake-etcd-restore, "+
			"and forgets that a re-imaged member has a vote")
	case v.Before(catalog.EtcdKeepsPromotion):
		say(rule.ReleaseHasBug, "does not store that a re-imaged member has got its vote back, "+
			"which breaks the upgrade to 3.6")
	case v.Before(catalog.EtcdReadyFor36):
		say(rule.ReleaseHasBug.AsNote(), "cannot safely be upgraded to 3.6, where removed members may come back")
	}
}

func (l *loader) adviseOnFlannelWithEtcd() {
	const problem = "flannel %s stops learning of new nodes if its watch breaks after etcd has compacted its history"
	if v, fixed := l.Flannel.Version, catalog.FlannelSurvivesCompaction; v.Before(fixed) {
		l.advise(rule.ReleaseHasBug, l.doc, "flannel", fmt.Sprintf(problem, v), fixed.String())
	}
}

// adviseOnFlannelsRegistry is for a site whose mirrors date from when flannel came from Docker Hub.
func (l *loader) adviseOnFlannelsRegistry() {
	mirrored := func(registry string) bool { return l.Artifacts.Registries[registry].Mirror != "" }
	image := catalog.FlannelImage(l.Flannel.Version)
	registry, _, _ := strings.Cut(image, "/")
	if mirrored("docker.io") && mirrored("registry.k8s.io") && !mirrored(registry) {
		l.advisef(rule.MirrorMissing, l.doc, "artifacts.registries",
			"nodes pull %s, and %s has no mirror; give it one unless they can reach it", image, registry)
	}
}

// adviseOnKubernetes judges each version once, at the first node that takes it from that place in the file.
func (l *loader) adviseOnKubernetes() {
	judged := map[diag.Position]bool{}
	for _, n := range l.Nodes {
		at := n.Source("kubernetes.version")
		if !n.RunsKubelet() || l.failed[at] {
			continue
		}
		l.adviseOnContainerd(n)
		if !judged[at] {
			judged[at] = true
			l.adviseOnSupport(n)
		}
	}
}

func (l *loader) adviseOnContainerd(n *Node) {
	v := n.Kubernetes.Version
	if v.Minor >= catalog.NeedsContainerd2 && n.OS == Flatcar && n.OSChannel == "lts" {
		l.advisef(rule.ContainerdTooOld, n.doc, "osChannel",
			"Flatcar LTS has containerd 1.7, and Kubernetes %s is expected to need containerd 2; "+
				"use the channel stable, or Kubernetes 1.%d", v, catalog.NeedsContainerd2-1)
	}
}

func (l *loader) adviseOnSupport(n *Node) {
	v := n.Kubernetes.Version
	newest := catalog.NewestKubernetes().Default.Minor
	if v.Minor > newest {
		l.advisef(rule.KubernetesTooNew, n.doc, "kubernetes.version",
			"Kubernetes %s is newer than 1.%d, the newest that this parbake knows; try it on one node first", v, newest)
		return
	}
	if minor := catalog.ForMinor(v.Minor); endsSoon(minor) {
		end := minor.EndOfSupport.Format(time.DateOnly)
		problem := fmt.Sprintf("Kubernetes %s gets no fixes after %s, its end of support", v.Series(), end)
		l.advise(rule.EndOfSupport, n.doc, "kubernetes", problem, supportedKubernetes())
	}
}

// supportedKubernetes is the oldest minor that draws no note.
func supportedKubernetes() string {
	for _, minor := range catalog.Kubernetes {
		if !endsSoon(minor) {
			return minor.Default.Series()
		}
	}
	return catalog.NewestKubernetes().Default.Series()
}

// endsSoon reports whether support has ended, or ends within three months of the catalogue's date.
func endsSoon(minor catalog.KubernetesMinor) bool {
	return minor.EndOfSupport.Before(catalog.Checked.AddDate(0, 3, 0))
}
