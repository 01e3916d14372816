package compile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/parbake/parbake/internal/part/oci"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/manifest"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
	"github.com/parbake/parbake/pkg/compile/internal/pods"
	"github.com/parbake/parbake/pkg/compile/internal/staticpod"
	"github.com/parbake/parbake/pkg/diag"
)

// Supplies are all that the nodes of one architecture take from the network. Each list is sorted, and has no repeats.
type Supplies struct {
	Downloads []Download
	Images    []Image
	// OfflineWarnings are about pods that would still ask a registry, although their node has the image.
	// Architectures may have the same ones, which diag.List.Sorted then keeps once.
	OfflineWarnings diag.List
}

// Image is a container image that a node may run.
type Image struct {
	// Name is in full, as in docker.io/library/busybox:latest.
	Name string
	// Digest is sha256:HEX, from the name or the lock. It is empty until the image is pinned.
	Digest string
	// Anywhere is set if Kubernetes may run the image on any node, and not only on those whose configs name it.
	Anywhere bool
	// Source is the first place at which the user names the image. For parbake's own it is the zero Position.
	Source diag.Position
}

// SuppliesOf returns the supplies of each architecture in use. Unlike NeedsOf, it includes the images
// that the user names: in artifacts.images, in manifests, and in the static pods of snippets. It reads no secret.
//
// After an error some of the user's images may be missing, but the rest is complete.
func SuppliesOf(c *cluster.Cluster) (map[cluster.Arch]Supplies, diag.List) {
	surveyor := newSurveyor(c)
	var ofManifests, ofSnippets diag.List
	if c.RunsKubeadm() {
		surveyor.fleet.Manifests, ofManifests = manifest.Read(c)
	}
	surveyor.snippets, ofSnippets = readSnippets(c, staticpod.Sieve(c))
	supplies, problems := surveyor.Supplies()

	// The warnings about these files are for a build to give.
	isAdvice := func(p diag.Problem) bool { return p.Severity != diag.Error }
	unread := slices.DeleteFunc(slices.Concat(ofManifests, ofSnippets), isAdvice)
	return supplies, append(unread, problems...).Sorted()
}

// Supplies is SuppliesOf for the compiler's cluster. It reads no file again,
// and asks only the nodes that have not been compiled yet.
func (c *Compiler) Supplies() (map[cluster.Arch]Supplies, diag.List) {
	survey := c.completeSurvey()
	addons := survey.addons()
	all := map[cluster.Arch]Supplies{}
	var problems diag.List
	for arch, d := range survey.demands {
		var images []Image
		for image := range d.images {
			images = append(images, image.Image)
		}
		problems = append(problems, d.problems.list...)
		warnings := slices.Clone(d.offlineWarnings.list)
		if d.inKubernetes {
			images = append(images, addons...)
			warnings = append(warnings, checkAlwaysPullImages(c.cluster)...)
			for _, image := range manifestImages(c.cluster, c.fleet, arch) {
				problems = append(problems, image.Problems...)
				warnings = append(warnings, image.OfflineWarnings...)
				if image.IsKnown() {
					images = append(images, Image{Name: image.Name, Anywhere: true, Source: image.Source})
				}
			}
		}
		all[arch] = Supplies{
			Downloads:       d.downloads.sorted(),
			Images:          resolve(images, c.cluster.Lock),
			OfflineWarnings: warnings.Silenced(c.cluster.Silence).Sorted(),
		}
	}
	return all, problems.Silenced(c.cluster.Silence).Sorted()
}

// manifestImages returns the images that the user's manifests may bring to a Kubernetes node.
func manifestImages(c *cluster.Cluster, fleet *plan.Fleet, arch cluster.Arch) (images []pods.Image) {
	if !c.RunsKubeadm() {
		return nil // nothing applies them
	}
	for _, m := range fleet.Manifests {
		images = append(images, pods.On(arch, m.Images)...)
	}
	return images
}

// resolve gives each image its full name and its digest, and makes one of all the spellings of a name.
func resolve(spelled []Image, lock *cluster.Lock) []Image {
	slices.SortFunc(spelled, func(a, b Image) int {
		return cmp.Or(
			cmp.Compare(a.Source.File, b.Source.File),
			cmp.Compare(a.Source.Line, b.Source.Line),
			cmp.Compare(a.Source.Column, b.Source.Column),
		)
	})
	byName := map[string]Image{}
	for _, image := range spelled {
		parsed, _ := oci.ParseName(image.Name) // a name that is not valid has been reported, and left out
		name := parsed.String()
		earlier := byName[name]
		byName[name] = Image{
			Name:     name,
			Digest:   lock.ImageDigest(name),
			Anywhere: earlier.Anywhere || image.Anywhere,
			Source:   cmp.Or(earlier.Source, image.Source),
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Image) int { return cmp.Compare(a.Name, b.Name) })
}

// Source: Kubernetes' plugin/pkg/admission/alwayspullimages.
func checkAlwaysPullImages(c *cluster.Cluster) diag.List {
	const plugin = "AlwaysPullImages"
	flags := podflags.APIServer(c)
	key := flags.Get(podflags.EnablePlugins).Key
	if !c.RunsKubeadm() || !slices.Contains(flags.List(podflags.EnablePlugins), plugin) {
		return nil
	}
	return diag.List{rule.ImageAlwaysPulled.Problem(c.Source(key), key,
		"%s makes the pull policy of every pod Always, so not even the cluster's own add-ons run without a registry; "+
			"take it out of the list", plugin)}
}
