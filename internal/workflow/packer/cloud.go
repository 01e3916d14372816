package packer

import "cmp"

// CloudImage tells a cloud builder where the vendor publishes a node's image.
type CloudImage struct {
	AWSOwner, AWSName, AWSArchitecture string
	GCPProject, GCPFamily              string
}

// Cloud returns the node's stock image. A field is empty where there is none.
func (n Node) Cloud() CloudImage {
	version := cmp.Or(n.Version, "*")
	c := CloudImage{AWSArchitecture: "x86_64"}
	if n.OS == "flatcar" {
		c.AWSOwner, c.AWSName = "075585003325", "Flatcar-"+n.Channel+"-"+version+"-*"
		c.GCPProject, c.GCPFamily = "kinvolk-public", "flatcar-"+n.Channel
	} else {
		// A name does not hold the stream, but the version's third part stands for it.
		if n.Version == "" {
			version = "*.*." + map[string]string{"next": "1", "testing": "2", "stable": "3"}[n.Channel] + ".*"
		}
		c.AWSOwner, c.AWSName = "125523088429", "fedora-coreos-"+version+"-*"
		c.GCPProject, c.GCPFamily = "fedora-coreos-cloud", "fedora-coreos-"+n.Channel
	}
	if n.Arch == "arm64" {
		c.AWSArchitecture = "arm64"
		if c.GCPFamily += "-arm64"; n.OS == "flatcar" {
			c.GCPProject, c.GCPFamily = "", ""
		}
	}
	return c
}
