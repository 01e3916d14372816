package inspect

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/coreos/ignition/v2/config/v3_6_experimental/types"
	// This is encoding/json as Go 1.27 has it. It parses a config in under half the time, which a fleet's diff needs.
	json "github.com/go-json-experiment/json/v1"
)

var specPattern = regexp.MustCompile(`^3\.(\d{1,4})\.\d+(-experimental)?$`)

// parse relies on each 3.x spec being a subset of the next. It does not validate:
// a config that Ignition would refuse is just the one that somebody needs to read.
func parse(data []byte) (types.Config, error) {
	var config types.Config
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err := json.Unmarshal(data, &config)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		// The message of the error would quote the input, which may be a key.
		return config, fmt.Errorf("not an Ignition config: the JSON breaks off at line %d", lineAt(data, syntax.Offset))
	}

	// The version comes first, since another spec has other types.
	version := config.Ignition.Version
	if version == "" {
		return config, errors.New("not an Ignition config: it has no ignition.version")
	}
	spec := specPattern.FindStringSubmatch(version)
	if spec == nil {
		return config, fmt.Errorf("the config has Ignition spec %q, and only 3.x can be read", version)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		line := lineAt(data, mistyped.Offset)
		return config, fmt.Errorf("line %d: %s cannot be a JSON %s", line, mistyped.Field, mistyped.Value)
	}
	if err != nil {
		return config, err
	}

	minor, _ := strconv.ParseInt(spec[1], 10, 64) // the pattern lets only a few digits through
	if minor > types.MaxVersion.Minor {
		return config, refuseUnknownFields(data, version)
	}
	return config, nil
}

// refuseUnknownFields lets a config of a later spec pass if it uses nothing that is new in that spec.
func refuseUnknownFields(data []byte, version string) error {
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if err := strict.Decode(new(types.Config)); err != nil {
		return fmt.Errorf("spec %s is newer than this parbake, "+
			"which would overlook a part of the config (%w); upgrade parbake", version, err)
	}
	return nil
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:offset], []byte("\n"))
}
