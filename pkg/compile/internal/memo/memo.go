// Package memo remembers the results of functions.
package memo

import lru "github.com/hashicorp/golang-lru/v2"

// Of returns compute with a memory of the size results that were used last. The argument is the whole key,
// so give it a top-level function: one that has nothing else to read cannot return a stale result.
// It is safe for concurrent use.
func Of[K comparable, V any](size int, compute func(K) V) func(K) V {
	known, err := lru.New[K, V](size)
	if err != nil {
		panic(err) // only for a size below one
	}
	return func(key K) V {
		if result, ok := known.Get(key); ok {
			return result
		}
		result := compute(key)
		known.Add(key, result)
		return result
	}
}
