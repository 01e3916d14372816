package components

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/component"
)

const (
	wantDuration = "write a duration with a unit, like 30s, 5m or 24h"
	wantQuantity = "write a quantity, like 500m, 256Mi or 2G"
	wantBool     = "write true or false"
)

// fieldComplaint returns the remedy for a value that JSON cannot decode into a type, or else nothing.
func fieldComplaint(wanted component.Type, value any) string {
	text, isString := value.(string)
	_, isBool := value.(bool)
	_, isList := value.([]any)
	_, isMap := value.(map[string]any)
	isNumber := !isString && !isBool && !isList && !isMap

	switch wanted {
	case component.Object, component.Map:
		return unless(isMap, "write a map, like {key: value}")
	case component.List:
		return unless(isList, "write a list, like [a, b]")
	case component.Bool:
		return unless(isBool, wantBool+", without quotes")
	case component.Duration:
		return unless(isString && isDuration(text), wantDuration)
	case component.Quantity:
		return unless(isNumber || isString && isQuantity(strings.TrimSpace(text)), wantQuantity)
	case component.String:
		if isNumber || isBool {
			return "it takes a string, so put the value in quotes"
		}
		return unless(isString, "write a string")
	}
	if isNumber {
		return numberComplaint(wanted, scalarText(value))
	}
	if remedy := numberComplaint(wanted, ""); remedy != "" {
		return remedy + ", without quotes"
	}
	return ""
}

// flagComplaint returns the remedy for a text that the flag's type cannot parse, or else nothing.
func flagComplaint(wanted component.Type, text string) string {
	switch wanted {
	case component.Bool:
		_, err := strconv.ParseBool(text)
		return unless(err == nil, wantBool)
	case component.Duration:
		return unless(isDuration(text), wantDuration)
	case component.IP:
		return unless(text == "" || isAddress(strings.TrimSpace(text)), "write an IP address")
	}
	return numberComplaint(wanted, text)
}

// numberComplaint says nothing of a type that is no number.
func numberComplaint(wanted component.Type, text string) string {
	kind := strings.TrimRight(string(wanted), "0123456789")
	bits, _ := strconv.Atoi(string(wanted)[len(kind):]) // 0 stands for int
	switch kind {
	case "int":
		_, err := strconv.ParseInt(text, 0, bits)
		return unless(err == nil, "write a whole number"+fitting(err, bits))
	case "uint":
		_, err := strconv.ParseUint(text, 0, bits)
		return unless(err == nil, "write a whole number from 0 up"+fitting(err, bits))
	case "float":
		_, err := strconv.ParseFloat(text, bits)
		return unless(err == nil, "write a number")
	}
	return ""
}

func fitting(err error, bits int) string {
	if !errors.Is(err, strconv.ErrRange) {
		return ""
	}
	return fmt.Sprintf(" that fits %d bits", cmp.Or(bits, 64))
}

func unless(fine bool, remedy string) string {
	if fine {
		return ""
	}
	return remedy
}

// scalarText writes a number as JSON does, where 80.0 is 80.
func scalarText(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// describe keeps back a text in the place of a list or a map, since a header with a token looks like that.
func describe(wanted component.Type, value any) string {
	switch value := value.(type) {
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	case string:
		if wanted == component.List || wanted == component.Map {
			return "a string"
		}
		return "the string " + strconv.Quote(value)
	case bool:
		return scalarText(value)
	}
	return "the number " + scalarText(value)
}
