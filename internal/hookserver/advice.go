package hookserver

import (
	"net/http"
	"slices"
	"time"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/text"
)

// An alert says that a client's settings, which hold its hooks, changed during a session.
type alert struct {
	Time   time.Time `json:"timestamp"`
	Source string    `json:"source"`
	File   string    `json:"file_path"`
}

func (s *Server) noteChange(change *hooks.ConfigChange) {
	const maxText = 1024
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = prepend(s.changes, alert{time.Now().UTC(), text.Clip(change.Source, maxText), text.Clip(change.File, maxText)})
}

func (s *Server) alerts(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	alerts := slices.Clone(s.changes)
	s.mu.Unlock()
	answer(w, http.StatusOK, struct {
		Count  int     `json:"count"`
		Alerts []alert `json:"alerts"`
	}{len(alerts), alerts})
}

func (s *Server) suggestions(w http.ResponseWriter, _ *http.Request) {
	type suggestion struct {
		Tool  string `json:"tool"`
		Cedar string `json:"cedar_rule"`
	}
	s.mu.Lock()
	var list []suggestion
	for tool, permit := range s.unpermitted.Permits() {
		list = append(list, suggestion{tool, detect.Redact(permit)})
	}
	s.mu.Unlock()
	answer(w, http.StatusOK, struct {
		Count       int          `json:"count"`
		Suggestions []suggestion `json:"suggestions"`
	}{len(list), list})
}
