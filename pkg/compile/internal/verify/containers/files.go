package containers

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/containerd"
	"github.com/parbake/parbake/pkg/compile/internal/containerd/config"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

func (d daemon) checkSyntax() {
	syntax := rule.ContainerdSyntax.WarningIf(d.set.Containerd1 || d.MergesAtBoot())
	for _, source := range d.set.Sources {
		switch {
		case source.Fault != nil:
			d.Report(syntax, d.AtLine(source.Text, source.Fault.Line),
				"%s is not TOML (%s), so containerd would not start; correct this line",
				source.Path, describeFault(source.Text, source.Fault))
		case strings.HasPrefix(source.Contents, config.ByteOrderMark) && !d.set.Containerd1 && !d.set.CanMerge():
			d.Report(syntax, d.At("contents", source.Path),
				"%s starts with a byte order mark, so containerd would not start; save it without one", source.Path)
		}
	}
}

// describeFault keeps the parser's words from a line that may hold a password, since they quote a part of it.
func describeFault(text *entry.Text, fault *config.Fault) string {
	lines := strings.Split(text.Contents, "\n")
	line := strings.ToLower(strings.TrimSpace(lines[min(fault.Line, len(lines))-1]))
	for _, word := range []string{"passw", "auth", "token", "secret"} {
		if strings.Contains(line, word) && !strings.HasPrefix(line, "[") {
			return "set a key only once, with its value in quotes and each backslash doubled"
		}
	}
	return fault.Message
}

func (d daemon) checkImports() {
	for _, unseen := range d.set.Unseen {
		d.checkUnseen(unseen)
	}
	for _, text := range d.TextsUnder(containerd.Dir) {
		isLoaded := slices.ContainsFunc(d.set.Sources, func(s config.Source) bool { return s.Text == text })
		if !isLoaded && len(d.set.Unseen) == 0 && looksLikeDropIn(text) {
			d.reportUnread(text)
		}
	}
}

func (d daemon) checkUnseen(unseen config.Import) {
	at := d.At("path", unseen.Path)
	if !at.IsKnown() {
		imports, _ := unseen.By.Get(config.Imports)
		at = d.AtLine(unseen.By.Text, imports.Line)
		if strings.HasPrefix(unseen.Path, containerd.Dir) && !d.MergesAtBoot() {
			d.Report(rule.ContainerdMissingImport, at,
				"nothing writes %s, and containerd would not start without it; add the file, or import it with a *",
				unseen.Path)
			return
		}
	}
	const cause = "parbake cannot read %s, so it merges no drop-in into config.toml, and "
	const remedy = "; give the file's text inline or as a local file"
	if i := slices.IndexFunc(d.set.Sources[1:], d.erasesSettings); i >= 0 {
		d.Report(rule.ContainerdUnmerged, at, cause+"%s would erase the kubelet's settings"+remedy,
			unseen.Path, d.set.Sources[1+i].Path)
		return
	}
	danger := "version = 3"
	if d.set.Containerd1 {
		danger = "any key of the CRI plugin"
	}
	d.Report(rule.ContainerdUnmerged.AsNote(), at, cause+"%s in it would erase the kubelet's settings"+remedy,
		unseen.Path, danger)
}

// erasesSettings reports whether containerd's own merge of a drop-in loses settings of the main file.
func (d daemon) erasesSettings(dropIn config.Source) bool {
	mainVersion, _ := d.set.Main().Version()
	return slices.ContainsFunc(dropIn.Settings, func(s config.Setting) bool {
		return s.NeedsVersion3() && mainVersion < 3 || d.set.Containerd1 && s.Name.Under(config.CRI())
	})
}

// looksLikeDropIn passes over what else may be kept there, such as a runtime's own settings or a script's template.
func looksLikeDropIn(text *entry.Text) bool {
	dir := path.Dir(text.Path)
	if !strings.Contains(dir+"/", ".d/") || strings.HasPrefix(dir, containerd.HostsDir) {
		return false
	}
	return slices.ContainsFunc(config.Read(text).Settings, func(s config.Setting) bool {
		return knownKeys().child(s.Name[0]) != nil && (len(s.Name) > 1 || s.Name[0] == "version")
	})
}

func (d daemon) reportUnread(text *entry.Text) {
	const pattern = containerd.DropInDir + "/*.toml"
	remedy := "name it like " + containerd.DropInDir + "/site.toml"
	if !slices.Contains(d.set.Main().Imports(), pattern) {
		remedy = "add it to the imports of " + d.set.Main().Path
	}
	d.Report(rule.ContainerdUnreadFile, d.At("path", text.Path),
		"no import matches %s, so containerd would not read it; %s", text.Path, remedy)
}
