// Package fakeosv serves OSV's batch queries and records on a loopback port.
package fakeosv

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// A Server has no records at first. Close it when done.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	records  map[string][]byte
	affected map[string][]reference
	mood     string
	delay    time.Duration
}

type reference struct {
	ID       string `json:"id"`
	Modified string `json:"modified"`
}

// New starts a server.
func New() *Server {
	s := &Server{records: map[string][]byte{}, affected: map[string][]reference{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/querybatch", s.batch)
	mux.HandleFunc("GET /v1/vulns/{id}", func(w http.ResponseWriter, r *http.Request) {
		if record := s.records[r.PathValue("id")]; record != nil && s.mood != "forgetful" {
			_, _ = w.Write(record)
		} else {
			http.NotFound(w, r)
		}
	})
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		mood, delay := s.mood, s.delay
		s.mu.Unlock()
		time.Sleep(delay)
		s.mu.Lock()
		defer s.mu.Unlock()
		switch mood {
		case "busy":
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		case "empty":
			fmt.Fprint(w, "{}")
		case "nonsense":
			fmt.Fprint(w, "<html>Sign in to the hotel's network</html>")
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	return s
}

// Behave delays each reply, and makes the server "up", "busy" (429), "empty", "nonsense", "paged" (an
// empty page, then a reference a page), "endless" (pages for ever) or "forgetful" (it lacks the records).
func (s *Server) Behave(mood string, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mood, s.delay = mood, delay
}

// Add publishes a record, and has it returned for each NAME@VERSION.
func (s *Server) Add(record []byte, releases ...string) error {
	var ref reference
	err := json.Unmarshal(record, &ref)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records[ref.ID] = record
	for _, release := range releases {
		s.affected[release] = append(s.affected[release], ref)
	}
	return err
}

func (s *Server) batch(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Queries []struct {
			Package struct {
				Name      string `json:"name"`
				Ecosystem string `json:"ecosystem"`
			} `json:"package"`
			Version string `json:"version"`
			Token   string `json:"page_token"`
		} `json:"queries"`
	}
	type result struct {
		Vulns []reference `json:"vulns,omitempty"`
		Next  string      `json:"next_page_token,omitempty"`
	}
	bad := json.UnmarshalRead(r.Body, &request) != nil || len(request.Queries) > 1000
	var results []result
	for _, q := range request.Queries {
		bad = bad || q.Package.Ecosystem != "npm" && q.Package.Ecosystem != "PyPI"
		all := s.affected[q.Package.Name+"@"+q.Version]
		page, _ := strconv.Atoi(q.Token)
		answer := result{Vulns: all}
		if s.mood == "paged" {
			answer.Vulns = all[max(page-1, 0):page]
		}
		if s.mood == "endless" || s.mood == "paged" && page < len(all) {
			answer.Next = strconv.Itoa(page + 1)
		}
		results = append(results, answer)
	}
	if bad {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	_ = json.MarshalWrite(w, map[string][]result{"results": results})
}
