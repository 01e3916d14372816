package components

import (
	"slices"
	"strconv"
	"time"
)

// A setting is a flag or a field, or an item of one. The zero value is one that the user has not set.
type setting struct {
	// name is what a message calls it, such as --eviction-soft or evictionSoft.
	name string
	// key leads to it in the cluster file, and path is the same as a message shows it.
	key, path string
	// inFlag is set for an item that is a part of a flag's text, and so has no place of its own.
	inFlag bool
	// isShared is set for a gate of kubernetes.featureGates, once that has been checked.
	isShared bool

	text string
	// items are those of a list or a map. In a map, each has its key as its label.
	items []setting
	label string
	// broken is set once it has drawn a message, so that it draws no other.
	broken bool
}

func (s setting) isSet() bool { return s.key != "" }

// isGiven is false for an empty value too, which a program takes as it does none.
func (s setting) isGiven() bool { return s.text != "" || len(s.items) > 0 }

func (s setting) isTrue() bool {
	value, _ := strconv.ParseBool(s.text)
	return value
}

func (s setting) isFalse() bool {
	value, err := strconv.ParseBool(s.text)
	return err == nil && !value
}

func (s setting) number(byDefault int64) int64 {
	if number, err := strconv.ParseInt(s.text, 0, 64); err == nil {
		return number
	}
	return byDefault
}

func (s setting) duration() time.Duration {
	duration, _ := time.ParseDuration(s.text)
	return duration
}

// entry returns a map's item.
func (s setting) entry(label string) setting {
	return s.find(func(item setting) bool { return item.label == label })
}

// item returns a list's item.
func (s setting) item(text string) setting {
	return s.find(func(item setting) bool { return item.text == text })
}

func (s setting) find(matches func(setting) bool) setting {
	if i := slices.IndexFunc(s.items, matches); i >= 0 {
		return s.items[i]
	}
	return setting{}
}

// part returns an item of a flag.
func (s setting) part(label, text string) setting {
	return setting{name: s.name, key: s.key, path: s.path, inFlag: true, label: label, text: text}
}

func anyBroken(settings ...setting) bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return s.broken || anyBroken(s.items...) })
}
