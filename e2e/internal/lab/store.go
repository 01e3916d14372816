package lab

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
)

// A Store keeps the files that machines put below its URL, and hands them out again.
type Store struct {
	// URL ends in a slash.
	URL string

	files   sync.Map
	refuses atomic.Bool
}

// ServeStore runs an empty store on the service host until the test ends.
func (n *Network) ServeStore(tb testing.TB) *Store {
	s := &Store{}
	s.URL = n.Serve(tb, Services+":8081", nil, http.HandlerFunc(s.serve)).URL + "/"
	return s
}

// Refuse makes the store fail every request, or work again.
func (s *Store) Refuse(refuses bool) { s.refuses.Store(refuses) }

func (s *Store) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	file, exists := s.files.Load(r.URL.Path)
	switch {
	case err != nil || s.refuses.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.Method == http.MethodPut:
		s.files.Store(r.URL.Path, body)
	case exists:
		_, _ = w.Write(file.([]byte)) // the client sees a short file
	default:
		http.NotFound(w, r)
	}
}
