package verify

import (
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// checkPayloads reports what Ignition, and then Linux, would make of each file's contents.
func (c *checker) checkPayloads() {
	for _, e := range c.entries {
		if _, isFile := e.Element.(types.File); isFile {
			c.checkPayload(e.Name, e.Payload)
			c.checkLineEndings(e.Texts[0])
		}
	}
}

func (c *checker) checkPayload(path string, payload entry.Payload) {
	if payload.Unreadable != nil {
		c.errorf(c.origin(path), "contents.compression",
			"%s cannot be unpacked (%v); remove compression unless the contents are gzip already",
			path, payload.Unreadable)
	}
	if payload.Remote && len(c.Node.StaticAddresses()) > 0 {
		c.warnf(c.origin(path), "contents.source",
			"Ignition downloads %s before the node's static address exists, "+
				"so it needs DHCP or an ip= kernel argument; bake it in with local", path)
	}
	if payload.TrueHash != "" {
		c.errorf(c.origin(path), "contents.verification.hash",
			"the contents of %s hash to %s; correct the hash, or remove it", path, payload.TrueHash)
	}
}

func (c *checker) checkLineEndings(file *entry.Text) {
	if !strings.HasPrefix(file.Contents, "#!") {
		return
	}
	if first, _, _ := strings.Cut(file.Contents, "\n"); strings.HasSuffix(first, "\r") {
		c.errorf(c.origin(file.Path), "contents.local",
			"the script %s has Windows line endings, so Linux would not find its interpreter; save it with LF",
			file.Path)
	}
}
