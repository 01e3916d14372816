package files

import (
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkPayloads reports what Ignition, and then Linux, would make of each file's contents.
func (r *root) checkPayloads() {
	for _, e := range r.Entries {
		if file, isFile := e.Element.(types.File); isFile {
			r.checkPayload(e.Name, e.Payload)
			r.checkScript(e.Texts[0], valueOf(file.Mode)&0o111 != 0)
		}
	}
}

func (r *root) checkPayload(path string, payload entry.Payload) {
	if payload.Unreadable != nil {
		r.report(rule.FileNotGzip, r.atResource("compression", path),
			"%s cannot be unpacked (%v), so Ignition would stop; "+
				"remove compression unless the contents are gzip already", path, payload.Unreadable)
	}
	if payload.TrueHash != "" {
		r.report(rule.FileWrongHash, r.atResource("verification.hash", path),
			"the contents of %s hash to %s, so Ignition would stop; correct the hash, or remove it",
			path, payload.TrueHash)
	}
}

// atResource returns a key of a file's contents, or what is appended to a file that has none.
func (r *root) atResource(key, path string) merged.Place {
	if file, _ := r.Find(path); file.Keeps {
		return r.At("append.0."+key, path)
	}
	return r.At("contents."+key, path)
}

func (r *root) checkScript(file *entry.Text, isExecutable bool) {
	script, hasMark := strings.CutPrefix(file.Contents, "\ufeff")
	if !strings.HasPrefix(script, "#!") {
		return
	}
	first, _, _ := strings.Cut(script, "\n")
	switch {
	case strings.HasSuffix(first, "\r"):
		// Python, for one, reads such a file if it is given it.
		r.report(rule.ScriptFromWindows.WarningIf(!isExecutable), r.atResource("local", file.Path),
			"the script %s has Windows line endings, so Linux would not find its interpreter; save it with LF",
			file.Path)
	case hasMark && isExecutable:
		// A shell that cannot execute a file reads it as a script. A unit does not.
		r.report(rule.ScriptFromWindows.WarningIf(true), r.atResource("local", file.Path),
			"the script %s starts with a byte order mark, so Linux would not see its #! line; save it without one",
			file.Path)
	}
}
