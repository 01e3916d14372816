package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
)

func (a *audit) checkEtcd() error {
	released, err := a.upstream.releases("etcd-io/etcd")
	if err != nil {
		return err
	}
	for _, v := range a.etcd {
		a.compare("etcd "+minorOf(v), v.String(), released.newestUpToMinorOf(v).String())
	}
	return nil
}

func (a *audit) checkCNI() error {
	released, err := a.upstream.releases("containernetworking/plugins")
	if err != nil {
		return err
	}
	a.compare("the CNI plugins", a.cniPlugins.String(), released.newest().String())
	return nil
}

const flannelRepository = "flannel-io/flannel"

func (a *audit) checkFlannel() error {
	released, err := a.upstream.releases(flannelRepository)
	if err != nil {
		return err
	}
	a.compare("flannel", a.flannel.String(), released.newest().String())
	if slices.Contains(released, a.flannel) {
		return a.checkFlannelImages()
	}
	return nil
}

var imageLine = regexp.MustCompile(`(?m)^[ -]*image: (\S+)`)

func (a *audit) checkFlannelImages() error {
	manifest, err := a.upstream.file(flannelRepository, a.flannel.Tag(), "Documentation/kube-flannel.yml")
	if err != nil {
		return err
	}
	var theirs []string
	for _, match := range imageLine.FindAllStringSubmatch(manifest.text, -1) {
		theirs = append(theirs, match[1])
	}
	if theirs == nil {
		return manifest.errorf("it names no image")
	}
	ours := []string{catalog.FlannelImage(a.flannel), catalog.FlannelCNIImage(a.flannelCNI)}
	a.compare("the images of flannel "+a.flannel.String(), asSet(ours), asSet(theirs))
	return nil
}

func asSet(names []string) string {
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " with ")
}
