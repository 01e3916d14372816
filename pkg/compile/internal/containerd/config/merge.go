package config

import (
	"slices"

	"github.com/pelletier/go-toml/v2"
)

// A Placed is a setting and the file that it is in.
type Placed struct {
	Setting
	Source Source
	// IsImplied is set if the file does not say so, but has another setting at that line which needs it.
	IsImplied bool
}

// Settings returns those of all files, of which a later overrides an earlier. One with a nil value unsets.
func (s *Set) Settings() []Placed {
	var all []Placed
	merges := s.CanMerge()
	for i, source := range s.Sources {
		for _, setting := range source.Settings {
			all = append(all, Placed{Setting: setting, Source: source})
			if !merges || i == 0 {
				continue
			}
			if implied, found := s.impliedBy(setting, source); found {
				all = append(all, Placed{Setting: implied, Source: source, IsImplied: true})
			}
		}
	}
	return all
}

// impliedBy makes room for a drop-in's setting, which containerd would refuse beside one of an earlier file.
func (s *Set) impliedBy(setting Setting, dropIn Source) (implied Setting, found bool) {
	implied = setting
	switch {
	case setting.Name.Under(Mirrors), setting.Name.Under(RegistryTLS) && s.Containerd1:
		implied.Name, implied.Value = ConfigPath, ""
	case setting.Name.Is(BinDirs) && len(setting.Strings()) > 0:
		implied.Name, implied.Value = binDir, nil
		if s.Containerd1 {
			implied.Value = setting.Strings()[0]
		}
	default:
		return Setting{}, false
	}
	own, isSet := dropIn.Get(implied.Name)
	return implied, !isSet || own.Value == ""
}

// Merge returns one file with the settings of all. As in containerd 2, tables merge by key, the lists at the
// top add up, a proxy plugin or a stream processor is replaced whole, and so is any other value.
func (s *Set) Merge() string {
	version := s.Version()
	document := table{}
	definedIn := map[[2]string]string{}
	for _, setting := range s.Settings() {
		name := setting.Name
		if name.Under(proxyPlugin) || name.Under(streamProcessor) {
			if whole := [2]string(name); definedIn[whole] != setting.Source.Path {
				definedIn[whole] = setting.Source.Path
				document.set(whole[:], nil)
			}
		}
		switch {
		case name.Is(Imports):
			document.extend(Imports[0], setting.Source.Imports())
		case name.Is(DisabledPlugins), name.Is(RequiredPlugins):
			document.extend(name[0], setting.Plugins())
		case name.Is(schedCore) && setting.Value == true && version >= 3:
			document.set(shimEnvironment, []string{"SCHED_CORE=1"})
		default:
			document.set(name.In(version), setting.Value)
		}
	}
	document.set(versionKey, version)

	text, err := toml.Marshal(document)
	if err != nil {
		panic(err) // the values are those that the same library has read
	}
	return string(text)
}

var (
	proxyPlugin     = Key{"proxy_plugins", Any}
	streamProcessor = Key{"stream_processors", Any}
	// Version 3 turns this switch into a variable.
	schedCore       = Plugin("io.containerd.runtime.v2.task", "sched_core")
	shimEnvironment = Plugin("io.containerd.shim.v1.manager", "env")
)

type table map[string]any

func (t table) set(key Key, value any) {
	last := len(key) - 1
	switch value.(type) {
	case nil:
		delete(t.open(key[:last]), key[last])
	case map[string]any:
		t.open(key)
	default:
		t.open(key[:last])[key[last]] = value
	}
}

// open returns the table at a key, and makes it if there is none.
func (t table) open(key Key) table {
	for _, part := range key {
		inner, exists := t[part].(table)
		if !exists {
			inner = table{}
			t[part] = inner
		}
		t = inner
	}
	return t
}

func (t table) extend(key string, more []string) {
	list, _ := t[key].([]string)
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	t[key] = list
}
