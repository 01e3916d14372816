package fleetdiff

import "github.com/parbake/parbake/internal/workflow/inspect"

// maxCached bounds a cache, since some contents are different on every node.
const maxCached = 512

// A cache spares the work on what an earlier node had too. The zero value is ready to use.
type cache[K comparable, V any] struct {
	values map[K]V
}

func (c *cache[K, V]) get(key K, compute func() V) V {
	if value, known := c.values[key]; known {
		return value
	}
	if c.values == nil || len(c.values) >= maxCached {
		c.values = map[K]V{}
	}
	value := compute()
	c.values[key] = value
	return value
}

// A pairCache is a cache by all that a pair holds.
type pairCache[V any] struct {
	cache cache[pairKey, V]
}

type pairKey struct {
	name                       string
	oldContents, oldAttributes string
	newContents, newAttributes string
	private                    bool
}

func (c *pairCache[V]) get(p inspect.Pair, compute func(inspect.Pair) V) V {
	key := pairKey{
		name:          p.Name(),
		oldContents:   p.Old.Contents,
		oldAttributes: p.Old.Attributes(),
		newContents:   p.New.Contents,
		newAttributes: p.New.Attributes(),
		private:       p.IsPrivate(),
	}
	return c.cache.get(key, func() V { return compute(p) })
}
