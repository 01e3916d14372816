package cluster

// Flags are command-line flags, as name: value.
// A struct that callers may compare with == holds them by a pointer.
type Flags map[string]string

// Map returns the flags, of which a nil pointer has none.
func (f *Flags) Map() map[string]string {
	if f == nil {
		return nil
	}
	return *f
}
