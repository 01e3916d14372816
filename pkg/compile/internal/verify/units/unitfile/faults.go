package unitfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
)

// A Fault is a mistake that shows in a line by itself.
type Fault struct {
	Line
	Rule    rule.Rule
	Message string
	// Loses is the key that the unit goes without because of the mistake, or AnyKey.
	Loses string
	// Fatal is set where systemd reads no further. It then refuses a unit, but only cuts a drop-in short.
	Fatal bool
}

// AnyKey is lost with a section's header.
const AnyKey = "*"

// Faults returns the mistakes in the lines of a file, up to a fatal one. ownSection is that of the unit's type.
func Faults(lines []Line, ownSection string) (faults []Fault) {
	sections := []string{"Unit", ownSection, "Install"}
	for i, line := range lines {
		var f Fault
		switch {
		case line.Kind == BadHeader:
			f = Fault{Rule: rule.UnitSyntax, Fatal: true, Message: "a section's header must end with ] and " +
				"stand alone on its line; correct it, and give a comment a line of its own"}
		case line.Kind == Header:
			f = headerFault(line.Section, sections)
		case line.Section == "" && i == 0:
			f = outsideFault(line, sections)
		case !slices.Contains(sections, line.Section):
		case line.Kind == Stray || strings.HasPrefix(line.Key, "-") || strings.ContainsAny(line.Key, whitespace):
			f = strayFault(line)
		default:
			f = settingFault(line, sections)
		}
		if f.Message == "" {
			continue
		}
		f.Line = line
		if faults = append(faults, f); f.Fatal {
			break
		}
	}
	return faults
}

func headerFault(section string, sections []string) Fault {
	if slices.Contains(sections, section) || strings.HasPrefix(section, "X-") {
		return Fault{}
	}
	remedy := "it has only [" + strings.Join(sections, "], [") + "]"
	if meant := Meant(section, sections); meant != "" {
		remedy = "did you mean [" + meant + "]?"
	}
	return Fault{Rule: rule.UnitKeyUnknown, Loses: AnyKey, Message: fmt.Sprintf(
		"a %s unit has no section [%s], so systemd would ignore all in it; %s",
		strings.ToLower(sections[1]), section, remedy)}
}

func outsideFault(line Line, sections []string) Fault {
	const ignored = "systemd would ignore all that stands above the first section; "
	remedy := "start the file with a header such as [" + sections[1] + "], or make this line a comment"
	if home := homeOf(line.Key, sections); home != "" {
		remedy = "put [" + home + "] above " + line.Key + "="
	}
	return Fault{Rule: rule.UnitLineIgnored, Loses: AnyKey, Message: ignored + remedy}
}

// strayFault does not quote the line, which may be the rest of a command with a password in it.
func strayFault(line Line) Fault {
	remedy := "write KEY=VALUE, or make it a comment"
	if line.AfterCommand {
		remedy = "if it continues the command, end the line above with a backslash, and no space after that"
	}
	const ignored = "this line is not a setting, so systemd would ignore it; "
	return Fault{Rule: rule.UnitLineIgnored, Message: ignored + remedy}
}

func settingFault(line Line, sections []string) Fault {
	takes, known := typeOf(line.Section, line.Key)
	if !known {
		return keyFault(line, sections)
	}
	for _, command := range line.Commands {
		if why := command.refusal(); why != "" && command.MayFail {
			return Fault{Rule: rule.UnitCommandInvalid.WarningIf(true), Loses: line.Key,
				Message: "systemd would ignore this " + line.Key + "=, since " + why}
		} else if why != "" {
			return Fault{Rule: rule.UnitCommandInvalid, Fatal: true, Message: why}
		}
		if what := command.shellism(); what != "" {
			return Fault{Rule: rule.UnitShellSyntax, Message: what}
		}
	}
	return Fault{Rule: rule.UnitValueInvalid, Loses: line.Key, Message: valueFault(line, takes)}
}

func keyFault(line Line, sections []string) Fault {
	if strings.HasPrefix(line.Key, "X-") || slices.Contains(newerKeys, line.Key) {
		return Fault{}
	}
	ignored := fmt.Sprintf("[%s] has no key %s, so systemd would ignore the line; ", line.Section, line.Key)
	if home := homeOf(line.Key, sections); home != "" {
		return Fault{Rule: rule.UnitKeyUnknown, Loses: line.Key, Message: ignored + "move it to [" + home + "]"}
	}
	if meant := keyMeant(line.Section, line.Key); meant != "" {
		return Fault{Rule: rule.UnitKeyUnknown, Loses: meant, Message: ignored + "did you mean " + meant + "?"}
	}
	switch {
	case len(sectionsOf(line.Key)) > 0:
		return Fault{Rule: rule.UnitKeyUnknown, Message: ignored + "it is for another type of unit, so remove it"}
	case isVariableName(line.Key) && line.Key == strings.ToUpper(line.Key):
		return Fault{Rule: rule.UnitKeyUnknown, Message: ignored + "to set a variable, put Environment= before it"}
	case !isVariableName(line.Key):
		return strayFault(line)
	}
	return Fault{Rule: rule.UnitKeyUnknown.AsNote(), Message: fmt.Sprintf(
		"parbake knows no key %s in [%s]; unless the node's systemd is newer and does, it would ignore the line",
		line.Key, line.Section)}
}

// homeOf returns the one of the sections that has a key, or "".
func homeOf(key string, sections []string) string {
	for _, section := range sections {
		if _, known := typeOf(section, key); known {
			return section
		}
	}
	return ""
}
