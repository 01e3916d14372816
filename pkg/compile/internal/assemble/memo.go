package assemble

import "sync"

// memo remembers results. When full it starts again, which drops the entries that
// only one node has; those that all share are back after one more node.
type memo[K comparable, V any] struct {
	limit int

	mu    sync.Mutex
	known map[K]func() V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	result, ok := m.known[key]
	if !ok {
		if m.known == nil || len(m.known) >= m.limit {
			m.known = map[K]func() V{}
		}
		result = sync.OnceValue(compute)
		m.known[key] = result
	}
	m.mu.Unlock()
	return result()
}
