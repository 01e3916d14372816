package files

import (
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkPayloads reports what Ignition, and then Linux, would make of each file's contents.
func checkPayloads(c *merged.Config) {
	for _, e := range c.Entries {
		if _, isFile := e.Element.(types.File); isFile {
			checkPayload(c, e.Name, e.Payload)
			checkLineEndings(c, e.Texts[0])
		}
	}
}

func checkPayload(c *merged.Config, path string, payload entry.Payload) {
	if payload.Unreadable != nil {
		c.Report(rule.FileNotGzip, c.At("contents.compression", path),
			"%s cannot be unpacked (%v); remove compression unless the contents are gzip already",
			path, payload.Unreadable)
	}
	if payload.TrueHash != "" {
		c.Report(rule.FileWrongHash, c.At("contents.verification.hash", path),
			"the contents of %s hash to %s; correct the hash, or remove it", path, payload.TrueHash)
	}
}

func checkLineEndings(c *merged.Config, file *entry.Text) {
	if !strings.HasPrefix(file.Contents, "#!") {
		return
	}
	if first, _, _ := strings.Cut(file.Contents, "\n"); strings.HasSuffix(first, "\r") {
		c.Report(rule.ScriptLineEndings, c.At("contents.local", file.Path),
			"the script %s has Windows line endings, so Linux would not find its interpreter; save it with LF",
			file.Path)
	}
}
