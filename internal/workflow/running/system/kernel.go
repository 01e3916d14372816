package system

import (
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
)

// An argumentChange takes a list of kernel arguments from the node's own config to the wanted one.
type argumentChange struct {
	// drop goes first. An argument in both lists moves to the end, since the order matters to some, such as console.
	drop, add []string
}

func argumentChangeOf(wanted Wanted, found *Found) argumentChange {
	want, _ := record.SetupOf(wanted.Config)
	shipped := wanted.os().KernelArguments
	change := argumentChange{drop: want.NoKernelArguments}

	for _, argument := range found.own.NoKernelArguments {
		if slices.Contains(shipped, argument) && !slices.Contains(want.NoKernelArguments, argument) {
			change.add = append(change.add, argument)
		}
	}
	change.add = append(change.add, want.KernelArguments...)

	if !slices.Equal(found.own.KernelArguments, want.KernelArguments) {
		for _, argument := range found.own.KernelArguments {
			if !slices.Contains(shipped, argument) && !slices.Contains(change.drop, argument) {
				change.drop = append(change.drop, argument)
			}
		}
	}
	return change
}

// has works on the text, as the vendors' helpers do, since a quoted argument may hold spaces.
func has(line, argument string) bool { return strings.Contains(" "+line+" ", " "+argument+" ") }

func (c argumentChange) applyTo(line string) string {
	for _, argument := range c.drop {
		for has(line, argument) && argument != "" {
			line = strings.TrimSpace(strings.Replace(" "+line+" ", " "+argument+" ", " ", 1))
		}
	}
	for _, argument := range c.add {
		if !has(line, argument) {
			line = strings.TrimSpace(line + " " + argument)
		}
	}
	return line
}

// stepFor says how a line differs from what the change makes of it.
func (c argumentChange) stepFor(line string) Step {
	var lacks, extra []string
	for _, argument := range c.add {
		if !has(line, argument) {
			lacks = append(lacks, argument)
		}
	}
	for _, argument := range c.drop {
		if has(line, argument) && !slices.Contains(c.add, argument) {
			extra = append(extra, argument)
		}
	}
	step := Step{Name: "kernelArguments", How: changed, Detail: "in another order", Effect: record.Reboot}
	switch {
	case lacks != nil && extra != nil:
		step.Detail = instead(strings.Join(extra, " "), strings.Join(lacks, " "))
	case lacks != nil:
		step.How, step.Detail = missing, strings.Join(lacks, " ")
	case extra != nil:
		step.How, step.Detail = unwanted, strings.Join(extra, " ")
	}
	return step
}

// grubConfig is where Flatcar keeps the arguments of a config.
const grubConfig = "/oem/grub.cfg"

// appendLine is the one kind of line that Flatcar's helper for Ignition reads and writes. It blanks all such lines,
// and ends the file with a new one. Source: flatcar/bootengine, dracut/53ignition/ignition-kargs-helper.
var appendLine = regexp.MustCompile(`(?m)^set linux_append="(?:\$linux_append)?(.*)"`)

const helpersLine = `set linux_append="$linux_append `

func grubArguments(text string) string {
	var lists []string
	for _, match := range appendLine.FindAllStringSubmatch(text, -1) {
		lists = append(lists, strings.TrimSpace(match[1]))
	}
	return strings.TrimSpace(strings.Join(lists, " "))
}

// withGRUBArguments gives what the helper makes of the file that the image had, whether or not it has run before.
func withGRUBArguments(text, arguments string) string {
	last := strings.LastIndex(strings.TrimSuffix(text, "\n"), "\n") + 1
	if strings.HasPrefix(text[last:], helpersLine) {
		text = text[:last]
	}
	text = appendLine.ReplaceAllString(text, "")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if arguments == "" {
		return text
	}
	return text + helpersLine + arguments + "\"\n"
}
