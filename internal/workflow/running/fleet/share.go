package fleet

import (
	"encoding/json"
	"sync"
)

// shared keeps one copy of each distinct value, so that 5,000 alike machines hold one between them.
type shared[T any] struct{ byJSON sync.Map }

func (s *shared[T]) copyOf(value T) T {
	key, err := json.Marshal(value)
	if err != nil {
		return value
	}
	first, _ := s.byJSON.LoadOrStore(string(key), value)
	return first.(T)
}
