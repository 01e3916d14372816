package installer

import "testing"

func TestExemptionsThatWgetWouldMiss(t *testing.T) {
	const noProxy = "localhost,192.0.2.0/24,2001:db8::/64,*.corp.example,cache.example:8080"
	for address, want := range map[string]bool{
		"http://192.0.2.2:8080/artifacts": true,
		"http://[2001:db8::2]/artifacts":  true,
		"https://mirror.corp.example":     true,
		"http://cache.example:8080":       true,
		"http://cache.example":            false,
		"http://198.51.100.2":             false,
		"https://mirror.example":          false,
	} {
		if got := isExempt(address, noProxy); got != want {
			t.Errorf("%s: exempt is %v, want %v", address, got, want)
		}
	}
}
