// Package staticpod finds the container images of the static pods that a node's snippets write.
package staticpod

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/kubedoc"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/pods"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/diag"
)

// defaultPath is parbake's, and kubeadm's too.
const defaultPath = "/etc/kubernetes/manifests"

// Declare adds the images to the node's plan.
func Declare(p *plan.Plan, snippets []*snippet.Snippet) {
	if len(snippets) == 0 || !p.Node.RunsKubelet() {
		return
	}
	for _, f := range filesOf(snippets, watchedPath(p.Node)) {
		p.StaticPods = append(p.StaticPods, pods.On(p.Node.Arch, imagesOf(p, f))...)
	}
	for _, image := range p.StaticPods {
		if image.IsKnown() {
			p.UserImage(image.Name, image.Source).Because("A static pod of your snippets runs it.", "butane")
		}
	}
}

// watchedPath is the folder, or the one file, in which the kubelet looks for pods.
func watchedPath(n *cluster.Node) string {
	k := n.Kubelet()
	field, _ := k.Fields["staticPodPath"].(string)
	return path.Clean(cmp.Or(k.Flags["pod-manifest-path"], field, defaultPath))
}

// Sieve returns a function that tells from a snippet's text whether it may write a static pod on any node,
// which is far quicker than to translate it.
func Sieve(c *cluster.Cluster) func(text []byte) bool {
	// A tree may hold the folder without naming it, and an escape, a tag or UTF-16 may spell it in another way.
	signs := []string{"trees", `\`, "!!", "\x00"}
	for _, n := range c.Nodes {
		signs = append(signs, path.Base(watchedPath(n)))
	}
	slices.Sort(signs)
	signs = slices.Compact(signs)
	return func(text []byte) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(text, []byte(sign)) })
	}
}

// A file is a static pod, with the last snippet that gives it any text.
type file struct {
	*entry.Entry
	writer *snippet.Snippet
}

// filesOf merges only the static pods, since the whole config is merged after the node is planned.
func filesOf(snippets []*snippet.Snippet, watched string) (files []file) {
	var merged entry.List
	var writers map[string]*snippet.Snippet
	for _, s := range snippets {
		if !s.WritesUnder(watched) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(s.Entries), func(e *entry.Entry) bool { return !isRead(e.Name, watched) })
		merged = merged.Overlay(own, entry.Merge)
		if writers == nil {
			writers = map[string]*snippet.Snippet{}
		}
		for _, e := range own {
			if e.Payload.Remote || len(e.Texts) > 0 && e.Texts[0].Contents != "" {
				writers[e.Name] = s
			}
		}
	}
	for _, e := range merged {
		if len(e.Texts) > 0 && writers[e.Name] != nil {
			files = append(files, file{e, writers[e.Name]})
		}
	}
	return files
}

// isRead passes over subfolders and hidden files. Source: extractFromDir in Kubernetes' pkg/kubelet/config.
func isRead(name, watched string) bool {
	return name == watched || path.Dir(name) == watched && !strings.HasPrefix(path.Base(name), ".")
}

var imagesOf = plan.Shared(func(_ *cluster.Cluster, f file) []pods.Image {
	if f.Payload.Remote {
		at, _ := f.writer.At(f.Name, "contents.source")
		return f.unknown(at.Position, "the node downloads it", "include it with local")
	}
	// The kubelet reads one Pod from a file, and what follows it is lost.
	docs, unread := kubedoc.Parse(f.Name, strings.TrimPrefix(f.Texts[0].Contents, "\ufeff"))
	if len(docs) == 0 && len(unread) > 0 {
		return f.unknown(f.locate(unread[0].Position), "it cannot be parsed", unread[0].Message)
	} else if len(docs) == 0 {
		return nil
	}
	if kind := docs[0].Get("kind"); kind.Text() != "Pod" {
		return f.unknown(f.locate(kind.Pos()), "the kubelet reads only a Pod there", "give it kind: Pod, or move it")
	}
	images := pods.Images(pods.Mentions(docs[0].Value, "v1", "Pod"))
	for i := range images {
		image := &images[i]
		image.Source = f.locate(image.Source)
		for _, problems := range []diag.List{image.Problems, image.OfflineWarnings} {
			for j := range problems {
				problems[j].Position = f.locate(problems[j].Position)
			}
		}
	}
	return images
})

// unknown stands for the images of a file that cannot be read.
func (f file) unknown(at diag.Position, cause, remedy string) []pods.Image {
	problem := rule.ImageUnknown.Problem(at, "", "no image is fetched for %s, since %s; %s", f.Name, cause, remedy)
	return []pods.Image{{Problems: diag.List{problem}}}
}

// locate turns a place in the node's file into the place at which the user wrote that line.
func (f file) locate(onNode diag.Position) diag.Position {
	at, found := f.writer.AtLine(f.Texts[0], onNode.Line)
	if !found {
		at, _ = f.writer.At(f.Name, "contents")
	}
	return at.Position
}
