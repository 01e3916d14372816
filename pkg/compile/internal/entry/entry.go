// Package entry takes an Ignition config apart into entries, such as one file or one unit, and puts it together again.
// An entry never changes, and holds all that is costly to work out from it, so that many nodes can share it.
package entry

import (
	// Butane's JSON encoder, which leaves out empty structs.
	"github.com/clarketm/json"
	"github.com/coreos/ignition/v2/config/merge"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/ignition/v2/config/validate"
	"github.com/coreos/vcontext/path"
	"github.com/coreos/vcontext/report"
)

// Entry is one element of a list in a config, or its section ignition or kernelArguments.
type Entry struct {
	// Name is a path, for units too, or else a name such as user:core or kernelArguments.
	Name string
	// Element is Ignition's own type, such as types.File.
	Element any
	// Paths are those that the entry makes Ignition write.
	Paths []string
	// Texts are the contents of those paths, as far as they are known at build time.
	Texts []*Text
	// Payload is what Ignition will find when it reads a file's contents.
	Payload Payload
	// Refusals are what Ignition's validator says of the element by itself.
	Refusals report.Report

	section *section
	json    []byte
}

// New returns the entry for an element of a config.
func New(element any) *Entry {
	e := fromValid(element)
	e.Refusals = validate.ValidateWithContext(element, nil)
	return e
}

// NewFile is New for a file whose contents the caller has just encoded. It saves decoding them again.
func NewFile(file types.File, contents string) *Entry {
	e := encode(file)
	e.Texts = []*Text{{Path: file.Path, Contents: contents}}

	at := path.New("json")
	e.Refusals.Merge(file.Validate(at))
	e.Refusals.Merge(file.Node.Validate(at))
	e.Refusals.Merge(file.User.Validate(at))
	e.Refusals.Merge(file.Group.Validate(at))
	return e
}

// NewUnit is New for a unit with no drop-ins. It saves parsing the contents, which the checks do anyway.
func NewUnit(unit types.Unit) *Entry {
	e := fromValid(unit)
	e.Refusals = types.Unit{Name: unit.Name}.Validate(path.New("json"))
	return e
}

// Split returns the entries of a config that has passed Ignition's validator.
func Split(config types.Config) List {
	var entries List
	for _, s := range sections {
		for _, element := range s.elements(&config) {
			entries = append(entries, fromValid(element))
		}
	}
	return entries
}

// A Collision is two entries of one name and one kind.
type Collision struct{ Parent, Child *Entry }

// Merge lays the child over the parent, by Ignition's own rules.
func Merge(c Collision) *Entry {
	merged, _ := merge.MergeStructTranscribe(c.Parent.Element, c.Child.Element)
	return New(merged)
}

func fromValid(element any) *Entry {
	e := encode(element)
	switch element := element.(type) {
	case types.File:
		var contents string
		contents, e.Payload = readPayload(element)
		e.Texts = []*Text{{Path: element.Path, Contents: contents}}
	case types.Unit:
		e.Texts = unitTexts(element)
	}
	return e
}

func encode(element any) *Entry {
	data, err := json.Marshal(element)
	if err != nil {
		panic(err) // Ignition's types hold only text, numbers and booleans
	}
	s := sectionOf(element)
	e := &Entry{Name: s.nameOf(element), Element: element, section: s, json: data}
	switch element := element.(type) {
	case types.File, types.Directory, types.Link:
		e.Paths = []string{e.Name}
	case types.Unit:
		e.Paths = unitPaths(element)
	}
	return e
}
