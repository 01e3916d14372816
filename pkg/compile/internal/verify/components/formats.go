package components

import (
	"net"
	"regexp"
	"strconv"
	"sync"
	"time"
)

func isDuration(text string) bool {
	_, err := time.ParseDuration(text)
	return err == nil
}

// quantity follows ParseQuantity in k8s.io/apimachinery/pkg/api/resource. Its group is the number.
var quantity = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([+-]?\d*\.?\d*)(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$`)
})

func isQuantity(text string) bool { return text != "" && quantity().MatchString(text) }

// quantitySign is negative, zero or positive as a quantity is. It is zero for any other text.
func quantitySign(text string) float64 {
	parts := quantity().FindStringSubmatch(text)
	if parts == nil {
		return 0
	}
	number, _ := strconv.ParseFloat(parts[1], 64)
	return number
}

// leadingZeros are allowed in Kubernetes' addresses, and not in Go's.
var leadingZeros = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b0+(\d)`) })

func isAddress(text string) bool {
	return net.ParseIP(leadingZeros().ReplaceAllString(text, "$1")) != nil
}

func isNetwork(text string) bool {
	_, _, err := net.ParseCIDR(leadingZeros().ReplaceAllString(text, "$1"))
	return err == nil
}
