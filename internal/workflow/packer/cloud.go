package packer

import "cmp"

// CloudImage tells a cloud builder where the vendor publishes a node's image.
type CloudImage struct {
	AWSOwner, AWSName, AWSArchitecture string
	GCPProject, GCPFamily              string
}

// Cloud returns the node's stock image. A field is empty where there is none.
func (n Node) Cloud() CloudImage {
	image := n.fcosImage()
	if n.IsFlatcar() {
		image = n.flatcarImage()
	}
	image.AWSArchitecture = "x86_64"
	if n.Arch == "arm64" {
		image.AWSArchitecture = "arm64"
	}
	return image
}

func (n Node) flatcarImage() CloudImage {
	image := CloudImage{
		AWSOwner: "075585003325",
		AWSName:  "Flatcar-" + n.Channel + "-" + cmp.Or(n.Version, "*") + "-*",
	}
	if n.Arch != "arm64" {
		image.GCPProject = "kinvolk-public"
		image.GCPFamily = "flatcar-" + n.Channel
	}
	return image
}

// fcosStreams holds the third part of each stream's versions, which is all that tells the stream in an image's name.
var fcosStreams = map[string]string{"next": "1", "testing": "2", "stable": "3"}

func (n Node) fcosImage() CloudImage {
	version := cmp.Or(n.Version, "*.*."+fcosStreams[n.Channel]+".*")
	image := CloudImage{
		AWSOwner:   "125523088429",
		AWSName:    "fedora-coreos-" + version + "-*",
		GCPProject: "fedora-coreos-cloud",
		GCPFamily:  "fedora-coreos-" + n.Channel,
	}
	if n.Arch == "arm64" {
		image.GCPFamily += "-arm64"
	}
	return image
}
